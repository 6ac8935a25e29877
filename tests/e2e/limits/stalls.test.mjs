// Each limit in time or size refuses with its flag's name, and a signal always ends the process.

import assert from "node:assert/strict";
import { test } from "node:test";
import { start, waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { call, send } from "../runtime/wire.mjs";
import {
  answerTo,
  inEra,
  postText,
  rawSocket,
  startStdio,
  toolCall,
  withMetrics,
} from "./support.mjs";

const binary = await buildBinary("workload");
const BRIEFLY = ["--shutdown-timeout", "0.3"];
/** With this, a shutdown that waited for its timeout would outlast the test. */
const FOR_EVER = ["--shutdown-timeout", "86400"];

test("a client that stalls is cut off, and told why where that can be", async (t) => {
  const server = await withMetrics(t, binary, ["--io-timeout", "0.3", "--idle-timeout", "0.5"]);
  const large = postText(toolCall(2026, "large", { amount: 30e6 }));
  await rawSocket(server.url, large, { read: false }).then((it) => t.after(() => it.destroy()));
  await server.printed(/name="large"/);
  const texts = ["", "POST /mcp HTTP/1.1\r\nhost: local", postText({ body: "{" }, 100)];
  const sockets = await Promise.all(texts.map((text) => rawSocket(server.url, text)));
  await Promise.all(sockets.map((socket) => socket.ended));
  assert.match(sockets[2].reply, /^HTTP\/1.1 408 .*--io-timeout/s);
  await server.printed(/had stalled \(--io-timeout\)/);
  await waitFor("the result to be dropped", async () => !(await server.inUse()).bytes);
});

test("a body cannot trickle for ever", async (t) => {
  const server = await startServer(t, binary, ["--io-timeout", "0.5"]);
  const socket = await rawSocket(server.url, postText({ body: "" }, 1e6));
  const timer = setInterval(() => socket.write(" "), 50);
  await socket.ended.finally(() => clearInterval(timer));
  await server.printed(/status=408/);
});

test("the oldest idle connection gives way, and large headers are refused", async (t) => {
  const server = await startServer(t, binary, ["--max-idle-connections", "2"]);
  const oldest = await rawSocket(server.url, "POST /");
  for (const _ of [1, 2, 3]) await rawSocket(server.url, "POST /");
  await oldest.ended;
  await server.printed(/--max-idle-connections/);
  assert.equal((await call(server.url, "echo")).isError, false);

  await rawSocket(server.url, postText({ headers: { "x-a": "a".repeat(70_000) }, body: "{}" }));
  await server.printed(/--max-header/);
});

test("a full budget refuses at once, with the id and the flag", async (t) => {
  const limits = ["--max-memory", "1000000", "--max-listener-memory", "4000"];
  const { url } = await startServer(t, binary, [...limits, "--max-questions", "1"]);
  const large = toolCall(2026, "echo", { text: "x".repeat(300_000) });
  const reply = await send(url, large);
  assert.deepEqual([reply.status, reply.headers["retry-after"]], [503, "1"]);
  const { id, error } = await reply.message();
  assert.equal(id, large.body.id);
  assert.match(error.message, /--max-memory/);

  const uri = `note://${"u".repeat(4000)}`;
  const subscribed = await answerTo(url, inEra(2025, "resources/subscribe", { uri }));
  assert.match(subscribed.error.message, /--max-listener-memory/);

  const first = await send(url, toolCall(2025, "ask"));
  t.after(first.close);
  const second = await answerTo(url, toolCall(2025, "ask"));
  assert.match(second.result.content[0].text, /--max-questions/);
});

test("a session's calls end with DELETE, and its calls and settings with time", async (t) => {
  const server = await withMetrics(t, binary);
  const held = toolCall(2025, "hold");
  const replies = [await send(server.url, held), await send(server.url, held)];
  await send(server.url, { method: "DELETE", headers: held.headers });
  await Promise.all(replies.map((reply) => reply.ended));
  await waitFor("the calls to end", async () => !(await server.inUse()).calls);

  const brief = await withMetrics(t, binary, ["--session-timeout", "0.5"]);
  await answerTo(brief.url, inEra(2025, "resources/subscribe", { uri: "note://1" }));
  (await send(brief.url, held)).close();
  await waitFor("all to be free", async () => {
    await answerTo(brief.url, inEra(2025, "ping", {}, "other"));
    return Object.keys(await brief.inUse()).length === 0;
  });
});

test("too many resources are refused in place of the acknowledgement", async (t) => {
  const resourceSubscriptions = Array.from({ length: 257 }, (_, index) => `note://${index}`);
  const listen = inEra(2026, "subscriptions/listen", { notifications: { resourceSubscriptions } });
  const reply = await send((await startServer(t, binary)).url, listen);
  assert.match((await reply.message()).error.message, /at most 256 resources/);
  assert.doesNotMatch(reply.body, /acknowledged/);

  const stdio = await startStdio(t, binary, 2026);
  assert.match((await stdio.ask(listen.body)).error.message, /at most 256 resources/);
  assert.equal(stdio.messages.length, 1);
});

test("a question to a 2025 client is withdrawn when its call ends", async (t) => {
  const asked = toolCall(2025, "ask_briefly");
  const reply = await send((await startServer(t, binary)).url, asked);
  await reply.ended;
  const stdio = await startStdio(t, binary, 2025);
  await stdio.ask(asked.body);
  const events = [...reply.body.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
  for (const [question, withdrawal, answer] of [events, stdio.messages.slice(1)]) {
    assert.equal(withdrawal.method, "notifications/cancelled");
    assert.equal(withdrawal.params.requestId, question.id);
    assert.match(answer.result.content[0].text, /time limit/);
  }
});

test("a shutdown tells spawned work, waits for it, and then runs the hooks", async (t) => {
  const server = await startStdio(t, binary, 2026, { args: FOR_EVER });
  const { id } = await server.ask(toolCall(2026, "background").body);
  assert.equal(await server.stop("SIGTERM"), 0);
  assert.match(server.stderr, /background work ended\nthe shutdown hook ran/);
  assert.equal(server.messages.at(-1).id, id, "no progress follows the answer");
});

test("a half-sent request does not hold up a shutdown", async (t) => {
  const server = await startServer(t, binary, FOR_EVER);
  for (const text of ["", "POST /mcp HT", postText({ body: "{" }, 100)]) {
    await rawSocket(server.url, text);
  }
  await call(server.url, "echo");
  assert.equal(await server.stop("SIGTERM"), 0);
});

test("blocking work and unread results do not outlast the shutdown timeout", async (t) => {
  const blocked = await startServer(t, binary, BRIEFLY);
  await rawSocket(blocked.url, postText(toolCall(2026, "block_pool")));
  await blocked.printed(/blocking/);
  assert.equal(await blocked.stop("SIGTERM"), 0);
  assert.match(blocked.stderr, /the shutdown hook ran/);

  const unread = await startStdio(t, binary, 2026, { args: BRIEFLY });
  unread.child.stdout.pause();
  unread.write(toolCall(2026, "large", { amount: 5e6 }).body);
  await unread.printed(/name="large"/);
  unread.child.kill("SIGTERM");
  await waitFor("the process to end", () => unread.child.exitCode === 0);
  unread.child.stdout.resume();
});

test("handlers that block every thread are named, and a second signal ends it at once", async (t) => {
  const server = await startServer(t, binary, FOR_EVER);
  await waitFor("the warning", async () => {
    await rawSocket(server.url, postText(toolCall(2026, "block_worker")));
    await new Promise((resolve) => setTimeout(resolve, 500));
    return /blocked by `block_worker`.*spawn_blocking/.test(server.stderr);
  });
  server.child.kill("SIGTERM");
  assert.equal(await server.stop("SIGINT"), 0);
});

test("running out of file descriptors is logged, and passes", async (t) => {
  const server = start("sh", ["-c", 'ulimit -n 64 && exec "$0" --port 0', binary]);
  t.after(() => server.stop("SIGKILL"));
  const [, url] = await server.printed(/listening on (\S+)/);
  for (let count = 0; count < 100; count++) await rawSocket(url, "");
  await server.printed(/cannot accept connections: .*ulimit -n/);
  await waitFor("a call", async () => (await call(url, "echo").catch(() => {}))?.isError === false);
});

test("an unread stderr holds up no request", async (t) => {
  const server = await startServer(t, binary);
  server.child.stderr.pause();
  assert.equal((await call(server.url, "chatter", { amount: 4000 })).isError, false);
  server.child.stderr.resume();
  await server.printed(/log lines were dropped/);
});
