// Upstreams that fail, and callers that must be kept apart.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { freePort } from "../../support/ports.mjs";
import { attempt, start, waitFor } from "../../support/process.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";
import { node22, serverEverything } from "../../support/tools.mjs";
import { caller, sdkUpstream, startProxy } from "./support.mjs";

const ours = await buildExample("everything");
const KEYS = { ada: "ada-0123456789abcdef", bob: "bob-0123456789abcdef" };
const env = { API_KEYS: `ada=${KEYS.ada} admin, bob=${KEYS.bob}` };
const as = (name) => ({ headers: { authorization: `Bearer ${KEYS[name]}` } });

async function isRunning(pid) {
  return /^[^Z]/.test((await attempt("ps", ["-o", "stat=", "-p", `${pid}`])).stdout.trim());
}

test("an upstream that is down or mute affects only itself, and comes back", async (t) => {
  const port = await freePort();
  const upstreams = {
    late: `http://127.0.0.1:${port}/mcp`,
    mute: [process.execPath, "-e", "process.stdin.resume()"],
    missing: [path.join(scratchFolder(), "no-such-program")],
  };
  const proxy = await startProxy(t, upstreams, { awaited: [] });
  const client = await caller(t, proxy, "2026");
  assert.equal(await client.text("local"), "here");
  assert.deepEqual(await client.names(), ["local"]);
  assert.match(proxy.stderr, /`missing` is down.*cannot start/);

  const startLate = async () => {
    const server = start(ours, ["--port", `${port}`]);
    t.after(() => server.stop("SIGKILL"));
    await server.printed(/listening on/);
    return server;
  };
  const first = await startLate();
  await client.hears("tools/list_changed");
  await proxy.printed(/`late` is connected/);
  await first.stop("SIGKILL");
  assert.match(await client.text("late_test_simple_text"), /`late` (is not available|broke off)/);
  assert.ok((await client.names()).includes("late_test_simple_text"));
  await startLate();
  await waitFor("its return", async () => !(await client.call("late_test_simple_text")).isError);
});

test("a slow upstream holds no more calls than its own limit", async (t) => {
  const upstream = await sdkUpstream(t);
  const proxy = await startProxy(t, { narrow: upstream.url, other: upstream.url });
  const client = await caller(t, proxy, "2026");
  const abort = new AbortController();
  const waiting = client.call("narrow_wait", {}, { signal: abort.signal });
  await waitFor("the call", () => upstream.waiting);
  assert.match(await client.text("narrow_card"), /`narrow` is busy, and nothing was done/);
  assert.equal(await client.text("other_card"), "A card");
  abort.abort();
  await assert.rejects(waiting);
  await waitFor("room", async () => (await client.text("narrow_card")) === "A card");
});

test("a command starts again, and neither it nor its children outlive the server", async (t) => {
  const file = path.join(scratchFolder(), "pids");
  const script = 'trap "" TERM; sleep 600 & echo $$ $! > "$1"; exec "$0" --stdio';
  const proxy = await startProxy(t, { up: ["/bin/sh", "-c", script, ours, file] });
  const pids = () => fs.readFileSync(file, "utf8").trim().split(" ").map(Number);
  const allEnd = async (pids) => {
    for (const pid of pids) await waitFor(`the end of ${pid}`, async () => !(await isRunning(pid)));
  };
  const client = await caller(t, proxy, "2025");
  const first = pids();
  assert.ok(await isRunning(first[1]));
  const onprogress = () => process.kill(first[0], "SIGKILL");
  assert.match(await client.text("up_hold", { millis: 600_000 }, { onprogress }), /partly done/);
  assert.ok(!(await client.call("up_test_simple_text")).isError);
  await allEnd(first);
  const second = pids();
  assert.notDeepEqual(second, first);
  await proxy.stop("SIGKILL");
  await allEnd(second);
});

test("keys, scopes and filters guard proxied definitions", async (t) => {
  const { url } = await sdkUpstream(t);
  const proxy = await startProxy(t, { scoped: url, hidden: url }, { env });
  await assert.rejects(caller(t, proxy, "2025"), (error) => error.code === 401);
  const [ada, bob] = [
    await caller(t, proxy, "2025", as("ada")),
    await caller(t, proxy, "2025", as("bob")),
  ];
  assert.equal(await ada.text("scoped_card"), "A card");
  await assert.rejects(bob.call("scoped_card"), (error) => error.code === 403);
  await assert.rejects(bob.readResource({ uri: "ui://scoped/card/App.html" }));
  assert.ok(!(await ada.names()).includes("hidden_card"));
  await assert.rejects(ada.call("hidden_card"), /no tool is named/);
});

test("a question never reaches another caller", async (t) => {
  const stdio = [await node22(), await serverEverything(), "stdio"];
  const proxy = await startProxy(t, { http: (await sdkUpstream(t)).url, stdio }, { env });
  const [ada, bob] = [
    await caller(t, proxy, "2025", as("ada")),
    await caller(t, proxy, "2026", as("bob")),
  ];
  const tool = "stdio_trigger-elicitation-request";
  await waitFor("its tools", async () => (await ada.names()).includes(tool));
  bob.answer = () => ({ name: "Bob" });
  // Each time, Bob makes a whole call while Ada has a form open.
  const meanwhile = [];
  const answerAfter = (name) => async () => {
    meanwhile.push(await bob.text(name));
    return { name: "Ada" };
  };
  ada.answer = answerAfter("http_ask");
  assert.equal(await ada.text("http_ask"), "Ada Ada");
  assert.deepEqual(meanwhile.splice(0), ["Bob Bob", "Bob Bob"]);

  ada.answer = answerAfter(tool);
  assert.match(await ada.text(tool), /Ada/);
  assert.equal(meanwhile.length, 1);
  assert.match(meanwhile[0], /cannot tell which caller/);
  assert.match(await bob.text(tool), /Bob/);
});
