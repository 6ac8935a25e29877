// One MCP request to `/mcp`. The page speaks the revision that has no sessions, so a restart of the
// server leaves nothing to restore, and closing the response is what cancels a call.

/** @import { JsonObject, Message, Schema } from "../types.js" */
import { setting } from "../lib/storage.js";
import { isObject, member, parseJson } from "../lib/values.js";
import { challenge, credential } from "./credential.js";
import { readEvents } from "./event-stream.js";
import { refreshInPlaceOf } from "./oauth.js";

const REVISION = "2026-07-28";
export const CLIENT_INFO = { name: "chapplin-dev-page", version: "1" };
export const VIEW_MIME_TYPE = "text/html;profile=mcp-app";

/** Without the extension, the page gets what most hosts get from a long-running tool. */
export const tasksExtension = setting("tasks", ["declared", "undeclared"]);

/** @param {boolean} declaresTasks */
const meta = (declaresTasks) => ({
  "io.modelcontextprotocol/protocolVersion": REVISION,
  "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
  "io.modelcontextprotocol/clientCapabilities": {
    elicitation: { form: {}, url: {} },
    sampling: {},
    roots: {},
    extensions: {
      "io.modelcontextprotocol/ui": { mimeTypes: [VIEW_MIME_TYPE] },
      "io.modelcontextprotocol/tasks": declaresTasks ? {} : undefined,
    },
  },
  "io.modelcontextprotocol/logLevel": "debug",
});

/** A JSON-RPC error, from the server or for a view. */
export class RpcError extends Error {
  /**
   * @param {number} code
   * @param {string} message
   * @param {unknown} [data]
   */
  constructor(code, message, data) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

let lastId = 0;

/**
 * @param {string} method
 * @param {JsonObject} [params]
 * @param {object} [options]
 * @param {AbortSignal} [options.signal]
 * @param {Schema} [options.schema] A tool's input schema, which may ask for headers.
 * @param {(notification: Message) => void} [options.onNotification]
 * @param {(generation: number) => void} [options.onServer] Hears which build took the request.
 * @returns {Promise<JsonObject>}
 */
export async function request(method, params = {}, options = {}) {
  const { signal, schema, onNotification, onServer } = options;
  const id = ++lastId;
  const declaresTasks = tasksExtension.value === "declared" || method.startsWith("tasks/");
  const _meta = {
    ...(isObject(params._meta) && params._meta),
    ...meta(declaresTasks),
    progressToken: id,
  };
  const send = () =>
    fetch("/mcp", {
      method: "POST",
      headers: headersFor(method, params, schema),
      body: JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...params, _meta } }),
      signal,
    }).catch((cause) => {
      throw new Error("`chapplin dev` does not answer. Is it still running?", { cause });
    });
  const sent = credential.value;
  let response = await send();
  // A request that was refused has not run, so it is safe to send again.
  if (response.status === 401 && (await refreshInPlaceOf(sent))) response = await send();
  const asked = response.headers.get("WWW-Authenticate");
  if (response.status === 401 || asked) challenge.value = asked ?? "";
  onServer?.(Number(response.headers.get("chapplin-generation")));

  for await (const text of messagesOf(response)) {
    /** @type {Message} */
    const message = JSON.parse(text);
    const { result, error } = message;
    if (error) throw new RpcError(error.code, error.message, error.data);
    // A tool's data keeps every digit. Elsewhere, as in a schema's bounds, the page needs numbers.
    const isData = result && ("content" in result || "result" in result);
    if (result) return isData ? Object(parseJson(text)).result : result;
    onNotification?.(message);
  }
  throw new Error("The server closed the connection without an answer.");
}

/**
 * @param {Response} response
 * @returns {AsyncGenerator<string>}
 */
async function* messagesOf(response) {
  if (response.body && response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
    yield* readEvents(response.body);
    return;
  }
  const text = await response.text();
  const body = parseJson(text);
  if (isObject(body) && body.jsonrpc) yield text;
  else throw new Error(`HTTP ${response.status} ${response.statusText}\n${text}`.trim());
}

/**
 * @param {string} method
 * @param {JsonObject} params
 * @param {Schema | undefined} schema
 */
function headersFor(method, params, schema) {
  const headers = new Headers({
    Accept: "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": REVISION,
    "Mcp-Method": method,
  });
  const name = params.name ?? params.uri ?? params.taskId;
  if (typeof name === "string") headers.set("Mcp-Name", headerValue(name));
  if (schema) mirrorArguments(headers, schema, params.arguments);
  if (credential.value) headers.set(credential.value.header, credential.value.value);
  return headers;
}

/**
 * @param {Headers} headers
 * @param {Schema} schema
 * @param {unknown} values
 */
function mirrorArguments(headers, schema, values) {
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    const value = member(values, key);
    const name = property["x-mcp-header"];
    if (isObject(value)) mirrorArguments(headers, property, value);
    else if (name && value != null) {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      headers.set(`Mcp-Param-${name}`, headerValue(text));
    }
  }
}

/**
 * Text that a header cannot carry as it is goes in the protocol's base64 wrapper.
 * @param {string} text
 */
function headerValue(text) {
  if (/^[ -~]*$/.test(text) && text === text.trim() && !text.startsWith("=?base64?")) return text;
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte));
  return `=?base64?${btoa(bytes.join(""))}?=`;
}
