// oidc-provider as the authorization server, and a user who signs in at its forms.

import { randomUUID } from "node:crypto";
import http from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { listen } from "../../support/ports.mjs";
import { CALLBACK, UserAgent } from "./user-agent.mjs";

const SCOPES = ["profile:read", "motto:write"];

/** Gives `{ url, rotate, down, grants }`. After `rotate`, it has another key and the same URL. */
export async function startProvider(t, { opaque = false, clients = [] } = {}) {
  // It warns of its in-memory store and its built-in forms, which are what a test wants.
  t.mock.method(console, "warn", () => {});
  let handle;
  const server = http.createServer((request, response) =>
    issuer.down ? response.writeHead(502).end() : handle(request, response),
  );
  const issuer = { url: `http://127.0.0.1:${await listen(t, server)}`, down: false, grants: [] };
  issuer.rotate = async () => {
    const { privateKey } = await generateKeyPair("RS256", { extractable: true });
    const provider = new Provider(issuer.url, {
      jwks: { keys: [await exportJWK(privateKey)] },
      clients,
      cookies: { keys: [randomUUID()] },
      // Clients register with the scopes of their first challenge, and are held to that for those listed here.
      scopes: ["openid", "offline_access", "profile:read"],
      claims: { email: ["email", "email_verified"] },
      findAccount: (_, accountId) => ({
        accountId,
        claims: () => ({
          sub: accountId,
          email: `${accountId}@example.test`,
          email_verified: true,
        }),
      }),
      issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
      ttl: {
        AccessToken: 3600,
        IdToken: 3600,
        Grant: 3600,
        Interaction: 3600,
        RefreshToken: 3600,
        Session: 3600,
      },
      clientBasedCORS: () => false,
      features: {
        registration: { enabled: true },
        introspection: { enabled: true },
        resourceIndicators: {
          enabled: true,
          getResourceServerInfo: (_, audience) => ({
            audience,
            scope: SCOPES.join(" "),
            accessTokenFormat: opaque ? "opaque" : "jwt",
          }),
        },
      },
    });
    provider.on("grant.success", ({ oidc }) => issuer.grants.push(oidc.params.grant_type));
    // Its forms import a font from the internet, which a browser must not go for.
    provider.use(async (context, next) => {
      await next();
      context.set("content-security-policy", "default-src 'self' 'unsafe-inline'");
    });
    handle = provider.callback();
  };
  await issuer.rotate();
  return issuer;
}

/** Follows an authorization URL as a browser would, and gives the callback's parameters. */
async function signInAt(start, login) {
  const url = await new UserAgent(login).follow(start);
  if (!url.searchParams.has("code")) throw new Error(`signing in ended at ${url}`);
  return url.searchParams;
}

/** What a host keeps for a user: the official clients' `OAuthClientProvider`. It knows no issuer. */
export function account(login, grant_types = ["authorization_code"]) {
  const kept = {};
  const keep = (name) => (value) => {
    kept[name] = value;
  };
  return {
    kept,
    redirectUrl: CALLBACK,
    clientMetadata: {
      redirect_uris: [CALLBACK],
      grant_types,
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: keep("url"),
    /** Signs in at the URL that the client has sent its user to. */
    async finish(transport) {
      const callback = await signInAt(kept.url, login);
      await transport.finishAuth(callback.get("code"), callback.get("iss"));
    },
  };
}

/** Connects as a host does: it is refused, has its user sign in, and connects again. */
export async function signIn(t, era, url, authProvider) {
  const first = era.transport(url, { authProvider });
  const refusal = await era
    .client(t)
    .connect(first)
    .catch((error) => error);
  if (!authProvider.kept.url) throw refusal ?? new Error("the server asked for no token");
  await authProvider.finish(first);
  return era.connect(t, url, { authProvider });
}
