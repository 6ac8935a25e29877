// What the tests of examples/ai-image share: the server, a chat bot's habits, and loopback stubs.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { PNG } from "pngjs";
import { connectStdio } from "../../support/client.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";

export const binary = await buildExample("ai-image");

/** Long enough for a busy machine. */
const PATIENT = { timeout: 120_000 };

const scratch = scratchFolder();

export function newFolder() {
  return fs.mkdtempSync(path.join(scratch, "store-"));
}

/** A client of a new server, with an empty store unless `env` names one. */
export async function connect(t, env = {}) {
  const client = await connectStdio(t, binary, {
    env: { AI_IMAGE_STORE: newFolder(), ...env },
  });
  // From here on, the client checks each result against its tool's output schema.
  await client.listTools();
  return client;
}

export function call(client, name, input, options) {
  return client.callTool({ name, arguments: input }, undefined, { ...PATIENT, ...options });
}

/** Generates a small image. */
export function generate(client, input, options) {
  const small = { prompt: "a fox", width: 96, height: 64 };
  return call(client, "generate_image", { ...small, ...input }, options);
}

export function textOf(result) {
  return result.content.flatMap((block) => block.text ?? []).join("\n");
}

/** The URI, found as a bot finds it. */
export function uriIn(result) {
  assert.ok(!result.isError, textOf(result));
  return textOf(result).match(/resource:\/\/\S+/)[0];
}

export async function readBytes(client, uri) {
  const { contents } = await client.readResource({ uri }, PATIENT);
  return Buffer.from(contents[0].blob, "base64");
}

/** The width and the height, once all of the PNG has been decoded. */
export function sizeOf(bytes) {
  const { width, height } = PNG.sync.read(bytes);
  return [width, height];
}

/** The URIs of the images in `resources/list`. */
export async function listed(client) {
  const { resources } = await client.listResources();
  return resources.map(({ uri }) => uri).filter((uri) => uri.startsWith("resource:"));
}

/**
 * A loopback HTTP server. `routes["POST /path"](request, response)` returns the JSON to answer with,
 * or nothing if it sees to `response` itself. Routes can be changed while it runs.
 */
export async function startStub(t, routes = {}) {
  const requests = [];
  const server = http.createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const { method, url, headers } = incoming;
    const json = headers["content-type"] === "application/json" ? JSON.parse(bytes) : undefined;
    const request = { route: `${method} ${url.split("?")[0]}`, headers, bytes, json, response };
    requests.push(request);
    if (!routes[request.route]) return response.writeHead(404).end();
    const answer = routes[request.route](request, response);
    if (answer !== undefined) response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    routes,
    received: (route) => requests.filter((request) => request.route === route),
  };
}
