// `list`, `call`, `read` and `prompt`: in a project, and against our server and the official SDK's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { ERA_2026 } from "../../support/eras.mjs";
import { cli } from "../../support/paths.mjs";
import { freePort } from "../../support/ports.mjs";
import { start, waitFor } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { chapplin, example, onTerminal, SHARED_BUILD, scriptedServer, serve } from "./support.mjs";

function assertFails({ code, stdout, stderr }, expectedCode, pattern) {
  assert.match(stderr, pattern);
  assert.deepEqual([code, stdout], [expectedCode, ""]);
}

test("in a project, the server is built and started, and only data goes to stdout", async () => {
  const tour = (...args) => chapplin(["-C", example("tour"), ...args, ...SHARED_BUILD]);
  const listed = await tour("list");
  assert.match(
    listed.stdout,
    /get_weather city=<string> \[unit=<celsius\|fahrenheit>\] {2}\(read-only\)/,
    listed.stderr,
  );
  const called = await tour("call", "get_weather", "city=12345", "unit=fahrenheit");
  assert.equal(JSON.parse(called.stdout).city, "12345");
  assert.match(
    (await tour("prompt", "code-review", "code=1")).stdout,
    /^Review this code.*\n\n1\n$/,
  );
});

test("against a chapplin server", async (t) => {
  const { url } = await startServer(t, await buildExample("everything"));
  const at = (...args) => chapplin([...args, "--url", url]);
  const official = await ERA_2026.connect(t, url);

  await t.test("the listing is what the official client sees", async () => {
    const listing = JSON.parse((await at("list", "--json")).stdout);
    assert.deepEqual(Object.keys(listing), ["tools", "resources", "resourceTemplates", "prompts"]);
    assert.deepEqual(listing.tools, (await official.listTools()).tools);
    assert.deepEqual(listing.prompts, (await official.listPrompts()).prompts);
  });

  await t.test("arguments come from pairs and JSON, and reach the headers", async () => {
    const sum = await at("call", "sum", "numbers=1", "numbers=2.5", "--args", '{"label":"7"}');
    assert.deepEqual(JSON.parse(sum.stdout), { total: 3.5, label: "7" });
    assert.equal((await at("call", "region", "region= Zürich")).stdout, "Served in  Zürich\n");
  });

  await t.test("each mistake has its exit code and next step", async () => {
    assertFails(await at("call", "test_error_handling"), 1, /`test_error_handling` failed: /);
    assertFails(await at("call", "regoin"), 1, /did you mean `region`\?/);
    assertFails(await at("call", "sum", "numbers=x"), 2, /`numbers` must be a number, not `x`/);
    assertFails(await at("call", "sum", "lable=x"), 2, /did you mean `label`\?/);
    assertFails(await at("call", "sum", "--args", "[]"), 2, /must be a JSON object/);
    assertFails(await at("read", "test://nothing"), 1, /JSON-RPC error -32602/);
    const whole = await at("call", "test_error_handling", "--json");
    assert.deepEqual([whole.code, JSON.parse(whole.stdout).isError], [1, true]);
  });

  await t.test("a resource is piped byte for byte", async () => {
    const uri = "test://static-binary";
    const [{ blob }] = (await official.readResource({ uri })).contents;
    assert.equal(execFileSync(cli, ["read", uri, "--url", url]).toString("base64"), blob);
  });

  await t.test("progress is lines in a pipe, and a bar on a terminal", async (t) => {
    assert.match((await at("call", "test_tool_with_progress")).stderr, /Running 50\/100/);
    const terminal = onTerminal(t, ["call", "test_tool_with_progress", "--url", url]);
    assert.equal(await terminal.exit, 0);
    assert.match(terminal.stdout, /Running \[=*>? *\]/);
  });

  await t.test("a form is filled on a terminal, or with its defaults by --yes", async (t) => {
    const tool = "test_elicitation_sep1034_defaults";
    const terminal = onTerminal(t, ["call", tool, "--url", url]);
    await terminal.answer(/name/, "Ada\r");
    await terminal.answer(/\bage/, "old\r");
    await terminal.answer(/must be a whole number/, "\x7f\x7f\x7f36\r");
    await terminal.answer(/score/, "\r");
    await terminal.answer(/pending/, "j\r");
    await terminal.answer(/verified/, "n");
    await terminal.answer(/Send this/, "y");
    assert.equal(await terminal.exit, 0);
    assert.match(terminal.stdout, /"Ada".*36.*95.5.*"inactive".*false/);

    assert.match((await at("call", tool, "--yes")).stdout, /"John Doe"/);
    assertFails(await at("call", "test_elicitation", "message=Who?", "--yes"), 1, /no default/);
    assertFails(await at("call", tool), 1, /--yes/);
  });

  await t.test("Ctrl-C stops the handler", async () => {
    const call = start(cli, ["call", "hold", "millis=600000", "--url", url]);
    await call.printed(/holding/);
    assert.equal(await call.stop("SIGINT"), 130);
    await waitFor(
      "its end",
      async () => JSON.parse((await at("call", "holds")).stdout).running === 0,
    );
  });
});

test("against the official SDK's 2025 server, with a session and a key", async (t) => {
  const sessions = new Map();
  const origin = await serve(t, async (body, request, response) => {
    if (request.headers["x-key"] !== "open sesame") {
      return response.writeHead(401, { "www-authenticate": "Key" }).end("no key");
    }
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
        onsessionclosed: (id) => sessions.delete(id),
      });
      const server = new McpServer({ name: "official", version: "1.0.0" });
      server.registerTool(
        "double",
        { inputSchema: { n: z.number() } },
        async ({ n }, { requestId }) => {
          const form = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
          const { action } = await server.server.elicitInput(form, { relatedRequestId: requestId });
          return { content: [{ type: "text", text: `${action} ${n * 2}` }] };
        },
      );
      await server.connect(transport);
    }
    await transport.handleRequest(request, response, body);
  });
  const call = ["call", "double", "n=21", "--yes", "--url", `${origin}/mcp`];
  const { stdout, stderr } = await chapplin([...call, "--header", "X-Key: open sesame"]);
  assert.equal(stdout, "accept 42\n", stderr);
  assert.equal(sessions.size, 0);
  assertFails(await chapplin(call), 1, /HTTP 401: no key.*--header/s);
});

test("a server that misbehaves gets an error that says how", async (t) => {
  const list = (url) => chapplin(["list", "--url", url]);
  assertFails(await list(`http://127.0.0.1:${await freePort()}/mcp`), 1, /cannot reach/);
  assertFails(await list("example"), 2, /whole URL/);
  assertFails(
    await list(await serve(t, (_, __, it) => it.end("<html>"))),
    1,
    /not answer in JSON-RPC/,
  );
  const moved = await serve(t, (_, __, it) => it.writeHead(307, { location: "/mcp/" }).end());
  assertFails(await list(moved), 1, /moved to \/mcp\//);
  const endless = await scriptedServer(t, { "tools/list": () => ({ tools: [], nextCursor: "1" }) });
  assertFails(await list(endless), 1, /more than 1000 pages/);
});

test("pages are joined, and a server's escape codes reach a pipe but no terminal", async (t) => {
  const text = "\x1b]0;title\x07";
  const url = await scriptedServer(t, {
    "tools/list": ({ cursor }) =>
      cursor ? { tools: [{ name: "b" }] } : { tools: [{ name: "a" }], nextCursor: "1" },
    "tools/call": () => ({ content: [{ type: "text", text }] }),
  });
  assert.equal((await chapplin(["list", "--url", url])).stdout, "Tools:\n  a\n  b\n");
  assert.equal((await chapplin(["call", "a", "--url", url])).stdout, `${text}\n`);
  const terminal = onTerminal(t, ["call", "a", "--url", url]);
  assert.equal(await terminal.exit, 0);
  assert.match(terminal.stdout, /\ufffd]0;title\ufffd/);
});
