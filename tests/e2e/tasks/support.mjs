// The server `jobs`, its journal, and a client of the tasks extension.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { waitFor } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";
import { request, send } from "../runtime/wire.mjs";

const REVISION = "2026-07-28";
const ENDS = ["completed", "failed", "cancelled"];

export function newJournal() {
  const folder = scratchFolder();
  const lines = (label) => {
    const file = path.join(folder, label);
    const text = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
    return text
      .split("\n")
      .slice(0, -1)
      .map((line) => line.split(" "));
  };
  return {
    env: { JOURNAL: folder },
    /** What happened to a job, in order: `start`, `stop`, or `overlap` for a start beside another. */
    events: (label) => lines(label).map(([event]) => event),
    /** The process id and the idempotency key of each run. */
    runs: (label) =>
      lines(label)
        .filter(([event]) => event !== "stop")
        .map(([, pid, key]) => ({ pid: Number(pid), key })),
    open: (gate) => fs.writeFileSync(path.join(folder, gate), ""),
  };
}

/** `server` is anything with a `url`, which is read for each request. */
export function taskClient(server, headers = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientInfo": { name: "tasks", version: "1.0.0" },
    "io.modelcontextprotocol/clientCapabilities": {
      elicitation: { form: {} },
      extensions: { "io.modelcontextprotocol/tasks": {} },
    },
  };
  const client = {
    /** Gives the JSON-RPC message. */
    async send(method, params) {
      const routing = {
        "mcp-protocol-version": REVISION,
        "mcp-method": method,
        "mcp-name": params.name ?? params.taskId,
      };
      const body = request(method, { ...params, _meta });
      return (await send(server.url, { headers: { ...routing, ...headers }, body })).message();
    },
    async result(method, params) {
      const { result, error } = await client.send(method, params);
      assert.equal(error, undefined);
      return result;
    },
    call: (name, args) => client.result("tools/call", { name, arguments: args }),
    async start(name, args) {
      const result = await client.call(name, args);
      assert.equal(result.resultType, "task", JSON.stringify(result));
      return result.taskId;
    },
    get: (taskId) => client.result("tasks/get", { taskId }),
    cancel: (taskId) => client.result("tasks/cancel", { taskId }),
    answer(taskId, key, content) {
      const inputResponses = { [key]: { action: "accept", content } };
      return client.result("tasks/update", { taskId, inputResponses });
    },
    until(taskId, condition) {
      let task;
      const check = async () => {
        task = await client.get(taskId);
        return condition(task) && task;
      };
      return waitFor(() => `${condition} of ${JSON.stringify(task)}`, check);
    },
    ended: (taskId) => client.until(taskId, ({ status }) => ENDS.includes(status)),
  };
  return client;
}
