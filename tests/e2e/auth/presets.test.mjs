// Each preset with tokens in its provider's documented shape, introspection, and the check at start.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { describe, test } from "node:test";
import { ERA_2026 } from "../../support/eras.mjs";
import { freePort } from "../../support/ports.mjs";
import { attempt } from "../../support/process.mjs";
import { startServer } from "../../support/server.mjs";
import {
  buildServer,
  environment,
  newKey,
  now,
  RESOURCE,
  readChallenge,
  serve,
  startIssuer,
} from "./issuer.mjs";
import { account, signIn, startProvider } from "./provider.mjs";

const binary = await buildServer();
const key = newKey("key");
const TENANT = "11111111-2222-4333-8444-555555555555";
const API = "aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee";
const ENTRA = `https://login.microsoftonline.com/${TENANT}`;

/** `refused` has the reason for each token that differs from the good one, and `logged` the advice. */
const PRESETS = {
  entra: {
    settings: { issuer: TENANT, clientId: API, require: "read" },
    advertised: `${ENTRA}/oauth21/2026-08`,
    good: { iss: `${ENTRA}/v2.0`, aud: API, ver: "2.0", azp: "host", scp: "read", tid: TENANT },
    refused: [
      [{ scp: undefined, azp: undefined, nonce: "n" }, /has no `scp`/],
      [{ iss: `https://sts.windows.net/${TENANT}/`, ver: "1.0" }, /requestedAccessTokenVersion/],
      [{ iss: `https://login.microsoftonline.com/${API}/v2.0` }, /is not from the issuer/],
      [{ aud: "00000003-0000-0000-c000-000000000000" }, /is not for the audience/],
    ],
    logged: /Application ID URI/,
  },
  auth0: {
    settings: { issuer: "tenant.auth0.test" },
    good: {
      iss: "https://tenant.auth0.test/",
      aud: [RESOURCE, "https://tenant.auth0.test/userinfo"],
      azp: "host",
      scope: "read",
    },
    refused: [[{ aud: "host", scope: undefined, nonce: "n" }, /is not for the audience/]],
    logged: /Resource Parameter Compatibility Profile/,
  },
  keycloak: {
    settings: { issuer: "https://sso.test/realms/staff/" },
    good: {
      iss: "https://sso.test/realms/staff",
      aud: [RESOURCE, "account"],
      typ: "Bearer",
      azp: "host",
      scope: "read",
    },
    refused: [
      [{ typ: "ID" }, /is not an access token/],
      [{ aud: "account" }, /is not for the audience/],
    ],
    logged: /Audience mapper/,
  },
  clerk: {
    settings: { issuer: "https://clerk.example.test" },
    typ: "at+jwt",
    good: { iss: "https://clerk.example.test", aud: [RESOURCE], client_id: "host", scope: "read" },
    refused: [[{ aud: undefined }, /is not for the audience/]],
    logged: /aud_claim_enabled/,
  },
  supabase: {
    settings: { issuer: "https://project.supabase.test" },
    good: {
      iss: "https://project.supabase.test/auth/v1",
      aud: "authenticated",
      role: "authenticated",
      session_id: "s",
      is_anonymous: false,
      client_id: "host",
      scope: "read",
    },
    refused: [
      [{ client_id: undefined }, /is the session of an app/],
      [{ is_anonymous: true }, /is an anonymous user's/],
      [{ aud: "host", role: undefined }, /is not for the audience/],
    ],
    logged: /Custom Access Token hook/,
  },
  workos: {
    settings: { issuer: "example.authkit.test" },
    good: { iss: "https://example.authkit.test", aud: RESOURCE, sid: "s", scope: "read" },
    refused: [[{ aud: "client_01" }, /is not for the audience/]],
    logged: /resource indicator/,
  },
};

/** With `jwksUri`, the provider's URL is only a name: no request goes to it. */
async function servePreset(t, preset, more) {
  const { settings, good, typ = "JWT" } = PRESETS[preset];
  const issuer = await startIssuer(t, [key]);
  const jwksUri = issuer.metadata.jwks_uri;
  const server = await serve(t, binary, issuer, { preset, jwksUri, ...settings, ...more });
  server.token = (claims) => issuer.sign({ scope: undefined, ...good, ...claims }, { typ });
  return server;
}

describe("presets", () => {
  for (const [preset, { good, advertised = good.iss, refused, logged }] of Object.entries(
    PRESETS,
  )) {
    test(`${preset}: its access tokens pass, and the log names the setting for those that do not`, async (t) => {
      const server = await servePreset(t, preset);
      assert.equal((await server.call(server.token())).text, "ada: read");
      for (const [claims, reason] of refused) {
        const reply = await server.call(server.token(claims));
        assert.equal(reply.status, 401, String(reason));
        assert.match(reply.text, reason);
      }
      await server.printed(logged);
      const metadata = await fetch(new URL("/.well-known/oauth-protected-resource", server.url));
      assert.deepEqual((await metadata.json()).authorization_servers, [advertised]);
    });
  }

  test("entra: clients are told qualified scopes, and tokens hold short ones", async (t) => {
    const server = await servePreset(t, "entra");
    assert.equal(readChallenge(await server.call())[1], `${RESOURCE}/read`);
    const write = (scp) => server.call(server.token({ scp }), { name: "write" });
    assert.equal(readChallenge(await write("read"))[1], `${RESOURCE}/read ${RESOURCE}/write`);
    assert.equal((await write("read write")).status, 200);
  });

  test("supabase: the shared audience can be dropped", async (t) => {
    const server = await servePreset(t, "supabase", { resourceAudienceOnly: true });
    assert.equal(await server.status(server.token()), 401);
    assert.equal(await server.status(server.token({ aud: RESOURCE })), 200);
  });

  test("a setting in the wrong form stops the server", async () => {
    for (const [settings, message] of [
      [{ preset: "entra", issuer: "common", clientId: API }, /tenant ID is `common`.*GUID/],
      [{ preset: "entra", issuer: TENANT, clientId: API }, /only for a scope/],
      [{ preset: "keycloak", issuer: "https://sso.test" }, /realms\/staff/],
    ]) {
      const env = environment({ jwksUri: "http://127.0.0.1/unused", ...settings });
      const { code, stderr } = await attempt(binary, ["--port", "0"], { env, timeout: 60_000 });
      assert.equal(code, 1);
      assert.match(stderr, message);
    }
  });
});

describe("the check at start", () => {
  test("names each setting that is missing", async (t) => {
    const issuer = await startIssuer(t, [], { tenant: "/auth/v1" });
    issuer.metadata.scopes_supported = ["openid"];
    issuer.documents["/.well-known/oauth-authorization-server/auth/v1"] = issuer.metadata;
    const { stderr } = await serve(t, binary, issuer, { preset: "supabase", require: "read" });
    for (const advice of [
      /does not advertise PKCE/,
      /in Supabase's OAuth Server settings, allow dynamic/,
      /has no scope `read`/,
      /asymmetric JWT signing keys/,
    ]) {
      assert.match(stderr, advice);
    }
  });

  test("names an issuer that differs by its last slash", async (t) => {
    const issuer = await startIssuer(t, [key], { tenant: "/" });
    const { stderr } = await serve(t, binary, issuer, { issuer: issuer.url.slice(0, -1) });
    assert.match(stderr, /calls the issuer "http:[^"]+\/", and the two must match/);
  });

  test("says nothing of an issuer that has it all", async (t) => {
    const provider = await startProvider(t);
    const { stderr } = await serve(t, binary, { ...provider, requests: [] });
    assert.doesNotMatch(stderr, /WARN/);
  });
});

describe("introspection", () => {
  const client = { clientId: "api:1", clientSecret: "s3cret +/=&" };

  test("oidc-provider's opaque access token passes, and its refresh token does not", async (t) => {
    const api = { client_id: client.clientId, client_secret: client.clientSecret };
    const clients = [{ ...api, grant_types: [], response_types: [] }];
    const issuer = await startProvider(t, { opaque: true, clients });
    const port = await freePort();
    const resource = `http://127.0.0.1:${port}/mcp`;
    const env = environment({ issuer: issuer.url, resource, require: "profile:read", ...client });
    await startServer(t, binary, ["--port", port], { env });

    const ada = account("ada", ["authorization_code", "refresh_token"]);
    const session = await signIn(t, ERA_2026, resource, ada);
    assert.ok(!ada.kept.tokens.access_token.includes("."));
    const { content } = await session.callTool({ name: "whoami" });
    assert.equal(content[0].text, "ada: profile:read");
    const headers = { authorization: `Bearer ${ada.kept.tokens.refresh_token}` };
    assert.equal((await fetch(resource, { headers })).status, 401);
  });

  test("an answer is held to a token's rules, and only a good one is kept", async (t) => {
    const issuer = await startIssuer(t, [key]);
    const good = { active: true, aud: RESOURCE, sub: "ada", scope: "read" };
    const answers = {
      good,
      inactive: { ...good, active: false },
      "active-as-text": { ...good, active: "true" },
      foreign: { ...good, aud: "other" },
      "no-audience": { ...good, aud: undefined },
      "other-issuer": { ...good, iss: "other" },
      expired: { ...good, exp: now() - 60 },
      refresh: { ...good, token_type: "refresh_token" },
    };
    issuer.documents["/introspect"] = async (response, request) => {
      const answer = answers[new URLSearchParams(await text(request)).get("token")];
      response.writeHead(answer ? 200 : 500).end(JSON.stringify(answer));
    };
    const introspectAt = `${issuer.url}/introspect`;
    const server = await serve(t, binary, issuer, { introspectAt, ...client });
    assert.deepEqual([await server.status("good"), await server.status("good")], [200, 200]);
    assert.deepEqual(issuer.requests, ["/introspect"]);
    for (const token of Object.keys(answers).slice(1)) {
      assert.equal(await server.status(token), 401, token);
    }
    assert.equal(await server.status("the-issuer-fails"), 503);
    assert.equal(await server.status(issuer.sign()), 200);
  });
});
