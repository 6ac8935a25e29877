// Public definitions beside signed-in ones, for Claude and for ChatGPT.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ERAS } from "../../support/eras.mjs";
import { freePort } from "../../support/ports.mjs";
import { buildBinary } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { environment, Host, ISSUER, serve } from "./host.mjs";
import { account } from "./provider.mjs";
import { startOpenId } from "./upstreams.mjs";

const binary = await buildBinary("sign_in");
const METADATA = `resource_metadata="${ISSUER}/.well-known/oauth-protected-resource/mcp"`;
const CHATGPT = { "user-agent": "openai-mcp/1.0.0" };
const textOf = (result) => result.content[0].text;

async function start(t, settings = { public: true }) {
  const upstream = await startOpenId(t);
  const server = await serve(t, binary, upstream, settings, { CHAPPLIN_INLINE_SECONDS: "0.01" });
  const host = await Host.registered(server);
  const rpc = (method, params, headers) =>
    host.send("/mcp", JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }), {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers,
    });
  const call = (name, headers, input) => rpc("tools/call", { name, arguments: input }, headers);
  const as = async (login, parameters) => ({
    authorization: `Bearer ${(await host.signIn(login, parameters)).access_token}`,
  });
  return { server, rpc, call, as };
}

for (const era of ERAS) {
  test(`a ${era.name} client connects as a guest, and signs in at the first call that needs it`, async (t) => {
    const port = await freePort();
    const settings = { public: true, resource: `http://127.0.0.1:${port}/mcp` };
    const env = environment(await startOpenId(t), settings);
    const { url } = await startServer(t, binary, ["--port", port], { env });
    const ada = account("ada");
    const [client, transport] = [era.client(t), era.transport(url, { authProvider: ada })];
    await client.connect(transport);
    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "write"));
    assert.equal(textOf(await client.callTool({ name: "greet" })), "hello, guest");
    assert.equal(ada.kept.url, undefined);

    await assert.rejects(client.callTool({ name: "write" }));
    await ada.finish(transport);
    assert.equal(textOf(await client.callTool({ name: "write" })), "ada: read write");
    assert.equal(textOf(await client.callTool({ name: "greet" })), "hello, ada");
  });
}

test("a guest reaches nothing that was not opened", async (t) => {
  const { server, rpc, call } = await start(t);
  assert.match(server.stderr, /anyone can read the lists and use .*greet.*help.*intro/);
  const topic = { topic: "x" };
  const argument = { name: "topic", value: "" };
  const tools = ["whoami", "write", "save", "export", "cached", "hidden", "unknown"];
  for (const [method, params] of [
    ...tools.map((name) => ["tools/call", { name }]),
    ["resources/read", { uri: "note://merger" }],
    ["resources/read", { uri: "unknown://x" }],
    ["prompts/get", { name: "review", arguments: topic }],
    ["completion/complete", { ref: { type: "ref/prompt", name: "review" }, argument }],
    ["completion/complete", { ref: { type: "ref/resource", uri: "note://{topic}" }, argument }],
    ["completion/complete", { ref: { type: "ref/prompt", name: "unknown" }, argument }],
    ["completion/complete", { ref: { type: "ref/resource", uri: "unknown://{x}" }, argument }],
  ]) {
    const { status, headers } = await rpc(method, params);
    assert.equal(status, 401, JSON.stringify(params));
    assert.ok(headers.get("www-authenticate").endsWith(METADATA));
  }
  const purge = await call("purge");
  assert.match(purge.headers.get("www-authenticate"), /^Bearer scope="read write admin purge", /);

  const { resources } = (await rpc("resources/list")).result;
  assert.deepEqual(
    resources.map((it) => it.uri),
    ["ui://chart/app.html"],
  );
  for (const uri of ["help://x", "ui://chart/app.html"]) {
    assert.equal((await rpc("resources/read", { uri })).result.contents.length, 1);
  }
  assert.ok((await rpc("prompts/get", { name: "intro", arguments: topic })).result.messages);
  assert.equal((await call("greet", { authorization: "Bearer expired" })).status, 401);
});

test("a guest can watch only public resources", async (t) => {
  const { server } = await start(t);
  const [old, modern] = await Promise.all(ERAS.map((era) => era.connect(t, server.url)));
  await old.subscribeResource({ uri: "help://x" });
  await assert.rejects(old.subscribeResource({ uri: "note://x" }), /sign in/);
  await (await modern.listen({ resourceSubscriptions: ["help://x"] })).close();
  await assert.rejects(modern.listen({ resourceSubscriptions: ["note://x"] }), /sign in/);
});

test("with nothing public, every request needs a token", async (t) => {
  const { rpc, call } = await start(t, {});
  for (const headers of [{}, CHATGPT]) {
    assert.equal((await rpc("tools/list", {}, headers)).status, 401);
    assert.equal((await call("whoami", headers)).status, 401);
  }
});

test("a guest has their own tasks, before and after signing in, and nobody else's", async (t) => {
  const { call, as } = await start(t);
  const ada = await as("ada");
  const begin = async (name, headers) => ({
    taskId: JSON.stringify(await call(name, headers)).match(/"taskId":"([^"]+)"/)[1],
  });
  const cancel = async (task, headers) => (await call("cancel_task", headers, task)).result.isError;
  assert.ok(!(await cancel(await begin("crawl"))));
  assert.ok(!(await cancel(await begin("crawl"), ada)));
  assert.ok(await cancel(await begin("crawl", ada)));
});

test("ChatGPT gets `securitySchemes`, and the challenge in a result", async (t) => {
  const { rpc, call, as } = await start(t);
  const reader = await as("ada", { scope: "read" });
  const oauth2 = (...more) => ({ type: "oauth2", scopes: ["read", "write", "admin", ...more] });
  const direct = { ...CHATGPT, "mcp-protocol-version": "2025-11-25" };
  for (const headers of [CHATGPT, direct, { ...CHATGPT, ...reader }]) {
    const { tools } = (await rpc("tools/list", {}, headers)).result;
    const schemes = Object.fromEntries(tools.map((it) => [it.name, it.securitySchemes]));
    assert.deepEqual(schemes.greet, [{ type: "noauth" }, oauth2()]);
    assert.deepEqual(schemes.wait_for_task, schemes.greet);
    assert.deepEqual(schemes.whoami, [oauth2()]);
    assert.deepEqual(schemes.purge, [oauth2("purge")]);
    for (const tool of tools) assert.deepEqual(tool._meta.securitySchemes, tool.securitySchemes);
  }

  const signIn = `Bearer scope="read write admin", ${METADATA}, error="insufficient_scope", error_description="sign in to use this"`;
  const stepUp = `Bearer error="insufficient_scope", scope="read write", ${METADATA}, error_description="the caller lacks the scope \`write\`"`;
  for (const [name, headers, challenge] of [
    ["write", CHATGPT, signIn],
    ["save", direct, signIn],
    ["export", CHATGPT, signIn],
    ["write", { ...CHATGPT, ...reader }, stepUp],
  ]) {
    const { status, result } = await call(name, headers);
    assert.deepEqual([status, result.isError], [200, true]);
    assert.deepEqual(result._meta["mcp/www_authenticate"], [challenge]);
  }
  assert.equal((await call("write", reader)).status, 403);
  assert.equal((await rpc("resources/read", { uri: "note://x" }, CHATGPT)).status, 401);
});

test("hosted Claude's Origin is let through, and a page of that site is not", async (t) => {
  const { call } = await start(t);
  const origin = "https://claude.ai";
  const hosted = await call("whoami", { origin });
  assert.equal(hosted.status, 401);
  assert.equal(hosted.headers.get("access-control-allow-origin"), null);
  assert.equal((await call("greet", { origin })).status, 200);
  assert.equal((await call("greet", { origin, "sec-fetch-site": "cross-site" })).status, 403);
  assert.equal((await call("greet", { origin: `${origin}.example.test` })).status, 403);
});
