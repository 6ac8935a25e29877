// Each way that a token, an issuer or the settings can be wrong.

import assert from "node:assert/strict";
import { sign } from "node:crypto";
import { describe, test } from "node:test";
import { UnsecuredJWT } from "jose";
import { attempt, waitFor } from "../../support/process.mjs";
import { makeCertificate } from "./certificate.mjs";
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

const binary = await buildServer();
const METADATA = "https://mcp.example.test/.well-known/oauth-protected-resource/mcp";
const [p256, stranger] = [newKey("p256"), newKey("stranger")];
const rsa = newKey("rsa", "rsa", { modulusLength: 2048 });
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const labelled = (key, kid, labels) => ({ ...key, kid, jwk: { ...key.jwk, kid, ...labels } });

describe("tokens", () => {
  test("every algorithm and every usual spelling of a good token is accepted", async (t) => {
    const p384 = newKey("p384", "ec", { namedCurve: "P-384" });
    const ed = newKey("ed", "ed25519", {});
    const n = Buffer.concat([Buffer.of(0), Buffer.from(rsa.jwk.n, "base64url")]);
    const padded = labelled(rsa, "padded", { n: n.toString("base64url") });
    const odd = [{ jwk: { kty: "AKP", kid: "later" } }, { jwk: null }];
    const issuer = await startIssuer(t, [p256, ...odd, p384, ed, rsa, padded]);
    const server = await serve(t, binary, issuer, { audience: "api://notes" });
    const signers = [
      ...["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"].map((alg) => [alg, rsa]),
      ...Object.entries({ ES256: p256, ES384: p384, EdDSA: ed, Ed25519: ed, RS256: padded }),
    ];
    for (const [alg, key] of signers) {
      assert.equal((await server.call(issuer.sign({}, { alg }, key))).text, "ada: read", alg);
    }
    const spellings = [
      [{ aud: ["other", RESOURCE] }],
      [{ aud: "api://notes" }],
      [{ exp: now() + 3600.5, nbf: now() + 20 }],
      [{}, { kid: undefined }],
      ...["JWT", "application/at+jwt", undefined].map((typ) => [{}, { typ }]),
    ];
    for (const spelling of spellings) {
      assert.equal(await server.status(issuer.sign(...spelling)), 200, JSON.stringify(spelling));
    }
    for (const scp of ["a  b", ["a", "b"]]) {
      assert.equal((await server.call(issuer.sign({ scope: undefined, scp }))).text, "ada: a b");
    }
    assert.deepEqual(issuer.requests, ["/.well-known/oauth-authorization-server", "/keys"]);
  });

  test("each fault is refused with 401, its reason and the way to a new token", async (t) => {
    const weak = newKey("weak", "rsa", { modulusLength: 1024 });
    const pinned = labelled(rsa, "pinned", { alg: "RS256" });
    const sealing = labelled(rsa, "sealing", { use: "enc" });
    const secret = { kid: "secret", privateKey: Buffer.alloc(32, 7) };
    secret.jwk = { kty: "oct", kid: "secret", k: secret.privateKey.toString("base64url") };
    const issuer = await startIssuer(t, [p256, rsa, weak, pinned, sealing, secret]);
    issuer.documents["/planted"] = { keys: [stranger.jwk] };
    const server = await serve(t, binary, issuer, { require: "read" });
    const good = await issuer.sign();
    const [header, claims, signature] = good.split(".");
    const pem = Buffer.from(rsa.publicKey.export({ type: "spki", format: "pem" }));
    const weakly = `${encode({ alg: "RS256", kid: "weak" })}.${claims}`;

    const faults = {
      "is not a signed JWT": [
        "opaque",
        `${header}.${claims}`,
        `${good}.x.y`,
        `${header}.${encode([])}.${signature}`,
        `${Buffer.from("[".repeat(5000)).toString("base64url")}.${claims}.${signature}`,
      ],
      "is longer than 16384 bytes": [issuer.sign({ filler: "x".repeat(16384) })],
      "is signed with an algorithm that is not accepted": [
        new UnsecuredJWT(issuer.claims()).encode(),
        `${encode({ alg: "NONE" })}.${claims}.`,
        `${encode({ kid: "p256" })}.${claims}.${signature}`,
        issuer.sign({}, { alg: "HS256" }, { kid: "rsa", privateKey: pem }),
        issuer.sign({}, { alg: "HS256" }, secret),
      ],
      "has a wrong signature": [
        `${header}.${claims}.`,
        `${header}.${claims}.${Buffer.alloc(64).toString("base64url")}`,
        `${header}.${encode({ ...issuer.claims(), sub: "root" })}.${signature}`,
        `${weakly}.${sign("sha256", Buffer.from(weakly), weak.privateKey).toString("base64url")}`,
        issuer.sign({}, { kid: "p256" }, stranger),
        issuer.sign({}, { kid: "rsa" }),
        issuer.sign({}, { kid: undefined, jwk: stranger.jwk }, stranger),
        issuer.sign({}, { alg: "PS256" }, pinned),
      ],
      "is signed with a key that the issuer does not publish": [
        issuer.sign({}, {}, stranger),
        issuer.sign({}, { jku: `${issuer.url}/planted` }, stranger),
        issuer.sign({}, { alg: "RS256" }, sealing),
      ],
      "has critical header": [issuer.sign({}, { crit: ["extra"], extra: 1 })],
      "is not an access token": [issuer.sign({}, { typ: "logout+jwt" })],
      "is not from the issuer": [undefined, `${issuer.url}/`, [issuer.url]].map((iss) =>
        issuer.sign({ iss }),
      ),
      // The last is the URL that the request goes to, which must not count outside `dev`.
      "is not for the audience": [undefined, [], "client-id", `${RESOURCE}x`, server.url].map(
        (aud) => issuer.sign({ aud }),
      ),
      "has expired": [issuer.sign({ exp: now() - 31 })],
      "has no expiry": [undefined, "never"].map((exp) => issuer.sign({ exp })),
      "is not valid yet": [now() + 1800, "now"].map((nbf) => issuer.sign({ nbf })),
      "is bound to a key": [issuer.sign({ cnf: { jkt: "thumbprint" } })],
      "names no subject": [undefined, "", 7].map((sub) => issuer.sign({ sub })),
    };
    for (const [reason, tokens] of Object.entries(faults)) {
      for (const [index, token] of tokens.entries()) {
        const reply = await server.call(token);
        const what = `${reason} (${index}): ${reply.text}`;
        assert.ok(reply.status === 401 && reply.text.startsWith(`the token ${reason}`), what);
        assert.deepEqual(readChallenge(reply), ["invalid_token", "read", METADATA], what);
      }
    }
    assert.ok(!issuer.requests.includes("/planted"));

    const misplaced = [{ query: `?access_token=${good}` }, { headers: { authorization: good } }];
    for (const options of [{}, ...misplaced]) {
      const reply = await server.call(undefined, options);
      assert.deepEqual([reply.status, ...readChallenge(reply)], [401, undefined, "read", METADATA]);
    }
    assert.equal(await server.status(good), 200);
  });

  test("with a client ID as the audience, access tokens pass and ID tokens do not", async (t) => {
    const issuer = await startIssuer(t, [p256]);
    const server = await serve(t, binary, issuer, { audience: "app" });
    const call = (claims, typ = "JWT") =>
      server.call(issuer.sign({ aud: "app", scope: undefined, ...claims }, { typ }));
    const idTokens = {
      "the least that OpenID Connect allows": {},
      "with a nonce": { nonce: "n", auth_time: now() },
      "with the access token's hash and scopes": { at_hash: "h", scope: "read" },
      "with a nonce and scopes": { nonce: "n", azp: "app", scope: "read" },
      "with the server as a second audience": { aud: [RESOURCE, "app"], nonce: "n" },
      "with a second audience and `azp`": { aud: [RESOURCE, "other-app"], azp: "other-app" },
      "with those and a nonce": { aud: [RESOURCE, "app"], azp: "app", nonce: "n" },
      Entra: { ver: "2.0", roles: ["Admin"], tid: "t", oid: "o" },
      "Google, from a phone": { azp: "phone-app", email: "ada@example.test" },
      Keycloak: { typ: "ID", azp: "app" },
      "Keycloak, with an audience mapper": { typ: "ID", aud: RESOURCE, azp: "host" },
      Cognito: { token_use: "id" },
      Supabase: { client_id: "app" },
    };
    for (const [name, claims] of Object.entries(idTokens)) {
      const { status, text } = await call(claims);
      assert.deepEqual([status, text], [401, "the token is not an access token"], name);
    }
    const accessTokens = {
      "RFC 9068": [{}, "at+jwt"],
      "with scopes": [{ scope: "read" }],
      "for the server's URL, with no scopes": [{ aud: RESOURCE }],
      "for its client too, with scopes": [{ aud: [RESOURCE, "host"], azp: "host", scope: "read" }],
      Entra: [{ scp: "read", azp: "app" }],
      "Entra, for a program": [{ roles: ["Admin"], azp: "daemon", azpacr: "1" }],
      "Azure AD B2C": [{ scp: "read", azp: "host", nonce: "n" }],
      Keycloak: [{ typ: "Bearer", azp: "app", nonce: "n" }],
      Cognito: [{ token_use: "access" }],
      Okta: [{ cid: "host" }],
      "Auth0, for a program": [{ azp: "daemon", gty: "client-credentials" }],
    };
    for (const [name, token] of Object.entries(accessTokens)) {
      assert.equal((await call(...token)).status, 200, name);
    }
  });

  test("a broad scope brings the narrow ones, and no others", async (t) => {
    const issuer = await startIssuer(t, [p256]);
    const implies = { read: "list", write: "read", admin: "write", list: "read" };
    const server = await serve(t, binary, issuer, { require: "read", implies });
    const write = (scope) => server.call(issuer.sign({ scope }), { name: "write" });
    assert.equal((await write("admin")).text, "ada: admin write read list");
    assert.equal((await write("read")).status, 403);
  });

  test("no change of one character leaves a token good", async (t) => {
    const issuer = await startIssuer(t, [p256]);
    const server = await serve(t, binary, issuer);
    const good = await issuer.sign();
    for (const [at, own] of [...good].entries()) {
      const other = [...'A_9.="z'].filter((it) => it !== own)[at % 6];
      const token = good.slice(0, at) + other + good.slice(at + 1);
      assert.equal(await server.status(token), 401, token);
    }
  });

  test("a missing scope is 403, and the challenge keeps what the caller has", async (t) => {
    const issuer = await startIssuer(t, [p256]);
    const server = await serve(t, binary, issuer, { require: "read", request: "write" });
    for (const [scope, name, wanted] of [
      ["read offline_access", "write", "read write"],
      ["reader", "whoami", "reader read"],
      ['read "odd\\ é', "write", "read write"],
    ]) {
      const reply = await server.call(issuer.sign({ scope }), { name });
      const expected = [403, "insufficient_scope", wanted, METADATA];
      assert.deepEqual([reply.status, ...readChallenge(reply)], expected);
    }
    const both = issuer.sign({ scope: "write read" });
    assert.equal((await server.call(both, { name: "write" })).text, "ada: write read");

    const get = (end) => fetch(new URL(`/.well-known/oauth-protected-resource${end}`, server.url));
    for (const end of ["", "/mcp"]) {
      assert.deepEqual(await (await get(end)).json(), {
        resource: RESOURCE,
        authorization_servers: [issuer.url],
        bearer_methods_supported: ["header"],
        scopes_supported: ["read", "write"],
      });
    }
    assert.equal((await get("/other")).status, 404);
  });

  test("algorithms and leeway can be set", async (t) => {
    const issuer = await startIssuer(t, [p256, rsa]);
    const server = await serve(t, binary, issuer, { onlyEs256: true, leeway: 3600 });
    assert.equal(await server.status(issuer.sign({ exp: now() - 600 })), 200);
    assert.equal(await server.status(issuer.sign({}, { alg: "RS256" }, rsa)), 401);
  });
});

describe("issuers", () => {
  test("metadata is found at each address that the specification names", async (t) => {
    for (const address of [
      "/.well-known/oauth-authorization-server/realm",
      "/.well-known/openid-configuration/realm",
      "/realm/.well-known/openid-configuration",
      "/nowhere",
    ]) {
      const issuer = await startIssuer(t, [p256], { tenant: "/realm/" });
      issuer.documents[address] = issuer.metadata;
      const jwksUri = address === "/nowhere" ? issuer.metadata.jwks_uri : undefined;
      const server = await serve(t, binary, issuer, { jwksUri });
      assert.equal(await server.status(issuer.sign()), 200, address);
    }
  });

  test("a crowd causes one fetch, and unknown keys one in three seconds", async (t) => {
    const issuer = await startIssuer(t, [p256]);
    const server = await serve(t, binary, issuer);
    const fetches = () => issuer.requests.filter((it) => it === "/keys").length;
    const crowd = (token) =>
      Promise.all(Array.from({ length: 40 }, (_, index) => server.status(token(index))));
    const started = Date.now();
    assert.deepEqual(new Set(await crowd(() => issuer.sign())), new Set([200]));
    const unknown = (index) => issuer.sign({}, { kid: `k${index}` });
    assert.deepEqual(new Set(await crowd(unknown)), new Set([401]));
    assert.ok(fetches() <= 1 + (Date.now() - started) / 3000, `${fetches()} fetches`);
  });

  test("keys last no longer than their lifetime, withdrawn or out of reach", async (t) => {
    const issuer = await startIssuer(t, [p256, stranger]);
    const server = await serve(t, binary, issuer, { keyLifetime: 1 });
    const [withdrawn, kept] = [await issuer.sign(), await issuer.sign({}, {}, stranger)];
    const until = (token, status) =>
      waitFor(`status ${status}`, async () => (await server.status(token)) === status);
    await until(withdrawn, 200);
    issuer.publish(stranger);
    await until(withdrawn, 401);
    await until(kept, 200);
    issuer.documents["/keys"] = 500;
    await until(kept, 503);
    issuer.publish(stranger);
    await until(kept, 200);
  });

  test("a faulty issuer lets nobody in, and the log says why", async (t) => {
    const keys = (document) => (issuer) => Object.assign(issuer.documents, { "/keys": document });
    const faults = [
      [({ metadata }) => Object.assign(metadata, { issuer: "other" }), /calls the issuer "other"/],
      [({ metadata }) => Object.assign(metadata, { jwks_uri: "/keys" }), /has no `jwks_uri`/],
      [keys((response) => response.socket.destroy()), /\/keys: /],
      [keys((response) => response.end("<html>")), /is not a key set/],
      [keys((response) => response.writeHead(302, { location: "/moved" }).end()), /\/keys/],
      [keys({ keys: [p256.jwk], filler: "x".repeat(1 << 20) }), /limit/],
    ];
    for (const [spoil, reason] of faults) {
      const issuer = await startIssuer(t, [p256]);
      issuer.documents["/moved"] = issuer.documents["/keys"];
      spoil(issuer);
      const server = await serve(t, binary, issuer);
      assert.equal(await server.status(issuer.sign()), 503, String(reason));
      assert.match((await server.printed(/cannot get the keys of .*\n/))[0], reason);
    }
  });

  test("over https, the issuer's certificate must be trusted", async (t) => {
    const { tls, root } = await makeCertificate();
    const issuer = await startIssuer(t, [p256], { tls });

    const doubting = await serve(t, binary, issuer, {}, { SSL_CERT_FILE: "" });
    assert.equal(await doubting.status(issuer.sign()), 503);
    await doubting.printed(/UnknownIssuer/);
    const env = { SSL_CERT_FILE: root };
    assert.equal(await (await serve(t, binary, issuer, {}, env)).status(issuer.sign()), 200);
  });
});

test("bad settings stop the server before it listens", async () => {
  for (const [settings, message] of [
    [{ issuer: "http://login.example.test" }, /issuer is `http:.*only on loopback/],
    [{ issuer: "login.example.test" }, /must be like `https:/],
    [{ resource: `${RESOURCE}#part` }, /the OAuth resource is/],
    [{ jwksUri: "http://keys.example.test" }, /the OAuth key set is/],
    [{ require: "read write" }, /the scope "read write", but a scope is one word/],
  ]) {
    const env = environment({ issuer: "https://login.example.test", ...settings });
    const { code, stderr } = await attempt(binary, ["--port", "0"], { env, timeout: 60_000 });
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});
