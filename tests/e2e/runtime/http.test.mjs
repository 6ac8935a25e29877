// What is on the wire over HTTP: revisions, sessions, guards and limits.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import Ajv from "ajv";
import { waitFor } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { call, hold, initialize, request, send } from "./wire.mjs";

const binary = await buildExample("everything");
const HOUR = 3_600_000;
const session = (id) => ({ "mcp-session-id": id });
const refusal = async (reply) => [reply.status, (await reply.message()).error.message];

for (const version of ["2025-06-18", "2025-11-25"]) {
  test(`${version} gets plain JSON, without the fields of 2026`, async (t) => {
    const { url } = await startServer(t, binary);
    const opened = await send(url, { body: initialize(version) });
    const { result } = await opened.message();
    assert.equal(result.protocolVersion, version);
    assert.deepEqual(result.capabilities.tools, { listChanged: true });

    const headers = {
      ...session(opened.headers["mcp-session-id"]),
      "mcp-protocol-version": version,
    };
    const listed = await send(url, { headers, body: request("tools/list") });
    assert.equal(listed.headers["content-type"], "application/json");
    assert.deepEqual(Object.keys((await listed.message()).result), ["tools"]);

    const read = await send(url, {
      headers,
      body: request("resources/read", { uri: "test://no" }),
    });
    const { error } = await read.message();
    assert.deepEqual([error.code, error.data], [-32002, { uri: "test://no" }]);
  });
}

test("a strict draft-07 validator takes every generated schema", async (t) => {
  const { url } = await startServer(t, binary);
  const { tools } = (await (await send(url, { body: request("tools/list") })).message()).result;
  const ajv = new Ajv({ strict: true, allowUnionTypes: true, keywords: ["x-mcp-header"] });
  const generated = tools.filter((tool) => tool.name !== "json_schema_2020_12_tool");
  assert.ok(generated.length > 30);
  for (const { inputSchema, outputSchema = {} } of generated) {
    ajv.compile(inputSchema);
    ajv.compile(outputSchema);
  }
});

test("after a restart, an old session is served and can still be asked", async (t) => {
  const first = await startServer(t, binary);
  const client = new Client({ name: "t", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({
    action: "accept",
    content: { name: "Ada" },
  }));
  t.after(() => client.close());
  let { url } = first;
  // The second process has another port, as it would behind a proxy.
  const options = { fetch: (_, init) => fetch(url, init) };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), options));

  ({ url } = await startServer(t, binary));
  await first.stop("SIGKILL");
  const { content } = await client.callTool({ name: "test_input_required_result_elicitation" });
  assert.equal(content[0].text, "Hello, Ada!");
});

test("a 2025 call outlives its connection, unless it has no session", async (t) => {
  const server = await startServer(t, binary);
  const { url } = server;
  const holds = async () => (await call(url, "holds")).structuredContent;

  (await send(url, { body: hold(HOUR) })).close();
  await waitFor("the call to be dropped", async () => (await holds()).running === 0);
  (await send(url, { headers: session("any"), body: hold(300) })).close();
  await waitFor("the call to finish", async () => (await holds()).finished === 1);
  await server.stop();
  assert.doesNotMatch(server.stderr, /ERROR|WARN/, "hanging up is no fault of the server's");
});

test("a session cannot cancel the call of another", async (t) => {
  const { url } = await startServer(t, binary);
  const body = hold(HOUR);
  const held = await send(url, { headers: session("a"), body });
  const cancel = {
    jsonrpc: "2.0",
    method: "notifications/cancelled",
    params: { requestId: body.id },
  };

  await send(url, { headers: session("b"), body: cancel });
  assert.equal((await call(url, "holds")).structuredContent.running, 1);
  await send(url, { headers: session("a"), body: cancel });
  assert.equal((await held.message()).method, "notifications/progress", "no result follows");
});

test("a refusal names the value and the flag, and the log does too", async (t) => {
  const server = await startServer(t, binary);
  for (const [header, value, flag] of [
    ["host", "demo.example.test", "--allow-host"],
    ["origin", "https://chat.example.test", "--allow-origin"],
  ]) {
    const reply = await send(server.url, { headers: { [header]: value }, body: initialize() });
    const [status, message] = await refusal(reply);
    assert.equal(status, 403);
    assert.ok(message.includes(value) && message.includes(flag), message);
    await server.printed(new RegExp(`WARN.*${value}`));
  }
});

test("flags and variables allow hosts and origins, with CORS", async (t) => {
  const origin = "https://chat.example.test";
  const env = { CHAPPLIN_ALLOW_HOST: "a.example.test, b.example.test" };
  const { url } = await startServer(t, binary, [`--allow-origin=${origin}`], { env });
  const headers = { host: "b.example.test", origin };

  const asks = {
    "access-control-request-method": "POST",
    "access-control-request-headers": "mcp-name",
  };
  const preflight = await send(url, { method: "OPTIONS", headers: { ...headers, ...asks } });
  assert.equal(preflight.status, 204);
  assert.equal(preflight.headers["access-control-allow-headers"], "mcp-name");

  const reply = await send(url, { headers, body: initialize() });
  assert.equal(reply.status, 200);
  assert.equal(reply.headers["access-control-allow-origin"], origin);
  assert.match(reply.headers["access-control-expose-headers"], /Mcp-Session-Id/);
});

test("what is not JSON-RPC gets an error, and the server goes on", async (t) => {
  const { url } = await startServer(t, binary);
  const deep = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${"[".repeat(100_000)}`;
  for (const body of ["", "{", "[]", "null", '{"id":1}', '{"method":7}', "[1,null]", deep]) {
    const reply = await send(url, { body });
    assert.equal(reply.status, 400, body.slice(0, 40));
    assert.ok((await reply.message()).error);
  }
  assert.equal((await send(url, { method: "GET" })).status, 405);
  assert.equal((await call(url, "test_simple_text")).isError, false);
});

test("each limit has a refusal that names its flag", async (t) => {
  const limits = ["--max-body", "1000", "--max-calls", "1", "--max-sessions", "1"];
  const { url } = await startServer(t, binary, limits);

  const large = await send(url, { body: request("ping", { padding: "x".repeat(1000) }) });
  assert.match((await refusal(large)).join(" "), /^413 .* 1000 bytes \(--max-body\)/);

  const held = await send(url, { body: hold(HOUR) });
  assert.match((await call(url, "holds")).content[0].text, /limit of 1 calls \(--max-calls\)/);
  held.close();
  await waitFor("the place to be free", async () => !(await call(url, "holds")).isError);

  const listen = (id) => send(url, { method: "GET", headers: session(id) });
  const first = await listen("a");
  assert.equal(first.status, 200);
  assert.match((await refusal(await listen("b"))).join(" "), /^503 .*\(--max-sessions\)/);
  await send(url, { method: "DELETE", headers: session("a") });
  await first.ended;
  await waitFor("the place to be free", async () => (await listen("b")).status === 200);
});

test("a call is stopped at the timeout", async (t) => {
  const { url } = await startServer(t, binary, [], { env: { CHAPPLIN_CALL_TIMEOUT: "0.05" } });
  const result = await call(url, "hold", { millis: HOUR });
  assert.equal(result.isError, true);
  assert.match(result.content[0].text, /time limit of 50ms/);
  assert.deepEqual((await call(url, "holds")).structuredContent, { running: 0, finished: 0 });
});
