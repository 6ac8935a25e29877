// @ts-check
// How much misbehaving clients slow a well-behaved one.

import assert from "node:assert/strict";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { workload } from "../contenders/ours.mjs";
import { workFolder } from "../support/files.mjs";
import { CALLS, lists, message } from "../support/mcp.mjs";
import { run, withServer } from "../support/process.mjs";
import { inTurn } from "../support/results.mjs";

const MISBEHAVE = fileURLToPath(new URL("../support/misbehave.mjs", import.meta.url));
const PAUSE_MS = 2;

/**
 * The 99th percentile of the times that calls take, in ms, until `other` has ended.
 * @param {number} port
 * @param {Promise<unknown>} other
 */
async function slowCall(port, other) {
  const agent = new http.Agent({ keepAlive: true });
  const options = { host: "127.0.0.1", port, path: "/mcp", method: "POST", agent };
  const body = message("tools/call", { name: "echo", arguments: { word: "hello" } });
  /** @returns {Promise<any>} */
  const call = () =>
    new Promise((resolve, reject) => {
      const request = http.request({ ...options, headers: CALLS[2025].headers });
      request.on("response", (response) => resolve(json(response)));
      request.on("error", reject).end(body);
    });
  let running = true;
  const ended = other.finally(() => {
    running = false;
  });
  /** @type {number[]} */
  const times = [];
  while (running) {
    const began = performance.now();
    const { result } = await call();
    times.push(performance.now() - began);
    assert.deepEqual(result.structuredContent, { result: { word: "hello" } });
    await delay(PAUSE_MS);
  }
  agent.destroy();
  await ended;
  return times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
}

/** @type {import("../support/results.mjs").Row} */
export async function misbehaving() {
  const serve = await workload();
  /** @param {(url: string) => Promise<unknown>} other */
  const beside = (other) => () =>
    withServer(serve, async (server) => {
      await lists(server);
      await slowCall(server.port, delay(1000));
      return slowCall(server.port, other(`http://127.0.0.1:${server.port}/mcp`));
    });
  // The misbehaving clients stand for other machines, so they yield the processor to the other two.
  const argv = ["nice", "-n", "19", process.execPath, MISBEHAVE];
  return async () => [
    {
      work: "A call's 99th percentile beside misbehaving clients",
      unit: "ms",
      samples: await inTurn(3, {
        chapplin: beside((url) => run({ argv: [...argv, url], cwd: workFolder })),
        alone: beside(() => delay(10_000)),
      }),
      targets: [{ peer: "alone", atMost: 5 }],
    },
  ];
}
