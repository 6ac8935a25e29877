// Long calls in the official clients, which lack the tasks extension and check every result's schema.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { ERAS } from "../../support/eras.mjs";
import { waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { newJournal } from "./support.mjs";

const binary = await buildBinary("jobs");
const answer = () => ({ action: "accept", content: { name: "Ada" } });

for (const era of ERAS) {
  async function setUp(t, seconds, options = { answer }) {
    const journal = newJournal();
    const server = await startServer(t, binary, ["--inline-seconds", seconds], journal);
    const client = await era.connect(t, server.url, options);
    // A client checks results only against the schemas that it has listed.
    const { tools } = await client.listTools();
    const call = (name, args, options) =>
      client.callTool(
        { name, arguments: args },
        ...(era.name === "2025" ? [undefined] : []),
        options,
      );
    const finish = (taskId) =>
      waitFor("the result", async () => {
        const result = await call("wait_for_task", { taskId });
        return !result._meta?.["chapplin/task"] && result;
      });
    return { journal, tools, call, finish };
  }

  describe(`a ${era.name} client`, () => {
    test("gets a result that comes in time, with its progress and questions", async (t) => {
      const { call } = await setUp(t, "600");
      const seen = [];
      const onprogress = ({ message }) => seen.push(message);
      const result = await call("once", { label: "a", ask: "before", millis: 100 }, { onprogress });
      assert.deepEqual(result.structuredContent, {
        label: "a",
        name: "Ada",
        caller: null,
        rerun: false,
      });
      assert.equal(result._meta?.["chapplin/task"], undefined);
      assert.ok(seen.includes("half way"));
    });

    test("is told to wait, then gets progress, a question and the result", async (t) => {
      const { journal, tools, call, finish } = await setUp(t, "0.3");
      assert.ok(tools.find(({ name }) => name === "once").outputSchema.properties.label);
      const first = await call("once", { label: "a", gate: "go", ask: "after" });
      const { taskId } = first._meta["chapplin/task"];
      assert.ok(!first.isError);
      for (const shown of [first.content[0].text, JSON.stringify(first.structuredContent)]) {
        assert.ok(shown.includes(taskId) && shown.includes("wait_for_task"), shown);
      }

      const seen = [];
      const onprogress = ({ message }) => seen.push(message);
      await waitFor("progress", async () => {
        const again = await call("wait_for_task", { taskId }, { onprogress });
        assert.equal(again._meta["chapplin/task"].taskId, taskId);
        return seen.includes("half way");
      });

      journal.open("go");
      const result = await finish(taskId);
      assert.equal(result.structuredContent.name, "Ada");
      assert.deepEqual(await finish(taskId), result);
      assert.deepEqual(journal.events("a"), ["start", "stop"]);
    });

    test("stops a task with `cancel_task`", async (t) => {
      const { journal, call, finish } = await setUp(t, "0.1");
      const { taskId } = (await call("once", { label: "a", gate: "go" }))._meta["chapplin/task"];
      assert.match((await call("cancel_task", { taskId })).content[0].text, /is cancelled/);
      await waitFor("the handler to stop", () => journal.events("a").includes("stop"));
      const result = await finish(taskId);
      assert.ok(result.isError);
      assert.match(result.content[0].text, /was cancelled/);
    });

    test("stops the work by cancelling a call that has no id yet", async (t) => {
      const { journal, call } = await setUp(t, "600");
      const stop = new AbortController();
      const options = { signal: stop.signal, onprogress: () => stop.abort() };
      await assert.rejects(call("once", { label: "a", gate: "go" }, options));
      await waitFor("the handler to stop", () => journal.events("a").includes("stop"));
    });
  });
}
