// With its default settings, a server stays small, serves others and stops, whatever a client does.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ERAS } from "../../support/eras.mjs";
import { waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { send } from "../runtime/wire.mjs";
import { MISBEHAVIOURS } from "./misbehaving.mjs";
import { inEra, peakMemory, startStdio, toolCall, withMetrics } from "./support.mjs";

const binary = await buildBinary("workload");
const MAX_MEMORY = 256;

/** Calls without pause, with the official clients of both eras. `stop()` rejects if a call failed. */
async function wellBehaved(t, url) {
  let running = true;
  const loops = [];
  for (const era of ERAS) {
    const client = await era.connect(t, url, { answer: () => ({ action: "accept", content: {} }) });
    const loop = async () => {
      for (let calls = 0; running || calls < 3; calls++) {
        const result = await client.callTool({ name: "echo", arguments: { calls } });
        assert.deepEqual(result.structuredContent, { result: { calls } });
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      await client.close();
    };
    loops.push(loop());
  }
  const all = Promise.all(loops);
  all.catch(() => {});
  return () => {
    running = false;
    return all;
  };
}

for (const [name, misbehave] of Object.entries(MISBEHAVIOURS)) {
  test(`over HTTP: ${name}`, async (t) => {
    const server = await withMetrics(t, binary);
    const stop = await wellBehaved(t, server.url);
    const sockets = await misbehave(server.url);
    t.after(() => sockets.map((socket) => socket.destroy()));

    const level = await send(
      server.url,
      inEra(2025, "logging/setLevel", { level: "debug" }, "new"),
    );
    assert.deepEqual((await level.message()).result, {}, "a new client gets a session");
    await stop();
    t.diagnostic(`${peakMemory(server)} MB, with ${JSON.stringify(await server.inUse())}`);
    assert.ok(peakMemory(server) < MAX_MEMORY, `${peakMemory(server)} MB`);

    // A 2025 client's calls and subscriptions outlast its connections, until it ends its session.
    for (const socket of sockets) socket.destroy();
    const subscribers = Array.from({ length: 20 }, (_, index) => `subscriber${index}`);
    for (const session of ["holder", "session", ...subscribers]) {
      await send(server.url, { method: "DELETE", headers: { "mcp-session-id": `${session}.1.` } });
    }
    await waitFor("every permit to be free", async () => {
      const { sessions, ...others } = await server.inUse();
      return Object.keys(others).length === 0;
    });
    assert.equal(await server.stop("SIGTERM"), 0);
    assert.doesNotMatch(server.stderr, /stopped before|panicked/);
  });
}

for (const era of [2025, 2026]) {
  test(`over stdio in ${era}: unread results hold back the requests after them`, async (t) => {
    const server = await startStdio(t, binary, era);
    server.child.stdout.pause();
    const calls = Array.from({ length: 300 }, () => toolCall(era, "large", { amount: 1e6 }).body);
    for (const call of calls) server.write(call);
    await waitFor("results to pile up", async () => (await server.inUse()).bytes > 20e6);
    server.child.stdout.resume();
    for (const { id } of calls) assert.equal((await server.answer(id)).result.isError, false);
    assert.ok(peakMemory(server) < MAX_MEMORY, `${peakMemory(server)} MB`);
    await waitFor("free permits", async () => Object.keys(await server.inUse()).length === 0);
  });

  test(`over stdio in ${era}: tiny values, and calls that never end`, async (t) => {
    const server = await startStdio(t, binary, era);
    const tiny = toolCall(era, "echo", { list: Array(1_300_000).fill({}) }).body;
    assert.match((await server.ask(tiny)).error.message, /limit of 100000 \(--max-values\)/);

    const held = Array.from({ length: 1100 }, () => toolCall(era, "hold").body);
    for (const call of held) server.write(call);
    const refused = () => server.messages.filter((it) => it.result?.isError);
    await waitFor("the refusals", () => refused().length === 1100 - 1024);
    assert.match(refused()[0].result.content[0].text, /limit of 1024 calls \(--max-calls\)/);
    for (const { id: requestId } of held) {
      server.write({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });
    }
    await waitFor("free permits", async () => Object.keys(await server.inUse()).length === 0);
    assert.equal((await server.ask(toolCall(era, "echo").body)).result.isError, false);
    assert.ok(peakMemory(server) < MAX_MEMORY, `${peakMemory(server)} MB`);
  });
}
