// Tasks in a durable store, when their process dies or the store does.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, describe, test } from "node:test";
import { startPostgres } from "../../support/postgres.mjs";
import { attempt, waitFor } from "../../support/process.mjs";
import { buildBinary, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { call } from "../runtime/wire.mjs";
import { newJournal, taskClient } from "./support.mjs";

const binary = await buildBinary("jobs");
const postgres = await startPostgres();
after(() => postgres.stop());

const sqlite = () => `sqlite:${path.join(scratchFolder(), "jobs.db")}`;
const stores = { SQLite: sqlite, PostgreSQL: () => postgres.createDatabase() };
const launch = (t, store, journal, env) =>
  startServer(t, binary, ["--store", store], { env: { ...journal.env, ...env } });

// Most of the time goes in waiting for leases to run out.
describe("recovery", { concurrency: true }, () => {
  for (const [name, newStore] of Object.entries(stores)) {
    test(`${name}: after a crash, only an idempotent task runs again`, async (t) => {
      const [store, journal, current] = [await newStore(), newJournal(), {}];
      const restart = async () => {
        await current.stop?.("SIGKILL");
        Object.assign(current, await launch(t, store, journal, { AUTHENTICATE: "1" }));
      };
      await restart();
      const client = taskClient(current, { authorization: "Bearer ada-secret" });
      const done = await client.ended(await client.start("once", { label: "done" }));
      const once = await client.start("once", { label: "once", gate: "go" });
      const again = await client.start("again", { label: "again", gate: "go", ask: "before" });
      await client.until(again, ({ status }) => status === "input_required");
      await client.answer(again, "name", { name: "Ada" });
      await client.until(again, ({ statusMessage }) => statusMessage === "half way");
      await waitFor("the other handler", () => journal.runs("once").length);

      await restart();
      journal.open("go");
      assert.deepEqual(await client.get(done.taskId), done);
      const failed = await client.ended(once);
      assert.equal(failed.status, "failed");
      assert.match(failed.error.message, /outcome is unknown/);
      assert.deepEqual(journal.events("once"), ["start"]);

      // The second run has the first one's answer, caller and key, and what middleware hands over.
      assert.deepEqual((await client.ended(again)).result.structuredContent, {
        label: "again",
        name: "Ada",
        caller: 'ada ["jobs"] Some(String("blue"))',
        rerun: true,
      });
      const [first, second] = journal.runs("again");
      assert.equal(first.key, second.key);
      const stranger = taskClient(current, { authorization: "Bearer bob-secret" });
      assert.equal((await stranger.send("tasks/get", { taskId: again })).error.code, -32602);
    });

    test(`${name}: any process can answer or cancel another's task`, async (t) => {
      const [store, journal] = [await newStore(), newJournal()];
      const here = taskClient(await launch(t, store, journal));
      const there = taskClient(await launch(t, store, journal));
      const asking = await here.start("once", { label: "asking", ask: "before" });
      await there.until(asking, ({ status }) => status === "input_required");
      await there.answer(asking, "name", { name: "Ada" });
      const result = await there.call("wait_for_task", { taskId: asking });
      assert.equal(result.structuredContent.name, "Ada");

      const stuck = await here.start("once", { label: "stuck", gate: "never" });
      await there.cancel(stuck);
      await waitFor("the handler to stop", () => journal.events("stuck").includes("stop"));
      assert.equal((await here.get(stuck)).status, "cancelled");
    });
  }

  test("a task that kills its process is started three times", async (t) => {
    const [store, journal] = [sqlite(), newJournal()];
    let server = await launch(t, store, journal);
    const id = await taskClient(server).start("crash", { label: "crash", gate: "go" });
    journal.open("go");
    for (let run = 1; run <= 3; run++) {
      assert.equal(await server.exit, 70);
      server = await launch(t, store, journal);
    }
    assert.match((await taskClient(server).ended(id)).error.message, /each of 3 times/);
    assert.equal(journal.runs("crash").length, 3);
  });

  test("a store that is down fails only what needs it, and is picked up again", async (t) => {
    const own = await startPostgres();
    t.after(() => own.stop());
    const [store, journal] = [await own.createDatabase(), newJournal()];
    const server = await launch(t, store, journal, { AUTHENTICATE: "1" });
    const client = taskClient(server, { authorization: "Bearer ada-secret" });
    const finishing = await client.start("once", { label: "finishing", gate: "down" });
    const again = await client.start("again", { label: "again", gate: "up" });
    const stored = await own.sql(store, "SELECT value FROM chapplin_records");
    assert.ok(stored.includes("blue") && !stored.includes("ada-secret"), stored);

    await own.stop();
    journal.open("down");
    const refused = await client.call("once", { label: "refused" });
    assert.equal(refused._meta["chapplin/error"].code, "store_unavailable");
    assert.deepEqual(journal.events("refused"), []);
    const { error } = await client.send("tasks/get", { taskId: again });
    assert.match(error.message, /store is unavailable/);
    assert.equal(error.code, -32603);
    for (const tool of ["ordinary", "limited"]) {
      assert.equal((await client.call(tool, { label: tool })).structuredContent.label, tool);
    }
    // Without its lease, a task that another replica might start must stop.
    await waitFor("the lease to run out", () => journal.events("again").includes("stop"));

    await own.start();
    journal.open("up");
    await waitFor(
      "the store",
      async () => (await client.send("tasks/get", { taskId: again })).result,
    );
    assert.equal((await client.ended(finishing)).status, "completed");
    assert.equal((await client.ended(again)).result.structuredContent.rerun, true);
    assert.deepEqual(journal.events("again"), ["start", "stop", "start", "stop"]);
  });

  test("a shutdown hands a waiting call its id, and waits for the result", async (t) => {
    const [store, journal] = [sqlite(), newJournal()];
    const server = await launch(t, store, journal);
    const waiting = call(server.url, "once", { label: "a", gate: "go" });
    await waitFor("the handler", () => journal.runs("a").length);
    const exit = server.stop("SIGTERM");
    const { taskId } = (await waiting)._meta["chapplin/task"];
    journal.open("go");
    assert.equal(await exit, 0);
    assert.equal(
      (await taskClient(await launch(t, store, journal)).get(taskId)).status,
      "completed",
    );
  });

  test("a store from a newer release stops the server, and is left as it was", async (t) => {
    const [store, journal] = [await postgres.createDatabase(), newJournal()];
    await (await launch(t, store, journal)).stop();
    await postgres.sql(store, "UPDATE chapplin_format SET version = 99");
    const { code, stderr } = await attempt(binary, ["--port", "0", "--store", store]);
    assert.equal(code, 1);
    assert.match(stderr, /format 99, from a newer release/);
    assert.equal(await postgres.sql(store, "SELECT version FROM chapplin_format"), "99");
  });

  test("a store that cannot be used stops the server, without showing its password", async () => {
    const notes = path.join(scratchFolder(), "notes.txt");
    const text = "These are not tasks.\n".repeat(100);
    fs.writeFileSync(notes, text);
    for (const [store, problem] of [
      ["redis://:hunter2@127.0.0.1", /must be `sqlite:PATH` or `postgres:/],
      [`sqlite:${notes}`, /cannot open the store .*notes\.txt/],
    ]) {
      const { code, stderr } = await attempt(binary, ["--port", "0", "--store", store]);
      assert.equal(code, 1);
      assert.match(stderr, problem);
      assert.doesNotMatch(stderr, /hunter2/);
    }
    assert.equal(fs.readFileSync(notes, "utf8"), text);
  });
});
