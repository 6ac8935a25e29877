// @ts-check
// The requests that every contender gets, and the checks on its answers.

import assert from "node:assert/strict";
import http from "node:http";
import { setTimeout as delay } from "node:timers/promises";

/** @typedef {import("./process.mjs").Server} Server */

/** The newest protocol version that all the contenders speak. */
const HEADERS = {
  accept: "application/json, text/event-stream",
  "content-type": "application/json",
  "mcp-protocol-version": "2025-11-25",
};
const CALL = { name: "add_0", arguments: { a: 40, b: 2, unit: "kg" } };
export const SUM = 42;

/** @typedef {{ headers: Record<string, string>, params: object }} Call */

/** The same call in each era. @satisfies {Record<string, Call>} */
export const CALLS = {
  2025: { headers: HEADERS, params: CALL },
  2026: {
    headers: {
      ...HEADERS,
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": CALL.name,
    },
    params: {
      ...CALL,
      _meta: {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { name: "bench", version: "1.0.0" },
        "io.modelcontextprotocol/clientCapabilities": {},
      },
    },
  },
};

const PATIENCE = 600_000;

/** @param {string} method @param {object} params */
export const message = (method, params) =>
  JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });

/**
 * @param {Server} server
 * @param {string} body
 * @returns {Promise<string>}
 */
function post({ port, key }, body) {
  const headers = key ? { ...HEADERS, authorization: `Bearer ${key}` } : HEADERS;
  const target = { host: "127.0.0.1", port, path: "/mcp", method: "POST", agent: false };
  return new Promise((resolve, reject) => {
    const options = { ...target, headers, signal: AbortSignal.timeout(PATIENCE) };
    const request = http.request(options, (response) => {
      response.toArray().then((parts) => resolve(Buffer.concat(parts).toString()), reject);
    });
    request.on("error", reject).end(body);
  });
}

/**
 * Asks until `ready` accepts the reply, which may be JSON or an event stream.
 * @param {Server} server
 * @param {string} body
 * @param {(reply: any) => boolean} ready
 */
async function ask(server, body, ready) {
  const began = performance.now();
  let last = "";
  while (performance.now() - began < PATIENCE && server.child.exitCode === null) {
    last = await post(server, body).catch(String);
    const json = last.match(/^(?:data: )?(\{.*)$/m)?.[1];
    const reply = json && JSON.parse(json);
    if (reply && ready(reply)) return reply;
    // A pause of 2 % of the wait so far keeps the asking from slowing what it waits for.
    await delay((performance.now() - began) / 50);
  }
  throw new Error(`no right answer to ${body}; the last was: ${last}`);
}

/** Waits for the answer of a handler that adds `extra`. @param {Server} server */
export async function answers(server, extra = 0) {
  const right = { sum: SUM + extra, unit: "kg" };
  const { result } = await ask(
    server,
    message("tools/call", CALL),
    (reply) => reply.result?.structuredContent?.sum === right.sum,
  );
  assert.deepEqual(result.structuredContent, right);
  assert.deepEqual(JSON.parse(result.content[0].text), right);
}

/** Waits for the list of tools. @param {Server} server @param {number} [count] */
export async function lists(server, count) {
  const { result } = await ask(server, message("tools/list", {}), (reply) => reply.result);
  assert.ok(result.tools.length > 0);
  if (count) assert.equal(result.tools.length, count);
}

/** @param {Server} server */
export async function refusesBadInput(server) {
  const call = { ...CALL, arguments: { ...CALL.arguments, a: -1 } };
  const reply = await ask(server, message("tools/call", call), () => true);
  assert.ok(reply.error ?? reply.result.isError, "a negative number was accepted");
}
