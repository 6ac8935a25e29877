// Stand-ins for the provider behind `SignIn`. Each signs in whoever the header `x-login` names.

import { createHash, randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { SignJWT } from "jose";
import { listen } from "../../support/ports.mjs";
import { newKey, now } from "./issuer.mjs";

export const CLIENT = { clientId: "our-app", clientSecret: "our secret+/=" };
export const s256 = (verifier) => createHash("sha256").update(verifier).digest("base64url");

/**
 * Codes and refresh tokens work once. A test may set `names` (by login), `failing` (a status by path),
 * `lifetime` and `refuse`, and reads `asked`, `issued` and `refreshes`.
 */
async function startUpstream(t, routesOf) {
  const [codes, refreshTokens] = [new Map(), new Map()];
  const upstream = { names: {}, failing: {}, issued: [], refreshes: 0, tokens: new Map() };
  const issue = (map, value) => {
    const token = `upstream-${randomUUID()}`;
    map.set(token, value);
    upstream.issued.push(token);
    return token;
  };
  const take = (map, key) => [map.get(key), map.delete(key)][0];
  const routes = routesOf(upstream, {
    authorize({ query, headers }) {
      upstream.asked = Object.fromEntries(query);
      const code = randomUUID();
      codes.set(code, { ...upstream.asked, login: headers["x-login"] ?? "ada" });
      const answer = upstream.refuse ?? { code };
      const back = new URLSearchParams({ ...answer, state: query.get("state") });
      return new URL(`${query.get("redirect_uri")}?${back}`);
    },
    /** The visit that a token request is for, and its tokens; or nothing, if it is not valid. */
    redeem(form) {
      const refreshing = form.get("grant_type") === "refresh_token";
      if (refreshing) upstream.refreshes++;
      const visit = refreshing
        ? take(refreshTokens, form.get("refresh_token"))
        : take(codes, form.get("code"));
      const proven = () =>
        visit.code_challenge === s256(form.get("code_verifier")) &&
        visit.redirect_uri === form.get("redirect_uri");
      if (!visit || !(refreshing || proven())) return [];
      const tokens = { access_token: issue(upstream.tokens, visit.login), token_type: "bearer" };
      if (upstream.lifetime) tokens.expires_in = upstream.lifetime;
      if (upstream.lifetime && !upstream.noRefresh)
        tokens.refresh_token = issue(refreshTokens, visit);
      return [visit, tokens];
    },
    /** Answers with `reply(login)`, to a good token only. */
    api:
      (reply) =>
      ({ headers }) => {
        const login = upstream.tokens.get(headers.authorization?.replace("Bearer ", ""));
        return !headers["user-agent"] ? 403 : login ? reply(login) : 401;
      },
  });
  upstream.revokeAll = () => {
    upstream.tokens.clear();
    refreshTokens.clear();
  };
  /** Keeps the requests that `applies` to waiting, until `release`. Gives `{ count, release }`. */
  upstream.hold = (applies) => {
    const held = { applies, count: 0 };
    held.released = new Promise((resolve) => Object.assign(held, { release: resolve }));
    upstream.held = held;
    return held;
  };
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, upstream.url);
    const form = new URLSearchParams(await text(request));
    if (upstream.held?.applies(pathname, form)) {
      upstream.held.count++;
      await upstream.held.released;
    }
    const route = () => routes[pathname]?.({ query, form, headers: request.headers });
    const reply = upstream.failing[pathname] ?? (await route()) ?? 404;
    const [status, body] = typeof reply === "number" ? [reply, {}] : [reply.status ?? 200, reply];
    if (reply instanceof URL) response.writeHead(302, { location: reply.href }).end();
    else response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  upstream.url = `http://127.0.0.1:${await listen(t, server)}`;
  return upstream;
}

/** GitHub's documented replies: errors with the status 200, and JSON only if it is asked for. */
export async function startGitHub(t) {
  const github = await startUpstream(t, (upstream, { authorize, redeem, api }) => ({
    "/login/oauth/authorize": authorize,
    "/login/oauth/access_token"({ form, headers }) {
      const known = form.get("client_id") === CLIENT.clientId;
      if (!known || form.get("client_secret") !== CLIENT.clientSecret) {
        return { error: "incorrect_client_credentials" };
      }
      const [visit, tokens] = redeem(form);
      if (!visit)
        return { error: form.has("code") ? "bad_verification_code" : "bad_refresh_token" };
      const reply = { ...tokens, scope: (visit.scope ?? "").replaceAll(" ", ",") };
      return headers.accept === "application/json" ? reply : String(new URLSearchParams(reply));
    },
    "/api/v3/user": api((login) => ({
      login,
      id: Number.parseInt(login, 36),
      name: upstream.names[login] ?? null,
      email: null,
    })),
    "/api/v3/user/emails": api((login) => [
      { email: "old@example.test", primary: false, verified: false },
      { email: `${login}@example.test`, primary: true, verified: true },
    ]),
    "/api/v3/user/orgs": api(() => [{ login: "acme", id: 1 }]),
  }));
  return Object.assign(github, { kind: "github" });
}

/** A test may also set `idClaims`, `idKey` and `userinfo`, to spoil them. */
export async function startOpenId(t) {
  const key = newKey("key");
  const openid = await startUpstream(t, (upstream, { authorize, redeem, api }) => ({
    "/.well-known/openid-configuration": () => ({
      issuer: upstream.url,
      authorization_endpoint: `${upstream.url}/authorize?tenant=1`,
      token_endpoint: `${upstream.url}/token`,
      userinfo_endpoint: `${upstream.url}/userinfo`,
      jwks_uri: `${upstream.url}/keys`,
      scopes_supported: ["openid", "profile", "offline_access"],
    }),
    "/keys": () => ({ keys: [key.jwk] }),
    "/authorize": authorize,
    async "/token"({ form }) {
      const [visit, tokens] = redeem(form);
      if (!visit) return { status: 400, error: "invalid_grant" };
      const claims = { iss: upstream.url, aud: CLIENT.clientId, sub: visit.login, exp: now() + 60 };
      const name = upstream.names[visit.login];
      const id_token = await new SignJWT({
        ...claims,
        name,
        nonce: visit.nonce,
        ...upstream.idClaims,
      })
        .setProtectedHeader({ alg: "ES256", kid: key.kid })
        .sign((upstream.idKey ?? key).privateKey);
      return form.has("code") ? { ...tokens, id_token } : tokens;
    },
    "/userinfo": api((sub) => ({ sub, name: upstream.names[sub], ...upstream.userinfo })),
  }));
  return Object.assign(openid, { lifetime: 3600 });
}
