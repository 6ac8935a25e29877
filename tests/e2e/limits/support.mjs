// Raw clients of the `workload` server, over both transports and in both eras.

import fs from "node:fs";
import net from "node:net";
import { start, waitFor } from "../../support/process.mjs";
import { startServer } from "../../support/server.mjs";
import { initialize, request, send } from "../runtime/wire.mjs";

const META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
};

/** A request and its HTTP headers. The session id says that the client can show forms. */
export function inEra(era, method, params = {}, session = "session") {
  if (era === 2025) {
    const headers = { "mcp-protocol-version": "2025-11-25", "mcp-session-id": `${session}.1.` };
    return { headers, body: request(method, params) };
  }
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": method };
  if (params.name ?? params.uri) headers["mcp-name"] = params.name ?? params.uri;
  return { headers, body: request(method, { ...params, _meta: { ...META, ...params._meta } }) };
}

export function toolCall(era, name, args = {}, session = undefined) {
  const params = { name, arguments: args, _meta: { progressToken: 1 } };
  return inEra(era, "tools/call", params, session);
}

export async function answerTo(url, message) {
  return (await send(url, message)).message();
}

export function withMetrics(t, binary, args = [], options = {}) {
  return startServer(t, binary, ["--metrics-port", "0", ...args], options).then(addMetrics);
}

async function addMetrics(server) {
  [, server.metricsUrl] = await server.printed(/metrics are at (http:[^\s"]+)/);
  server.metrics = async () => (await fetch(server.metricsUrl)).text();
  server.inUse = async () => {
    const lines = (await server.metrics()).matchAll(/^mcp_budget_used\{of="(\w+)"\} (\d+)$/gm);
    const all = [...lines].map(([, name, used]) => [name, Number(used)]);
    if (all.length === 0) throw new Error("the metrics have no budget");
    return Object.fromEntries(all.filter(([, used]) => used > 0));
  };
  return server;
}

export async function startStdio(t, binary, era, { args = [], env } = {}) {
  const server = start(binary, ["--stdio", "--metrics-port", "0", ...args], { env });
  t.after(() => server.stop("SIGKILL"));
  server.child.stdin.on("error", () => {});
  server.write = (it) => server.child.stdin.write(`${it.jsonrpc ? JSON.stringify(it) : it}\n`);
  // The output can be far too large to keep as one string.
  server.messages = [];
  let partial = "";
  server.child.stdout.removeAllListeners("data").on("data", (text) => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    const shorten = (line) => JSON.parse(line.replace(/"x{1000}x*"/, '"x…"'));
    server.messages.push(...lines.map(shorten));
  });
  server.answer = (id) =>
    waitFor(`an answer to ${id}`, () => server.messages.find((it) => it.id === id && !it.method));
  server.ask = (message) => {
    server.write(message);
    return server.answer(message.id);
  };
  if (era === 2025) {
    const opening = initialize();
    opening.params.capabilities = { elicitation: {} };
    await server.ask(opening);
    server.write({ jsonrpc: "2.0", method: "notifications/initialized" });
  }
  return addMetrics(server);
}

/** The most memory that a process has had resident, in MB. */
export function peakMemory(server) {
  const status = fs.readFileSync(`/proc/${server.child.pid}/status`, "utf8");
  return Math.round(Number(status.match(/VmHWM:\s+(\d+)/)[1]) / 1024);
}

/** The text of a POST. A `length` above the body's leaves it half sent. */
export function postText({ headers = {}, body }, length = undefined) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const all = {
    host: "localhost",
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "content-length": length ?? Buffer.byteLength(text),
    ...headers,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return `POST /mcp HTTP/1.1\r\n${lines.join("")}\r\n${text}`;
}

/** Connects, writes `text`, and resolves once that is sent. The socket keeps the start of the reply. */
export function rawSocket(url, text, { localAddress, read = true } = {}) {
  const { hostname: host, port } = new URL(url);
  const socket = net.connect({ host, port, localAddress }).on("error", () => {});
  socket.reply = "";
  socket.ended = new Promise((resolve) => socket.on("close", resolve));
  if (read) {
    socket.on("data", (data) => {
      if (socket.reply.length < 4096) socket.reply += data;
    });
  }
  return new Promise((resolve) => socket.write(text, () => resolve(socket)));
}
