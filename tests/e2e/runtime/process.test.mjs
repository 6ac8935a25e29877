// The server as a process: flags, logs, signals, a supervisor, and stdio.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { attempt, start, waitFor } from "../../support/process.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { call, hold, initialize, request, send } from "./wire.mjs";

const binary = await buildExample("everything");
const HOUR = 3_600_000;

async function startStdio(t) {
  const server = start(binary, [], { env: { CHAPPLIN_STDIO: "1" } });
  t.after(() => server.stop("SIGKILL"));
  server.write = (message) => server.child.stdin.write(`${JSON.stringify(message)}\r\n`);
  server.messages = () =>
    server.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  server.answer = (id) => server.messages().find((message) => message.id === id);
  server.ask = (message) => {
    server.write(message);
    return waitFor(`an answer to ${message.method}`, () => server.answer(message.id));
  };
  await server.ask(initialize());
  server.write({ jsonrpc: "2.0", method: "notifications/initialized" });
  return server;
}

test("a mistake in a flag or a variable is named", async () => {
  for (const [args, env, code, message] of [
    [["--prot", "1"], {}, 2, "unknown argument `--prot`"],
    [["--port"], {}, 2, "--port needs a value"],
    [["--max-calls=0"], {}, 2, "--max-calls is `0`, but must be a whole number above 0"],
    [[], { PORT: "http" }, 1, "PORT is `http`, but must be a port"],
    [
      [],
      { CHAPPLIN_LOG_FORMAT: "xml" },
      1,
      "CHAPPLIN_LOG_FORMAT is `xml`, but must be text or json",
    ],
  ]) {
    const result = await attempt(binary, args, { env });
    assert.equal(result.code, code);
    assert.ok(result.stderr.includes(message), result.stderr);
  }
  const help = await attempt(binary, ["--help"]);
  assert.equal(help.code, 0);
  assert.match(help.stdout, /--allow-host NAME/);
});

test("a port in use is a plain error", async (t) => {
  const { port } = new URL((await startServer(t, binary)).url);
  const { code, stderr } = await attempt(binary, [], { env: { PORT: port } });
  assert.equal(code, 1);
  assert.match(stderr, new RegExp(`cannot listen on 127.0.0.1:${port}: .*--port`));
});

test("with JSON logs, every line is JSON, and a panic names its call", async (t) => {
  const server = await startServer(t, binary, ["--log-format", "json"]);
  await call(server.url, "first_row", { rows: [] });
  assert.equal(await server.stop(), 0);
  const lines = server.stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const entry = lines.find((line) => line.message.startsWith("the handler panicked"));
  assert.equal(entry.level, "ERROR");
  assert.deepEqual(entry.span, {
    name: "call",
    id: entry.reference,
    method: "tools/call",
    definition: "first_row",
  });
  assert.ok(
    lines.some((line) => /panic\.rs:\d+/.test(line.message)),
    "the place is logged",
  );
  assert.equal(server.stdout, "");
});

test("SIGTERM ends streams and lets running calls finish", async (t) => {
  const server = await startServer(t, binary);
  const stream = await send(server.url, { method: "GET", headers: { "mcp-session-id": "a" } });
  const held = await send(server.url, { body: hold(700) });
  const exit = server.stop("SIGTERM");
  await stream.ended;
  assert.equal((await held.message()).result.content[0].text, "Held");
  assert.equal(await exit, 0);
  assert.doesNotMatch(server.stderr, /WARN/);
});

test("a call that will not end is left after the shutdown timeout", async (t) => {
  const server = await startServer(t, binary, ["--shutdown-timeout", "0.05"]);
  await send(server.url, { body: hold(HOUR) });
  assert.equal(await server.stop("SIGTERM"), 0);
  assert.match(server.stderr, /stopped before all calls had ended/);
});

test("under a supervisor, it writes its address and drains when stdin closes", async (t) => {
  const file = path.join(scratchFolder(), "ready now");
  const env = {
    CHAPPLIN_PORT: "0",
    PORT: "unread",
    CHAPPLIN_READY_FILE: file,
    CHAPPLIN_SUPERVISED: "1",
  };
  const server = start(binary, [], { env });
  t.after(() => server.stop("SIGKILL"));
  const url = await waitFor(
    "the ready file",
    () => fs.existsSync(file) && fs.readFileSync(file, "utf8"),
  );
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/mcp$/);

  const held = await send(url, { body: hold(300) });
  server.child.stdin.end();
  assert.equal((await held.message()).result.content[0].text, "Held");
  assert.equal(await server.exit, 0);
  assert.match(server.stderr, /^ INFO call method=tools\/call name="hold" .*\n$/);
});

test("over stdio, a handler and its child reach neither protocol stream", async (t) => {
  const server = await startStdio(t);
  const { result } = await server.ask(request("tools/call", { name: "noise" }));
  assert.deepEqual(result.structuredContent, { result: 0 });
  server.child.stdin.end();
  assert.equal(await server.exit, 0);
  assert.match(server.stderr, /noise from the handler.*Usage:/s);
  assert.equal(server.messages().length, 2);
});

test("over stdio, a broken line does not end the connection", async (t) => {
  const server = await startStdio(t);
  server.child.stdin.write("{not json\n\n");
  assert.deepEqual((await server.ask(request("ping"))).result, {});
});

test("over stdio, SIGTERM lets a running call finish", async (t) => {
  const server = await startStdio(t);
  const message = hold(700);
  server.write(message);
  await server.printed(/holding/);
  assert.equal(await server.stop("SIGTERM"), 0);
  assert.equal(server.answer(message.id).result.content[0].text, "Held");
});

test("over stdio, the end of input answers what was asked, and ends a listener", async () => {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const messages = [
    request("subscriptions/listen", { notifications: { toolsListChanged: true }, _meta }),
    request("tools/call", { name: "hold", arguments: { millis: 50 }, _meta }),
  ];
  const server = start(binary, ["--stdio"]);
  server.child.stdin.end(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
  assert.equal(await server.exit, 0);
  const answers = server.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ result }) => result);
  assert.deepEqual(new Set(answers.map(({ id }) => id)), new Set(messages.map(({ id }) => id)));
});

test("over stdio, an empty input is a clean end", async () => {
  assert.deepEqual(await attempt(binary, ["--stdio"]), { code: 0, stdout: "", stderr: "" });
});
