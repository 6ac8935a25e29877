// The proxy, clients of it, and an upstream made with the official SDK.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { connect } from "../dev/support.mjs";

const binary = await buildBinary("proxy");

/** Starts the proxy, and waits for the upstreams in `awaited`. */
export async function startProxy(t, upstreams, { env, awaited = Object.keys(upstreams) } = {}) {
  const options = { env: { UPSTREAMS: JSON.stringify(upstreams), ...env } };
  const proxy = await startServer(t, binary, [], options);
  for (const name of awaited) await proxy.printed(new RegExp(`\`${name}\` is connected`));
  return proxy;
}

/** A client that answers a form with `client.answer`, and a sampling with "Sampled". */
export async function caller(t, proxy, era, options) {
  const capabilities = { elicitation: { form: {} }, sampling: {} };
  const client = await connect(proxy.url, era, { capabilities, ...options });
  t.after(() => client.close());
  const [elicit, sample] =
    era === "2025"
      ? [ElicitRequestSchema, CreateMessageRequestSchema]
      : ["elicitation/create", "sampling/createMessage"];
  client.setRequestHandler(elicit, async ({ params }) => ({
    action: "accept",
    content: await client.answer(params),
  }));
  const content = { type: "text", text: "Sampled" };
  client.setRequestHandler(sample, () => ({ role: "assistant", model: "test", content }));
  client.call = (name, args = {}, options = {}) =>
    client.callTool({ name, arguments: args }, ...(era === "2025" ? [undefined] : []), options);
  client.text = async (...args) => (await client.call(...args)).content.map((it) => it.text).join();
  client.names = async () => (await client.listTools()).tools.map((it) => it.name);
  client.hears = (name) => waitFor(name, () => client.heard(name).at(-1));
  return client;
}

/** A 2025 server over HTTP. `forget()` drops its sessions, as a restart would. */
export async function sdkUpstream(t, { json = false } = {}) {
  const sessions = new Map();
  const upstream = { headers: [], asked: 0, cancelled: 0, forget: () => sessions.clear() };
  const text = (text) => ({ content: [{ type: "text", text }] });
  const requestedSchema = { type: "object", properties: { name: { type: "string" } } };

  function define() {
    const server = new McpServer({ name: "sdk", version: "1.0.0" });
    server.registerTool("ask", {}, async ({ requestId }) => {
      upstream.asked++;
      // With plain JSON responses, a question can only go on the GET stream.
      const related = json ? {} : { relatedRequestId: requestId };
      const ask = (message) => server.server.elicitInput({ message, requestedSchema }, related);
      const first = await ask("First?");
      return text(`${first.content.name} ${(await ask("Second?")).content.name}`);
    });
    server.registerTool("wait", {}, async ({ signal }) => {
      upstream.waiting = true;
      await once(signal, "abort");
      upstream.cancelled++;
      return text("");
    });
    const _meta = { ui: { resourceUri: "ui://card/App.html" } };
    server.registerTool("card", { _meta }, () => text("A card"));
    const view = { mimeType: "text/html;profile=mcp-app", text: "<p>", _meta: { ui: { csp: {} } } };
    server.registerResource("card", _meta.ui.resourceUri, {}, (uri) => ({
      contents: [{ uri: uri.href, ...view }],
    }));
    return server;
  }

  const listener = http.createServer(async (request, response) => {
    upstream.headers.push(request.headers);
    const id = request.headers["mcp-session-id"];
    let transport = sessions.get(id);
    if (id && !transport) return response.writeHead(404).end();
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        enableJsonResponse: json,
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
      });
      await define().connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close().closeAllConnections());
  upstream.url = `http://127.0.0.1:${listener.address().port}/mcp`;
  return upstream;
}
