// @ts-check
// Load from wrk, with every reply checked.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { workFolder } from "./files.mjs";
import { CALLS, message, SUM } from "./mcp.mjs";
import { run } from "./process.mjs";

const script = fileURLToPath(new URL("load.lua", import.meta.url));

/**
 * `busy` is the share of one core that wrk itself used.
 * @param {{ port: number }} server
 * @param {number} seconds
 * @param {import("./mcp.mjs").Call} call
 * @returns {Promise<{ calls: number, rate: number, busy: number }>}
 */
export async function load({ port }, seconds, call = CALLS[2025]) {
  const headers = Object.entries(call.headers).flatMap((header) => ["-H", header.join(": ")]);
  const wrk = ["wrk", "-t1", "-c32", `-d${seconds}s`, "-s", script, ...headers];
  const expected = `"structuredContent":{"sum":${SUM},"unit":"kg"}`;
  const argv = [
    ...wrk,
    `http://127.0.0.1:${port}/mcp`,
    "--",
    message("tools/call", call.params),
    expected,
  ];
  const { output } = await run({ argv, cwd: workFolder });
  const seen = JSON.parse(output.slice(output.lastIndexOf("{")));
  assert.ok(seen.right > 0 && seen.wrong === 0, `wrong replies under load:\n${output}`);
  return { calls: seen.right, rate: seen.right / seen.seconds, busy: seen.cpu / seen.seconds };
}
