// Replicas of `examples/everything` that share only a secret, behind nginx in round robin.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { ERA_2025, ERA_2026, ERAS } from "../../support/eras.mjs";
import { waitFor } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { startCluster } from "./cluster.mjs";

const binary = await buildExample("everything");
const ROUNDS = "test_input_required_result_multi_round";
const text = async (client, name, args, ...rest) =>
  (await client.callTool({ name, arguments: args }, ...rest)).content[0].text;

function answer({ requestedSchema }) {
  const content = "color" in requestedSchema.properties ? { color: "teal" } : { name: "Ada" };
  return { action: "accept", content };
}

test("no call of either era is lost while the replicas restart one by one", async (t) => {
  const cluster = await startCluster(t, binary);
  const kinds = [
    async (client, n) =>
      assert.equal(JSON.parse(await text(client, "sum", { numbers: [n, 1] })).total, n + 1),
    async (client) => assert.equal(await text(client, "hold", { millis: 50 }), "Held"),
  ];
  const asking = async (client) => assert.equal(await text(client, ROUNDS), "Ada likes teal");
  const work = [...ERAS.flatMap((era) => kinds.map((kind) => [era, kind])), [ERA_2026, asking]];

  let running = true;
  const [done, lost] = [work.map(() => 0), []];
  const clients = await Promise.all(work.map(([era]) => era.connect(t, cluster.url, { answer })));
  const workers = work.map(async ([, call], index) => {
    while (running) await call(clients[index], done[index]++).catch((error) => lost.push(error));
  });
  const progress = () => {
    const before = [...done];
    return waitFor("calls of every kind", () => done.every((n, index) => n > before[index] + 3));
  };
  try {
    for (const index of [0, 1, 2, 0, 1, 2]) {
      await progress();
      await cluster.restart(index, progress);
    }
    await progress();
  } finally {
    running = false;
    await Promise.all(workers);
  }

  assert.deepEqual(lost, []);
  const requests = cluster.requests();
  assert.deepEqual(
    requests.filter(({ status }) => status >= 500),
    [],
  );
  const detours = requests.filter(({ tries }) => tries > 1);
  assert.deepEqual(new Set(detours.map(({ replica }) => replica)), new Set([0, 1, 2]));
  t.diagnostic(
    `${requests.length} requests, of which ${detours.length} met a replica that was down`,
  );
});

test("a 2026 question crosses all three replicas, and outlives them", async (t) => {
  const cluster = await startCluster(t, binary);
  async function answerAfterRestarts(question) {
    for (const index of [0, 1, 2]) await cluster.restart(index);
    return answer(question);
  }
  const client = await ERA_2026.connect(t, cluster.url, { answer: answerAfterRestarts });
  assert.equal(await text(client, ROUNDS), "Ada likes teal");
  const rounds = () => cluster.requests().filter(({ name }) => name === ROUNDS);
  await waitFor("nginx's log", () => rounds().length === 3);
  assert.deepEqual(
    rounds()
      .map(({ replica }) => replica)
      .sort(),
    [0, 1, 2],
  );
});

test("replicas with secrets of their own refuse each other's questions", async (t) => {
  const cluster = await startCluster(t, binary, { secret: () => "" });
  const client = await ERA_2026.connect(t, cluster.url, { answer });
  await assert.rejects(text(client, ROUNDS), /belongs to another request or server/);
});

test("a 2025 question is answered once sessions stick, and 2026 clients still go round", async (t) => {
  const cluster = await startCluster(t, binary, { sticky: true });
  for (const era of [ERA_2025, ERA_2025, ERA_2026]) {
    const client = await era.connect(t, cluster.url, { answer });
    assert.equal(await text(client, ROUNDS), "Ada likes teal");
  }
  const rounds = () => cluster.requests().filter(({ name }) => name === ROUNDS);
  await waitFor("nginx's log", () => rounds().length === 3);
  assert.equal(new Set(rounds().map(({ replica }) => replica)).size, 3);
});

test("progress passes through nginx while the call runs", async (t) => {
  const cluster = await startCluster(t, binary);
  const client = await ERA_2026.connect(t, cluster.url);
  const stop = new AbortController();
  const options = { signal: stop.signal, onprogress: ({ message }) => stop.abort(message) };
  await assert.rejects(text(client, "hold", { millis: 3_600_000 }, options), /holding/);
});

test("requests that the system has queued when the signal comes are answered", async (t) => {
  const server = await startServer(t, binary);
  const params = { name: "sum", arguments: { numbers: [1, 2] } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };

  server.child.kill("SIGSTOP");
  const send = () => http.request(server.url, { method: "POST", headers, agent: false }).end(body);
  const requests = Array.from({ length: 64 }, send);
  const responses = requests.map(async (request) => json((await once(request, "response"))[0]));
  await Promise.all(requests.map((request) => once(request, "finish")));
  server.child.kill("SIGTERM");
  server.child.kill("SIGCONT");

  for (const { result } of await Promise.all(responses)) {
    assert.equal(result.structuredContent.total, 3);
  }
  assert.equal(await server.exit, 0);
});
