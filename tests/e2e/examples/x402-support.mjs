// The two servers of examples/x402-weather, and servers that a test scripts.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { connectHttp } from "../../support/client.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";

export const mcpBinary = await buildExample("x402-weather");
export const apiBinary = await buildExample("x402-weather", "weather-api");

const ledgers = scratchFolder();

export const decode = (header) => JSON.parse(Buffer.from(header, "base64"));

/** Our seller. */
export function startApi(t, address, facilitator, env) {
  return startServer(t, apiBinary, [], {
    env: { SERVER_WALLET_ADDRESS: address, FACILITATOR_URL: facilitator, ...env },
  });
}

/** Our buyer, with the official MCP client. Each call checks that the key has not leaked. */
export async function startBuyer(t, key, api, env) {
  const ledger = env?.X402_LEDGER ?? path.join(fs.mkdtempSync(`${ledgers}/`), "ledger.jsonl");
  const server = await startServer(t, mcpBinary, ["--log", "trace"], {
    env: { CLIENT_PRIVATE_KEY: key, X402_SERVER_URL: api, X402_LEDGER: ledger, ...env },
  });
  const client = await connectHttp(t, server.url);
  async function ask(city) {
    const result = await client.callTool({ name: "get_weather", arguments: { city } });
    const seen = `${JSON.stringify(result)}${server.stdout}${server.stderr}`.toLowerCase();
    assert.ok(!seen.includes(key.slice(2)), "the key is in a result or in the log");
    return { ...result, text: result.content[0].text };
  }
  async function failure(city) {
    const { isError, text } = await ask(city);
    assert.equal(isError, true, text);
    return text;
  }
  /** The last line of each payment. */
  function payments() {
    const lines = fs.readFileSync(ledger, "utf8").split("\n").slice(0, -1).map(JSON.parse);
    return [...new Map(lines.map((line) => [line.nonce, line])).values()];
  }
  return { server, client, ask, failure, ledger, payments };
}

/** Serves `handler` on loopback for the length of a test. `paths` lists what was asked for. */
export async function serve(t, handler) {
  const paths = [];
  const server = http.createServer((request, response) => {
    paths.push(request.url);
    handler(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  t.after(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, paths, stop };
}
