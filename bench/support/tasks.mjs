// @ts-check
// Load on the tasks extension: clients that start tasks, poll them, and check every result.

import assert from "node:assert/strict";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { waitFor } from "../../tests/support/process.mjs";
import { range } from "./files.mjs";
import { CALLS, message, SUM } from "./mcp.mjs";

const CLIENTS = 32;
/** Each client starts this many before it polls, so that few polls come too early. */
const BATCH = 8;
const PAUSE = 20;

const _meta = {
  ...CALLS[2026].params._meta,
  "io.modelcontextprotocol/clientCapabilities": {
    extensions: { "io.modelcontextprotocol/tasks": {} },
  },
};

/**
 * Tasks finished a second. Requests go round the ports, as through a load balancer.
 * @param {number[]} ports
 * @param {{ seconds: number, millis?: number }} work `millis` is how long the handler sleeps.
 */
export async function taskRate(ports, { seconds, millis = 0 }) {
  const agent = new http.Agent({ keepAlive: true });
  let turn = 0;

  /** @param {string} method @param {string} name @param {object} params @returns {Promise<any>} */
  async function post(method, name, params) {
    const headers = { ...CALLS[2026].headers, "mcp-method": method, "mcp-name": name };
    const port = ports[turn++ % ports.length];
    const options = { host: "127.0.0.1", port, path: "/mcp", method: "POST", headers, agent };
    /** @type {any} */
    const reply = await new Promise((resolve, reject) => {
      const request = http.request(options, (response) => resolve(json(response)));
      request.on("error", reject).end(message(method, { ...params, _meta }));
    });
    assert.ok(reply.result, JSON.stringify(reply));
    return reply.result;
  }

  /** @returns {Promise<string>} */
  async function start() {
    const result = await post("tools/call", "add", {
      name: "add",
      arguments: { a: SUM - 2, b: 2, millis },
    });
    if (result.taskId) return result.taskId;
    assert.match(result.content[0].text, /--max-calls/);
    return delay(PAUSE).then(start);
  }

  /** @param {string} taskId @returns {Promise<void>} */
  async function collect(taskId) {
    const task = await post("tasks/get", taskId, { taskId });
    if (task.status === "working") return delay(PAUSE).then(() => collect(taskId));
    assert.deepEqual(task.result?.structuredContent, { result: SUM }, JSON.stringify(task));
  }

  /** @param {any} error */
  const notUpYet = (error) => assert.equal(error.code, "ECONNREFUSED", error);
  for (const _ of ports) await collect(await waitFor("the server", () => start().catch(notUpYet)));
  const began = performance.now();
  let finished = 0;
  const client = async () => {
    while (performance.now() - began < seconds * 1000) {
      const ids = [];
      for (const _ of range(BATCH)) ids.push(await start());
      await delay(millis);
      for (const id of ids) await collect(id);
      finished += BATCH;
    }
  };
  await Promise.all(range(CLIENTS).map(client)).finally(() => agent.destroy());
  return (finished * 1000) / (performance.now() - began);
}
