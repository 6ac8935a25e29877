// `SignIn` up to the code: clients, the consent page, and the way back from the provider.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { attempt, waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { makeCertificate } from "./certificate.mjs";
import { environment, Host, ISSUER, serve } from "./host.mjs";
import { newKey, now, RESOURCE, startIssuer } from "./issuer.mjs";
import { startGitHub, startOpenId } from "./upstreams.mjs";
import { CALLBACK } from "./user-agent.mjs";

const binary = await buildBinary("sign_in");
const OUR_CALLBACK = `${ISSUER}/oauth/callback`;

async function setUp(t, start = startGitHub, settings, env) {
  const upstream = await start(t);
  const server = await serve(t, binary, upstream, settings, env);
  return { upstream, server, host: await Host.registered(server) };
}

test("it does not start without a rule, a lasting secret, or with bad settings", async () => {
  for (const [settings, env, message] of [
    [{ noRule: true }, {}, /no rule for who may enter.*account at GitHub/s],
    [{}, { CHAPPLIN_SECRET: undefined }, /needs a lasting secret.*CHAPPLIN_SECRET/s],
    [{ clientSecret: " " }, {}, /client secret is empty/],
    [{ url: "http://git.example.test" }, {}, /only on loopback/],
    [{ parameters: { state: "fixed" } }, {}, /parameter `state`, which it sets itself/],
  ]) {
    const usual = environment({ kind: "github", url: "http://127.0.0.1" }, settings);
    const options = { env: { ...usual, ...env }, timeout: 60_000 };
    const { code, stderr } = await attempt(binary, ["--port", "0"], options);
    assert.equal(code, 1, stderr);
    assert.match(stderr, message);
  }
});

test("the metadata has what Claude and ChatGPT look for", async (t) => {
  const { host, server } = await setUp(t);
  const resource = await host.send("/.well-known/oauth-protected-resource/mcp");
  assert.deepEqual(resource.authorization_servers, [ISSUER]);
  assert.deepEqual(resource.scopes_supported, ["read", "write", "admin"]);
  const issuer = await host.send("/.well-known/oauth-authorization-server");
  assert.equal(issuer.issuer, ISSUER);
  assert.deepEqual(issuer.code_challenge_methods_supported, ["S256"]);
  assert.equal(issuer.client_id_metadata_document_supported, true);
  assert.equal(issuer.authorization_response_iss_parameter_supported, true);
  assert.ok(issuer.token_endpoint_auth_methods_supported.includes("none"));
  assert.ok(issuer.scopes_supported.includes("offline_access"));
  await server.printed(new RegExp(`GitHub must have the redirect URL ${OUR_CALLBACK}`));
});

describe("a client", () => {
  test("registers each host's redirects, and no unsafe one", async (t) => {
    const { host } = await setUp(t);
    const redirect_uris = [
      "https://claude.ai/api/mcp/auth_callback",
      "https://chatgpt.com/connector_platform_oauth_redirect",
      "http://127.0.0.1:33418/",
      "https://vscode.dev/redirect",
      "cursor://anysphere.cursor-mcp/oauth/callback",
      "http://localhost:8787/callback",
    ];
    host.client = await host.register({ redirect_uris });
    for (const redirect_uri of [...redirect_uris, "http://localhost:4000/callback"]) {
      const back = await host.user().follow(host.authorizeUrl({ redirect_uri }), redirect_uri);
      const { status } = await host.redeem(back.searchParams.get("code"), { redirect_uri });
      assert.equal(status, 200, redirect_uri);
    }
    for (const bad of [[], "", ["javascript:alert(1)"], [CALLBACK, "http://app.example.test/"]]) {
      assert.equal((await host.register({ redirect_uris: bad })).error, "invalid_redirect_uri");
    }
    const many = { redirect_uris: Array(100).fill(CALLBACK) };
    assert.equal((await host.register(many)).error, "invalid_client_metadata");
    assert.equal((await host.send("/oauth/register", "[")).error, "invalid_client_metadata");
    assert.equal((await host.register({ logo_uri: "x".repeat(20_000) })).status, 413);
  });

  test("is never sent to a redirect that it has not registered", async (t) => {
    const { host } = await setUp(t);
    for (const parameters of [
      { redirect_uri: `${CALLBACK}/more` },
      { redirect_uri: "https://other.example.test/callback" },
      { client_id: '"><script>alert(1)</script>' },
      { client_id: 'https://127.0.0.1/"><script>alert(1)</script>' },
      { client_id: host.client.client_id.slice(1) },
      { client_id: undefined },
    ]) {
      const { status, next, page } = await host.user().visit(host.authorizeUrl(parameters));
      assert.deepEqual([status, next], [400, undefined]);
      assert.doesNotMatch(page, /<script|href=/);
    }
    const twice = await host.user().visit(`${host.authorizeUrl()}&redirect_uri=${CALLBACK}`);
    assert.match(twice.page, /given twice/);
    assert.ok((await host.user().visit(`${host.authorizeUrl()}&resource=${RESOURCE}`)).form);
  });

  test("is told of a bad request, with `state` and `iss`", async (t) => {
    const { host, upstream } = await setUp(t);
    for (const [parameters, error] of [
      [{ code_challenge: undefined }, "invalid_request"],
      [{ code_challenge_method: "plain" }, "invalid_request"],
      [{ code_challenge_method: undefined }, "invalid_request"],
      [{ response_type: "token" }, "unsupported_response_type"],
      [{ resource: ISSUER }, "invalid_target"],
      [{ resource: "https://other.example.test/mcp" }, "invalid_target"],
    ]) {
      const back = await host.authorize("ada", parameters);
      assert.deepEqual([back.error, back.state, back.iss], [error, "the host's & own", ISSUER]);
    }
    assert.equal(upstream.asked, undefined);

    // For a stranger's site the user gets a link, so that a bad request is no open redirect.
    const redirect_uri = "https://other.example.test/back";
    host.client = await host.register({ redirect_uris: [redirect_uri] });
    const url = host.authorizeUrl({ redirect_uri, response_type: "token" });
    const { next, page } = await host.user().visit(url);
    assert.equal(next, undefined);
    assert.match(page, /href="https:\/\/other.example.test\/back\?error=unsupported_response_type/);
  });

  test("may have a `state` as long as fits a cookie", async (t) => {
    const { host } = await setUp(t);
    let longest = 0;
    for (let length = 2000; length < 2700; length += 20) {
      const [user, state] = [host.user(), "s".repeat(length)];
      const step = await user.visit(host.authorizeUrl({ state }));
      if (!step.form) break;
      const { headers } = await user.visit(step.next, step.form);
      longest = headers.getSetCookie()[0].length;
    }
    assert.ok(longest > 3700 && longest <= 4096, String(longest));
  });

  test("may be a metadata document, fetched from a private address only if that is named", async (t) => {
    const { tls, root } = await makeCertificate();
    const site = await startIssuer(t, [], { tls });
    let connections = 0;
    site.server.on("connection", () => connections++);
    const client_id = `${site.url}/client.json`;
    const good = { client_id, client_name: "Documented", redirect_uris: [CALLBACK] };
    const own = (path, more) => ({ ...good, client_id: site.url + path, ...more });
    Object.assign(site.documents, {
      "/client.json": good,
      "/copy.json": good,
      "/&lt;b'.json": own("/&lt;b'.json", { client_name: "<b>" }),
      "/large.json": own("/large.json", { padding: "x".repeat(20_000) }),
      "/script.json": own("/script.json", { redirect_uris: ["javascript:alert(1)"] }),
      "/moved.json": (response) => response.writeHead(302, { location: "/target.json" }).end(),
      "/target.json": own("/moved.json"),
    });
    const env = { SSL_CERT_FILE: root };
    const pageOf = async (host, client_id, more) =>
      (await host.user().visit(host.authorizeUrl({ client_id, ...more }))).page;

    const guarded = await setUp(t, startGitHub, {}, env);
    for (const name of ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"]) {
      const id = client_id.replace("127.0.0.1", name);
      assert.match(await pageOf(guarded.host, id), /cannot be fetched/);
    }
    await guarded.server.printed(/127.0.0.1 is not public/);
    const off = await setUp(t, startGitHub, { documents: false, privateClientHost: "127.0.0.1" });
    assert.match(await pageOf(off.host, client_id), /not registered here/);
    assert.equal(connections, 0);

    // Through a proxy, the address that was checked would not be the one that is reached.
    const proxy = await startIssuer(t, []);
    proxy.server.on("connection", () => assert.fail("the proxy was used"));
    const mapped = "[::ffff:127.0.0.1]";
    const proxyEnv = { HTTPS_PROXY: proxy.url, NO_PROXY: "", no_proxy: "" };
    const proxied = await setUp(t, startGitHub, { privateClientHost: mapped }, proxyEnv);
    assert.match(await pageOf(proxied.host, client_id.replace("127.0.0.1", mapped)), /cannot be/);

    const { host } = await setUp(t, startGitHub, { privateClientHost: "127.0.0.1" }, env);
    host.client = { client_id };
    const tokens = await host.refresh(await host.signIn());
    assert.equal(JSON.parse(await host.call(tokens, "claims")).client_name, "Documented");
    await host.signIn();
    assert.deepEqual(site.requests, ["/client.json"]);
    const marked = await pageOf(host, `${site.url}/&lt;b'.json`);
    assert.match(marked, /<bdi>&lt;b&gt;<\/bdi>/);
    assert.doesNotMatch(marked, /<b>|&lt;b'/);
    for (const [path, message] of [
      ["/copy.json", /its own URL/],
      ["/large.json", /cannot be fetched/],
      ["/moved.json", /cannot be fetched/],
      ["/script.json", /not one that the app has registered/],
    ]) {
      assert.match(await pageOf(host, site.url + path, { redirect_uri: undefined }), message);
    }
  });
});

describe("consent", () => {
  test("is asked for every time, before the provider hears of anything", async (t) => {
    const { host, upstream } = await setUp(t);
    const user = host.user();
    await user.follow(host.authorizeUrl());
    upstream.asked = undefined;
    const step = await user.visit(host.authorizeUrl({ scope: "read", prompt: "none" }));
    assert.equal(step.status, 200);
    assert.match(step.page, /Test Host.*127.0.0.1\/callback.*<code>read<\/code><\/li><\/ul>/s);
    assert.equal(step.headers.get("x-frame-options"), "DENY");
    assert.match(step.headers.get("content-security-policy"), /frame-ancestors 'none'/);
    // Chrome would apply it to the redirects after the form too, and block them.
    assert.doesNotMatch(step.headers.get("content-security-policy"), /form-action/);
    assert.equal(step.headers.get("cache-control"), "no-store");
    const cookie = /^__Host-[^;]+; Path=\/; Max-Age=900; HttpOnly; SameSite=Lax; Secure$/;
    assert.match(step.headers.getSetCookie()[0], cookie);

    step.form.set("decision", "deny");
    const { searchParams } = (await user.visit(step.next, step.form)).next;
    assert.deepEqual(
      [searchParams.get("error"), searchParams.get("iss")],
      ["access_denied", ISSUER],
    );
    assert.equal(upstream.asked, undefined);
  });

  test("shows a client's name as text", async (t) => {
    const { server } = await setUp(t);
    const host = await Host.registered(server, { client_name: `<img src=x>"'&\u202e\n` });
    const { page } = await host.user().visit(host.authorizeUrl());
    assert.ok(page.includes("<bdi>&lt;img src=x&gt;&quot;&#39;&amp;</bdi>"), page);
  });

  test("shows a redirect as text", async (t) => {
    const { server } = await setUp(t);
    const redirect_uri = "https://other.example.test/'?a&lt;b";
    const host = await Host.registered(server, { redirect_uris: [redirect_uri] });
    for (const response_type of ["code", "token"]) {
      const { page } = await host.user().visit(host.authorizeUrl({ redirect_uri, response_type }));
      assert.ok(page.includes("other.example.test/&#39;?a&amp;lt;b"), page);
    }
  });

  test("counts only in the browser that was asked, and that then comes back", async (t) => {
    const { host, upstream } = await setUp(t);
    const [stranger, victim] = [host.user("eve"), host.user("ada")];
    const step = await stranger.visit(host.authorizeUrl());
    assert.equal((await victim.visit(step.next, step.form)).status, 400);
    await victim.follow(host.authorizeUrl(), upstream.url);
    assert.equal((await victim.visit(step.next, step.form)).status, 400);

    const atProvider = (await stranger.visit(step.next, step.form)).next;
    const back = await victim.visit(await victim.follow(atProvider, OUR_CALLBACK));
    assert.deepEqual([back.status, back.next], [400, undefined]);
    assert.deepEqual(upstream.issued, []);
  });

  test("can be under way twice in one browser, and is used once", async (t) => {
    const { host, upstream } = await setUp(t);
    const user = host.user();
    const first = await user.follow(host.authorizeUrl(), upstream.url);
    assert.ok((await user.follow(host.authorizeUrl())).searchParams.has("code"));
    const cookies = new Map(user.cookies);
    assert.ok((await user.follow(first)).searchParams.has("code"));
    assert.equal(user.cookies.size, 1);
    user.cookies = cookies;
    assert.match((await user.follow(first)).searchParams.get("error_description"), /already used/);
  });
});

describe("the provider", () => {
  test("is asked with PKCE, a nonce, and the scopes that it has", async (t) => {
    const settings = { providerScopes: "calendar openid", parameters: { audience: "api" } };
    const { host, upstream } = await setUp(t, startOpenId, settings);
    assert.equal(await host.call(await host.signIn("ada")), "ada: read write");
    const { scope, prompt, audience, tenant, redirect_uri, state, resource } = upstream.asked;
    assert.deepEqual(
      [scope, prompt, audience, tenant, redirect_uri, resource],
      ["openid profile offline_access calendar", "consent", "api", "1", OUR_CALLBACK, undefined],
    );
    assert.match(state, /^[\w-]{43}$/);
  });

  test("is asked for its metadata once, however many users hang up meanwhile", async (t) => {
    const { host, upstream, server } = await setUp(t, startOpenId);
    await server.printed(/checked the settings of/);
    const user = host.user();
    const { form } = await user.visit(host.authorizeUrl());
    const cookie = [...user.cookies.values()].join("; ");
    const held = upstream.hold((path) => path.endsWith("/openid-configuration"));
    const patience = new AbortController();
    host.signal = patience.signal;
    const abandoned = assert.rejects(host.send("/oauth/consent", form, { cookie }));
    await waitFor("the provider to be asked", () => held.count > 0);
    patience.abort();
    await abandoned;
    const second = user.visit(`${ISSUER}/oauth/consent`, form);
    held.release();
    assert.equal((await second).status, 303);
    assert.equal(held.count, 1);
  });

  test("must send a good ID token", async (t) => {
    const { host, upstream, server } = await setUp(t, startOpenId);
    for (const [spoilt, logged] of [
      [{ idClaims: { nonce: "other" } }, /has the wrong nonce/],
      [{ idClaims: { nonce: undefined } }, /has the wrong nonce/],
      [{ idClaims: { aud: RESOURCE } }, /is for another client/],
      [{ idClaims: { azp: "other" } }, /is for another client/],
      [{ idClaims: { iss: "https://other.example.test" } }, /names another issuer/],
      [{ idClaims: { exp: now() - 600 } }, /has expired/],
      [{ idKey: newKey("key") }, /has a wrong signature/],
      [{ userinfo: { sub: "eve" } }, /describes another user/],
    ]) {
      Object.assign(upstream, { idClaims: {}, idKey: undefined, userinfo: {} }, spoilt);
      server.stderr = "";
      assert.equal((await host.authorize("ada")).code, undefined);
      await server.printed(logged);
    }
  });

  test("may refuse, as may the rule, and the host is told", async (t) => {
    const { host, upstream, server } = await setUp(t, startOpenId);
    upstream.names.eve = "Banned";
    const banned = await host.authorize("eve");
    assert.deepEqual([banned.error, banned.code, banned.iss], ["access_denied", undefined, ISSUER]);
    assert.match(banned.error_description, /may not use this server/);
    for (const [refuse, error] of [
      [{ error: "access_denied" }, "access_denied"],
      [{ code: "code", iss: "https://other.example.test" }, "access_denied"],
      [{ error: "invalid_scope", error_description: "no\nsuch" }, "temporarily_unavailable"],
    ]) {
      upstream.refuse = refuse;
      assert.equal((await host.authorize("ada")).error, error);
    }
    await server.printed(/answers "invalid_scope": "no\\nsuch"/);
  });

  test("names GitHub's user by number, with an email and organizations if asked", async (t) => {
    const { host } = await setUp(t, startGitHub, { providerScopes: "user:email read:org" });
    const tokens = await host.signIn("ada");
    assert.equal(await host.call(tokens), "13438: read write");
    assert.deepEqual(JSON.parse(await host.call(tokens, "claims")), {
      login: "ada",
      email: "ada@example.test",
      email_verified: true,
      orgs: ["acme"],
      client_name: "Test Host",
    });
  });

  test("may write `email_verified` as text, as Cognito does", async (t) => {
    const { host, upstream } = await setUp(t, startOpenId);
    for (const verified of [true, false]) {
      upstream.userinfo = { email_verified: String(verified) };
      const claims = JSON.parse(await host.call(await host.signIn("ada"), "claims"));
      assert.equal(claims.email_verified, verified);
    }
  });

  test("refusing our secret is named in the log", async (t) => {
    const { host, server } = await setUp(t, startGitHub, { clientSecret: "wrong" });
    assert.equal((await host.authorize("ada")).error, "temporarily_unavailable");
    await server.printed(/refuses the client ID or its secret/);
  });
});
