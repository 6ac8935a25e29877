// Three replicas that share a PostgreSQL, behind nginx in round robin.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ERA_2025, ERA_2026 } from "../../support/eras.mjs";
import { startPostgres } from "../../support/postgres.mjs";
import { waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { call, initialize, request, send } from "../runtime/wire.mjs";
import { newJournal, taskClient } from "../tasks/support.mjs";
import { startCluster } from "./cluster.mjs";

const binary = await buildBinary("jobs");
const BOARD = { uri: "jobs://board" };

async function setUp(t) {
  const [postgres, journal] = [await startPostgres(), newJournal()];
  t.after(() => postgres.stop());
  const store = await postgres.createDatabase();
  const env = { ...journal.env, CHAPPLIN_STORE: store, CHAPPLIN_NO_CALL_LOG: "1" };
  const cluster = await startCluster(t, binary, { env });
  const count = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'";
  const listening = () =>
    waitFor("the replicas to listen", async () => (await postgres.sql(store, count)) === "3");
  await listening();
  return { postgres, store, journal, cluster, listening };
}

test("300 tasks end while each replica is killed and PostgreSQL restarts", async (t) => {
  const { postgres, journal, cluster } = await setUp(t);
  const client = taskClient(cluster);
  const crash = (index) => () => cluster.crash(index);
  const restart = () => postgres.stop().then(postgres.start);
  const jobs = [];
  for (const [wave, fault] of [crash(0), crash(1), restart, crash(2), () => {}].entries()) {
    const starting = Array.from({ length: 60 }, async (_, index) => {
      const tool = index % 2 ? "once" : "again";
      // A third end at once, a third around the fault, and a third only after it.
      const pace = [{}, { millis: index * 5 }, { gate: `wave-${wave}` }][Math.floor(index / 2) % 3];
      // While connections to the store are being replaced, a call may be refused, and gets no id.
      let tries = 0;
      await waitFor("a task", async () => {
        const label = `${wave}-${index}-${tries++}`;
        const { taskId } = await client.call(tool, { label, ...pace });
        return taskId && jobs.push({ tool, label, taskId });
      });
    });
    await Promise.all(starting);
    await fault();
    journal.open(`wave-${wave}`);
  }

  const counts = { completed: 0, failed: 0, rerun: 0 };
  for (const { tool, label, taskId } of jobs) {
    const task = await waitFor(`the task ${label}`, async () => {
      const { result, error } = await client.send("tasks/get", { taskId });
      if (error) assert.match(error.message, /store is unavailable/);
      return result?.status !== "working" && result;
    });
    counts[task.status]++;
    assert.ok(!journal.events(label).includes("overlap"), `${label} ran twice at once`);
    if (tool === "once") assert.ok(journal.runs(label).length <= 1, `${label} ran twice`);
    if (task.status === "completed") {
      assert.equal(task.result.structuredContent.label, label);
      counts.rerun += task.result.structuredContent.rerun;
    } else {
      assert.match(task.error.message, /outcome is unknown/);
      if (tool === "again") assert.match(task.error.message, /each of 3 times/);
    }
  }
  assert.equal(counts.completed + counts.failed, 300);
  assert.ok(counts.failed > 0 && counts.rerun > 0, "the kills must have hit running tasks");
  t.diagnostic(JSON.stringify(counts));
});

test("nothing needs a client to stay with one replica", async (t) => {
  const { postgres, store, journal, cluster, listening } = await setUp(t);
  const url = (index) => cluster.replicas[index].url;
  const opened = await send(url(0), { body: initialize() });
  const headers = {
    "mcp-session-id": opened.headers["mcp-session-id"],
    "mcp-protocol-version": "2025-11-25",
  };
  const post = async (index, body) => {
    const reply = await send(url(index), { headers, body });
    await reply.ended;
    return reply;
  };
  const touch = () => request("tools/call", { name: "touch" });
  const logs = (index) =>
    waitFor("the log message", async () => /touched/.test((await post(index, touch())).body));
  const heard = (stream, pattern) =>
    waitFor(`${pattern} on the stream`, async () => {
      await post(2, touch());
      return pattern.test(stream.body);
    });

  await t.test("a rate limit counts over all", async () => {
    const codes = [];
    for (const index of [0, 1, 2, 0, 1, 2]) {
      const result = await call(url(index), "limited", { label: "limited" });
      codes.push(result._meta?.["chapplin/error"].code ?? "ok");
    }
    assert.deepEqual(codes, ["ok", "ok", "ok", "ok", "rate_limited", "rate_limited"]);
  });

  await t.test("a 2025 client's answers reach the call", async (t) => {
    const answer = () => ({ action: "accept", content: { name: "Ada".repeat(5000) } });
    const client = await ERA_2025.connect(t, cluster.url, { answer });
    for (const label of ["a", "b", "c"]) {
      const result = await client.callTool({
        name: "ordinary",
        arguments: { label, ask: "before" },
      });
      assert.equal(result.structuredContent.name.length, 15_000);
    }
  });

  await t.test("its cancellation does", async () => {
    const body = request("tools/call", { name: "ordinary", arguments: { label: "d", gate: "no" } });
    const running = post(0, body);
    await waitFor("the handler", () => journal.runs("d").length);
    const params = { requestId: body.id };
    await post(1, { jsonrpc: "2.0", method: "notifications/cancelled", params });
    await running;
    await waitFor("the handler to stop", () => journal.events("d").includes("stop"));
  });

  await t.test("its log level holds everywhere", async () => {
    assert.doesNotMatch((await post(2, touch())).body, /touched/);
    await post(0, request("logging/setLevel", { level: "debug" }));
    await logs(2);
  });

  await t.test("a 2026 client hears of a change on another replica", async (t) => {
    const client = await ERA_2026.connect(t, url(0));
    const notices = [];
    client.fallbackNotificationHandler = async ({ params }) => notices.push(params.uri);
    await client.listen({ resourceSubscriptions: [BOARD.uri] });
    await post(2, touch());
    await waitFor("the notification", () => notices.includes(BOARD.uri));
  });

  let stream;
  await t.test("a 2025 client's subscriptions reach its stream", async () => {
    stream = await send(url(0), { method: "GET", headers });
    await heard(stream, /resources\/list_changed/);
    assert.doesNotMatch(stream.body, /resources\/updated/);
    await post(1, request("resources/subscribe", BOARD));
    await heard(stream, /resources\/updated/);

    await post(2, request("resources/unsubscribe", BOARD));
    await waitFor("the updates to stop", async () => {
      // `touch` announces the update before the list.
      stream.body = "";
      await heard(stream, /resources\/list_changed/);
      return !/resources\/updated/.test(stream.body);
    });
    await post(1, request("resources/subscribe", BOARD));
  });

  await t.test("its limit on subscriptions counts over all", async () => {
    const other = { ...headers, "mcp-session-id": "another" };
    const subscribe = async (index) => {
      const body = request("resources/subscribe", { uri: `jobs://${index}` });
      return (await send(url(index % 3), { headers: other, body })).message();
    };
    const errors = [];
    for (let index = 0; index < 258; index += 3) {
      const replies = await Promise.all([0, 1, 2].map((step) => subscribe(index + step)));
      errors.push(...replies.flatMap(({ error }) => error?.message ?? []));
    }
    assert.deepEqual(errors, Array(2).fill("a client may subscribe to at most 256 resources"));
  });

  await t.test("a replica that starts later has its settings", async () => {
    await cluster.crash(1);
    await listening();
    await logs(1);
    const before = stream;
    stream = await send(url(1), { method: "GET", headers });
    // A notification must come once, so the new stream ends the old one.
    await before.ended;
    await heard(stream, /resources\/updated/);
  });

  await t.test("an outage refuses what must cross, and is announced when it ends", async () => {
    await postgres.stop();
    const answer = await post(0, { jsonrpc: "2.0", id: "elsewhere", result: {} });
    const subscription = await post(0, request("resources/subscribe", { uri: "jobs://other" }));
    assert.equal(answer.status, 503);
    for (const { body } of [answer, subscription]) assert.match(body, /store is unavailable/);
    const level = await post(0, request("logging/setLevel", { level: "debug" }));
    assert.deepEqual((await level.message()).result, {});
    await logs(0);

    stream.body = "";
    await postgres.start();
    await waitFor("the notifications", () => /tools\/list_changed/.test(stream.body));
    await listening();
  });

  await t.test("DELETE ends its calls and its stream, and leaves nothing stored", async () => {
    const args = { label: "e", gate: "no" };
    const running = post(2, request("tools/call", { name: "ordinary", arguments: args }));
    await waitFor("the handler", () => journal.runs("e").length);
    const count = "SELECT count(*) FROM chapplin_records WHERE key LIKE 'session/%'";
    const stored = Number(await postgres.sql(store, count));
    assert.equal((await send(url(0), { method: "DELETE", headers })).status, 204);
    await Promise.all([stream.ended, running]);
    await waitFor("the handler to stop", () => journal.events("e").includes("stop"));
    assert.equal((await post(1, touch())).status, 404);
    assert.equal(Number(await postgres.sql(store, count)), stored - 2);
  });
});
