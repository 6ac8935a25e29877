// The call log, metrics, traces and readiness, as the programs that read them see them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { attempt, waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { promtool, pythonWithOtlp } from "../../support/tools.mjs";
import { answerTo, inEra, startStdio, toolCall, withMetrics } from "../limits/support.mjs";
import { call, send } from "./wire.mjs";

const binary = await buildBinary("workload");
const KEY = "a-key-that-is-secret";
const WITH_KEYS = { env: { KEYS: `ada=${KEY}` } };

const signed = ({ headers, body }, key = KEY) => ({
  headers: { ...headers, authorization: `Bearer ${key}` },
  body,
});

/** Seven requests, which end in six ways. */
async function sendRequests(url) {
  for (const request of [
    signed(toolCall(2025, "echo", { card: "4111-secret" })),
    signed(toolCall(2026, "fail")),
    signed(toolCall(2026, "admin")),
    signed(toolCall(2026, "invented")),
    signed(inEra(2025, "resources/read", { uri: "note://4111-secret" })),
    signed(toolCall(2026, "echo"), "a-wrong-key-that-is-secret"),
    { headers: { origin: "https://elsewhere.example" }, body: {} },
  ]) {
    await answerTo(url, request);
  }
}

test("each call and each refusal is one log line, with no argument or key", async (t) => {
  const server = await startServer(t, binary, ["--log-format", "json"], WITH_KEYS);
  await sendRequests(server.url);
  assert.equal(await server.stop(), 0);
  const lines = server.stderr.split("\n").filter((line) => line.includes("chapplin::calls"));
  const entries = lines.map((line) => JSON.parse(line));
  const fields = ["method", "name", "outcome", "code", "status", "caller"];
  assert.deepEqual(
    entries.map((entry) => fields.flatMap((field) => entry[field] ?? []).join(" ")),
    [
      "tools/call echo ok subject:ada",
      "tools/call fail failed broken subject:ada",
      "tools/call admin forbidden subject:ada",
      "tools/call invented unknown subject:ada",
      "resources/read note ok subject:ada",
      "401 address:127.0.0.1",
      "403 address:127.0.0.1",
    ],
  );
  assert.equal(typeof entries[0].ms, "number");
  assert.doesNotMatch(server.stderr, /secret/);
});

test("a name cannot forge a log line, and one flag turns the call log off", async (t) => {
  const server = await startServer(t, binary);
  await call(server.url, "a\n INFO forged\x1b[0m");
  await server.printed(/name="a\\n INFO forged\\u\{1b\}/);

  const quiet = await startServer(t, binary, ["--no-call-log"], WITH_KEYS);
  await sendRequests(quiet.url);
  await quiet.stop();
  assert.doesNotMatch(quiet.stderr, /outcome=|refused/);
});

test("a log filter for `EnvFilter` does not stop the server", async (t) => {
  const env = { RUST_LOG: "info,workload[call{id=1}]=debug" };
  await (await startServer(t, binary, [], { env })).printed(/cannot choose by span/);
});

test("promtool accepts the metrics, and invented names make no series", async (t) => {
  const server = await withMetrics(t, binary, [], WITH_KEYS);
  await sendRequests(server.url);
  t.after((await send(server.url, signed(toolCall(2026, "hold")))).close);
  const text = await server.metrics();
  execFileSync(await promtool(), ["check", "metrics"], { input: text });
  for (const line of [
    'mcp_calls_total{method="tools/call",definition="echo",outcome="ok"} 1',
    'mcp_calls_total{method="tools/call",definition="",outcome="unknown"} 1',
    'mcp_call_errors_total{method="tools/call",definition="fail"} 1',
    'mcp_call_duration_seconds_count{method="resources/read",definition="note"} 1',
    'mcp_http_refusals_total{status="401"} 1',
    "mcp_calls_in_flight 1",
  ]) {
    assert.ok(text.includes(`\n${line}\n`), `${line} in\n${text}`);
  }
  assert.doesNotMatch(text, /invented|secret/);
  const rebound = await send(server.metricsUrl, { method: "GET", headers: { host: "a.example" } });
  assert.equal(rebound.status, 403);
});

const DECODE = `
import sys
from google.protobuf.json_format import MessageToJson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
print(MessageToJson(ExportTraceServiceRequest.FromString(sys.stdin.buffer.read())))`;

test("spans are exported over OTLP, within the caller's trace", async (t) => {
  const exports = [];
  const collector = http.createServer(async (request, response) => {
    exports.push({ request, body: Buffer.concat(await request.toArray()) });
    response.end();
  });
  await once(collector.listen(0, "127.0.0.1"), "listening");
  t.after(() => collector.close());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=7",
  };
  const server = await startServer(t, binary, [], { env });
  const [trace, parent] = ["0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"];
  const _meta = { traceparent: `00-${trace}-${parent}-01` };
  const failing = inEra(2026, "tools/call", { name: "fail", _meta });
  const reading = inEra(2025, "resources/read", { uri: "note://7" });
  Object.assign(reading.headers, _meta);
  for (const request of [failing, reading, toolCall(2026, "invented", { card: "4111-secret" })]) {
    await answerTo(server.url, request);
  }
  assert.equal(await server.stop(), 0);

  const { url, headers } = exports[0].request;
  assert.deepEqual([url, headers["x-team"]], ["/v1/traces", "7"]);
  // Protobuf messages are merged by joining them.
  const input = Buffer.concat(exports.map((it) => it.body));
  const text = execFileSync(await pythonWithOtlp(), ["-c", DECODE], { input }).toString();
  assert.doesNotMatch(text, /invented|secret/);
  const { resourceSpans } = JSON.parse(text);
  const attributes = (of) =>
    Object.fromEntries(of.attributes.map(({ key, value }) => [key, value.stringValue]));
  assert.equal(attributes(resourceSpans[0].resource)["service.name"], "workload");
  const spans = resourceSpans.flatMap((it) => it.scopeSpans).flatMap((it) => it.spans);
  const [query, failed, read, unknown] = spans;
  assert.deepEqual(
    spans.map((span) => span.name),
    ["query", "tools/call fail", "resources/read", "tools/call"],
  );
  const hex = (id) => Buffer.from(id, "base64").toString("hex");
  for (const span of [failed, read]) {
    const seen = [span.kind, hex(span.traceId), hex(span.parentSpanId)];
    assert.deepEqual(seen, ["SPAN_KIND_SERVER", trace, parent]);
  }
  assert.equal(query.parentSpanId, failed.spanId);
  assert.deepEqual(attributes(failed), {
    "mcp.method.name": "tools/call",
    "mcp.protocol.version": "2026-07-28",
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "fail",
    "jsonrpc.request.id": `${failing.body.id}`,
    "network.transport": "tcp",
    "client.address": "127.0.0.1",
    "error.type": "tool_error",
  });
  assert.equal(attributes(read)["mcp.resource.uri"], "note://7");
  assert.equal(attributes(unknown)["rpc.response.status_code"], "-32602");
  assert.equal(attributes(unknown)["error.type"], undefined);

  const grpc = await attempt(binary, [], { env: { ...env, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" } });
  assert.match(grpc.stderr, /set OTEL_EXPORTER_OTLP_PROTOCOL to `http\/protobuf`/);
});

test("readiness follows its check under any Host, and a route reaches the state", async (t) => {
  const server = await startServer(t, binary);
  const probe = { method: "GET", headers: { host: "10.0.0.7" } };
  const status = async () => (await send(new URL("/readyz", server.url), probe)).status;
  assert.equal(await status(), 200);
  await call(server.url, "unready");
  await waitFor("a 503", async () => (await status()) === 503);
  await server.printed(/not ready: the database is down/);
  assert.equal(await (await fetch(new URL("/ready", server.url))).text(), "false");
});

test("over stdio, the author says who calls, and scopes then apply", async (t) => {
  const server = await startStdio(t, binary, 2026, { env: { STDIO_USER: "ada" } });
  const { result } = await server.ask(toolCall(2026, "whoami").body);
  assert.equal(result.content[0].text, "subject:ada");
  assert.match((await server.ask(toolCall(2026, "admin").body)).error.message, /admin/);
  await server.printed(/name="admin" caller="subject:ada" outcome=forbidden/);
});
