// `SignIn` from the code on: tokens, refresh, revocation, and the provider's own token.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { Host, ISSUER, serve } from "./host.mjs";
import { startGitHub, startOpenId } from "./upstreams.mjs";

const binary = await buildBinary("sign_in");
const ADA = "ada: read write";
const reversed = (text) => [...text].reverse().join("");

async function setUp(t, start = startOpenId, settings) {
  const upstream = await start(t);
  const server = await serve(t, binary, upstream, settings);
  return { upstream, server, host: await Host.registered(server) };
}

describe("a code", () => {
  test("needs its client, verifier, redirect and resource", async (t) => {
    const { host } = await setUp(t);
    const { code, state, iss } = await host.authorize("ada");
    assert.deepEqual([state, iss], ["the host's & own", ISSUER]);
    for (const [fields, error] of [
      [{ code_verifier: "w".repeat(43) }, "invalid_grant"],
      [{ code_verifier: undefined }, "invalid_request"],
      [{ client_id: (await host.register()).client_id }, "invalid_grant"],
      [{ client_id: "unknown" }, "invalid_client"],
      [{ redirect_uri: "http://127.0.0.1:9/callback" }, "invalid_grant"],
      [{ resource: ISSUER }, "invalid_target"],
      [{ grant_type: "client_credentials" }, "unsupported_grant_type"],
    ]) {
      assert.equal((await host.redeem(code, fields)).error, error, JSON.stringify(fields));
    }
    const tokens = await host.redeem(code);
    assert.equal(tokens.headers.get("cache-control"), "no-store");
    assert.equal(await host.call(tokens), ADA);
  });

  test("works once, and a second use ends the sign-in", async (t) => {
    const { host } = await setUp(t);
    const { code } = await host.authorize("ada");
    const answers = await Promise.all([1, 2, 3, 4].map(() => host.redeem(code)));
    assert.deepEqual(answers.map((it) => it.status).sort(), [200, 400, 400, 400]);
    assert.equal(await host.call(answers.find((it) => it.status === 200)), 401);
  });

  test("needs the secret of a client that asked for one", async (t) => {
    const { server } = await setUp(t);
    const host = await Host.registered(server, {
      token_endpoint_auth_method: "client_secret_basic",
    });
    const { code } = await host.authorize("ada");
    for (const client_secret of [undefined, "wrong"]) {
      assert.equal((await host.redeem(code, { client_secret })).status, 401);
    }
    const authorization = `Basic ${btoa(`${host.client.client_id}:${host.client.client_secret}`)}`;
    const bare = { client_id: undefined, client_secret: undefined };
    const tokens = await host.redeem(code, bare, { authorization });
    assert.equal(await host.call(await host.refresh(tokens)), ADA);
  });
});

describe("an access token", () => {
  test("is no other kind of token, and no other kind is one", async (t) => {
    const { host, upstream } = await setUp(t);
    const { code } = await host.authorize("ada");
    const tokens = await host.redeem(code);
    for (const other of [code, tokens.refresh_token, host.client.client_id, ...upstream.issued]) {
      assert.equal(await host.call({ access_token: other }), 401);
    }
    for (const other of [code, tokens.access_token]) {
      assert.equal((await host.refresh({ refresh_token: other })).error, "invalid_grant");
    }
    assert.equal((await host.redeem(tokens.refresh_token)).error, "invalid_grant");
    assert.equal(await host.call(tokens), ADA);
  });

  test("expires, as does a sign-in that is not refreshed", async (t) => {
    const { host } = await setUp(t, startOpenId, { tokenLifetime: 1 });
    const tokens = await host.signIn("ada");
    await waitFor("the expiry", async () => (await host.call(tokens)) === 401);
    assert.equal((await host.refresh(tokens)).expires_in, 1);

    const brief = (await setUp(t, startOpenId, { tokenLifetime: 1, idleLifetime: 1 })).host;
    const idle = await brief.signIn("ada");
    await waitFor("the expiry", async () => (await brief.call(idle)) === 401);
    assert.equal((await brief.refresh(idle)).error, "invalid_grant");
  });

  test("has only the scopes that are asked for, offered, and the user's to have", async (t) => {
    const { host, upstream } = await setUp(t);
    const reader = await host.signIn("ada", { scope: "read admin purge offline_access" });
    assert.deepEqual([reader.scope, await host.call(reader, "write")], ["read", 403]);
    assert.equal((await host.refresh(reader, { scope: "read write" })).scope, "read");

    upstream.names.bob = "Boss";
    const boss = await host.signIn("bob");
    assert.equal(await host.call(boss, "purge"), "bob: read write admin purge");
    const narrow = await host.refresh(boss, { scope: "write" });
    assert.equal(await host.call(narrow), "bob: write");
    // Userinfo now leaves the claim out, and the first ID token must not stand in for it.
    upstream.names.bob = undefined;
    assert.equal((await host.refresh(narrow)).scope, "read write");
    assert.equal(await host.call(boss, "purge"), 403);
  });

  test("has all that is offered if none of it is asked for, and a broad scope for its narrow one", async (t) => {
    const { host, upstream, server } = await setUp(t);
    const tokens = await host.signIn("ada", { scope: "openid profile" });
    assert.equal((await host.refresh(tokens, { scope: "openid" })).scope, "read write");
    upstream.names.bob = "Boss";
    const boss = await host.signIn("bob", { scope: "read purge" });
    assert.equal(boss.scope, "read admin");
    // The challenge leaves out `purge`, which only this server knows.
    await host.call(boss, "write");
    assert.match(host.last.headers.get("www-authenticate"), /scope="read admin write"/);
    assert.deepEqual(server.stderr.match(/nobody can get the scope \S+/g), [
      "nobody can get the scope `audit`:",
    ]);
  });
});

describe("a refresh", () => {
  test("that is repeated, even at once, asks the provider once and signs nobody out", async (t) => {
    const { host, upstream } = await setUp(t);
    const first = await host.signIn("ada");
    const answers = await Promise.all(Array.from({ length: 8 }, () => host.refresh(first)));
    assert.equal(upstream.refreshes, 1);
    for (const tokens of answers) assert.equal(await host.call(tokens), ADA);
    await host.refresh(answers[3]);
    assert.equal(await host.call(await host.refresh(first)), ADA);
    assert.equal(upstream.refreshes, 2);
  });

  test("with a used token, after the grace period, ends the sign-in", async (t) => {
    const { host } = await setUp(t, startOpenId, { refreshGrace: 0 });
    const first = await host.signIn("ada");
    const second = await host.refresh(first);
    assert.equal(await host.call(second), ADA);
    // The clock counts milliseconds.
    await delay(2);
    assert.equal((await host.refresh(first)).error, "invalid_grant");
    assert.equal(await host.call(second), 401);
    assert.equal((await host.refresh(second)).error, "invalid_grant");
  });

  for (const start of [startOpenId, startGitHub]) {
    const profile = start === startGitHub ? "/api/v3/user" : "/userinfo";
    test(`asks ${profile} and the rule again, and outlasts an outage`, async (t) => {
      const { host, upstream } = await setUp(t, start);
      const [ada, bob] = [await host.signIn("ada"), await host.signIn("bob")];
      const other = { client_id: (await host.register()).client_id };
      assert.equal((await host.refresh(ada, other)).error, "invalid_grant");

      upstream.failing[profile] = 502;
      const failed = await host.refresh(ada);
      assert.deepEqual([failed.status, failed.error], [503, "temporarily_unavailable"]);
      assert.match(await host.call(ada), /read write/);
      upstream.failing = {};
      const renewed = await host.refresh(ada);
      assert.equal(renewed.status, 200);

      upstream.names.bob = "Banned";
      assert.equal((await host.refresh(bob)).error, "invalid_grant");
      assert.equal(await host.call(bob), 401);
      upstream.revokeAll();
      assert.equal((await host.refresh(renewed)).error, "invalid_grant");
    });
  }

  test("outlasts a rule that cannot check, and a rate limit, but not a demand to sign in", async (t) => {
    const { host, upstream, server } = await setUp(t);
    const tokens = await host.signIn("ada");
    upstream.names.ada = "Unlucky";
    assert.equal((await host.refresh(tokens)).status, 503);
    await server.printed(/the rule for who may enter fails: the database is down/);
    Object.assign(upstream, { names: {}, failing: { "/userinfo": 403 } });
    assert.equal((await host.refresh(tokens)).status, 503);
    assert.equal(await host.call(tokens), ADA);
    upstream.failing = { "/token": { status: 400, error: "interaction_required" } };
    assert.equal((await host.refresh(tokens)).error, "invalid_grant");
  });

  test("outlasts an overloaded provider, whatever that calls its error", async (t) => {
    const { host, upstream } = await setUp(t);
    const tokens = await host.signIn("ada");
    for (const status of [429, 500]) {
      upstream.failing["/token"] = { status, error: "access_denied" };
      assert.equal((await host.refresh(tokens)).status, 503);
    }
    upstream.failing = {};
    assert.equal(await host.call(await host.refresh(tokens)), ADA);
  });

  test("outlasts a scope's rule that panics", async (t) => {
    const { host, upstream } = await setUp(t);
    upstream.names.ada = "Boss";
    const tokens = await host.signIn("ada");
    upstream.names.ada = "Odd";
    assert.equal((await host.refresh(tokens)).status, 503);
    assert.equal(JSON.parse(await host.call(tokens, "claims")).name, "Boss");
    upstream.names.ada = "Boss";
    assert.equal((await host.refresh(tokens)).scope, "read write admin");
  });

  test("that its host has given up on leaves the host's token good", async (t) => {
    const { host, upstream, server } = await setUp(t, startOpenId, { refreshGrace: 0 });
    const tokens = await host.signIn("ada");
    const [held, patience] = [upstream.hold((path) => path === "/token"), new AbortController()];
    host.signal = patience.signal;
    const abandoned = assert.rejects(host.refresh(tokens));
    await waitFor("the provider to be asked", () => held.count > 0);
    patience.abort();
    await abandoned;
    host.signal = undefined;
    // By the answer to a later request, the server has seen the first one's connection close.
    await host.call(tokens);
    held.release();
    await server.printed(/a renewal has ended after its caller left/);
    assert.equal(await host.call(await host.refresh(tokens)), ADA);
  });

  test("with slow rules is answered before Claude gives up, and can be repeated", async (t) => {
    const { host, upstream, server } = await setUp(t, startOpenId, { refreshGrace: 0 });
    const tokens = await host.signIn("ada");
    upstream.names.ada = "Slow";
    assert.equal((await host.refresh(tokens)).status, 503);
    await server.printed(/a renewal has ended after its caller left/);
    upstream.names.ada = "Ada";
    assert.equal(await host.call(await host.refresh(tokens)), ADA);
  });

  test("does not wait behind the callbacks of people who have not signed in", async (t) => {
    const { host, upstream } = await setUp(t);
    const [tokens, stranger] = [await host.signIn("ada"), host.user("eve")];
    const callback = await stranger.follow(host.authorizeUrl(), `${ISSUER}/oauth/callback`);
    const held = upstream.hold((_, form) => form.has("code"));
    const crowd = Array.from({ length: 70 }, () => stranger.visit(callback));
    await waitFor("the callbacks to reach their limit", () => held.count >= 64);
    assert.equal(await host.call(await host.refresh(tokens)), ADA);
    held.release();
    await Promise.all(crowd);
  });

  test("does not take one address's `email_verified` for another's", async (t) => {
    const { host, upstream } = await setUp(t);
    const claimsOf = async (tokens) => {
      const { email, email_verified } = JSON.parse(await host.call(tokens, "claims"));
      return [email, email_verified];
    };
    const [own, other] = ["eve@example.test", "ada@example.test"];
    upstream.idClaims = { email: own, email_verified: true };
    assert.deepEqual(await claimsOf(await host.signIn("eve")), [own, true]);
    upstream.userinfo = { email: own };
    const tokens = await host.refresh(await host.signIn("eve"));
    assert.deepEqual(await claimsOf(tokens), [own, true]);
    upstream.userinfo = { email: other };
    assert.deepEqual(await claimsOf(await host.refresh(tokens)), [other, undefined]);
    assert.deepEqual(await claimsOf(await host.signIn("eve")), [other, undefined]);
  });

  test("works for a provider whose userinfo does not take its own token", async (t) => {
    const { host, upstream } = await setUp(t);
    upstream.failing["/userinfo"] = 401;
    assert.equal(await host.call(await host.refresh(await host.signIn("ada"))), ADA);
  });

  test("fails once the provider's token has expired and cannot be refreshed", async (t) => {
    const { host, upstream } = await setUp(t);
    Object.assign(upstream, { lifetime: 1, noRefresh: true });
    assert.equal((await host.refresh(await host.signIn("ada"))).error, "invalid_grant");
  });
});

test("a sign-in that is revoked during its refresh stays ended", async (t) => {
  const { host, upstream } = await setUp(t);
  const tokens = await host.signIn("ada");
  const held = upstream.hold((path) => path === "/token");
  const refreshed = host.refresh(tokens);
  await waitFor("the provider to be asked", () => held.count > 0);
  await host.form("/oauth/revoke", { token: tokens.access_token });
  held.release();
  assert.equal((await refreshed).error, "invalid_grant");
  assert.equal(await host.call(tokens), 401);
});

test("revoking either token ends that sign-in at once, for its own client only", async (t) => {
  const { host } = await setUp(t);
  const bystander = await host.signIn("ada");
  for (const kind of ["access_token", "refresh_token"]) {
    const tokens = await host.signIn("ada");
    const revoke = (more) => host.form("/oauth/revoke", { token: tokens[kind], ...more });
    await revoke({ client_id: (await host.register()).client_id });
    assert.equal(await host.call(tokens), ADA);
    assert.deepEqual([(await revoke()).status, (await revoke()).status], [200, 200]);
    assert.equal(await host.call(tokens), 401);
    assert.equal((await host.refresh(tokens)).error, "invalid_grant");
  }
  assert.equal(await host.call(bystander), ADA);
});

test("a handler gets the provider's token, fresh, and no host, browser or log does", async (t) => {
  const { host, upstream, server } = await setUp(t, startGitHub);
  upstream.lifetime = 30;
  const user = host.user("ada");
  const back = await user.follow(host.authorizeUrl());
  const tokens = await host.redeem(back.searchParams.get("code"));
  upstream.lifetime = 28_800;
  const given = await Promise.all([1, 2, 3].map(() => host.call(tokens, "provider_token")));
  assert.deepEqual(new Set(given.map(reversed)), new Set([upstream.issued[2]]));
  assert.equal(upstream.refreshes, 1);

  await host.call(await host.refresh(tokens));
  await server.printed(/careless log line.*caller=/);
  assert.doesNotMatch(host.seen + user.seen + server.stderr, /upstream-|our.secret/);
  assert.ok(!server.stderr.includes(tokens.access_token));
});
