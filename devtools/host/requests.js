// What the host does when a view that has finished its handshake asks for something.

/** @import { ContentBlock, EmbeddedResource, ResourceLink } from "@modelcontextprotocol/client" */
/** @import { Progress } from "../server/call.js" */
/** @import { JsonObject, Schema } from "../types.js" */
/** @import { Host } from "./view.js" */
import { h } from "../lib/dom.js";
import { isObject, member, webUrl } from "../lib/values.js";
import { Call } from "../server/call.js";
import { catalog, loadCatalog, uiOf } from "../server/catalog.js";
import { RpcError } from "../server/mcp.js";
import { contentBlock, downloadLink } from "../ui/content.js";
import { ask } from "../ui/question.js";
import { externalLink } from "../ui/text.js";
import { MODES } from "./settings.js";

/** @typedef {{ signal: AbortSignal, onProgress(progress: Progress | undefined): void }} Caller */

const MAX_STATE_BYTES = 65_536;
const MODALITIES = { text: {}, image: {}, audio: {}, resource: {}, resourceLink: {} };

export const CAPABILITIES = {
  openLinks: {},
  downloadFile: {},
  serverTools: {},
  serverResources: {},
  logging: {},
  message: MODALITIES,
  updateModelContext: { ...MODALITIES, structuredContent: {} },
  viewState: { maxBytes: MAX_STATE_BYTES },
};

/**
 * @param {Host} host
 * @param {string} method
 * @param {JsonObject} params
 * @param {Caller} caller
 * @returns {Promise<JsonObject>}
 */
export async function serve(host, method, params, caller) {
  switch (method) {
    case "tools/call":
      return forward(method, params, caller, (await callableTool(params.name)).inputSchema);
    case "resources/read":
    case "resources/list":
    case "resources/templates/list":
    case "prompts/list":
      return forward(method, params, caller);
    case "ui/open-link":
      return openLink(host, params.url);
    case "ui/message":
      return message(host, params);
    case "ui/download-file":
      return download(host, params.contents);
    case "ui/update-model-context":
      if (params.content !== undefined) blocks(params.content);
      host.modelContext.value = params;
      return {};
    case "ui/set-view-state":
      return keepState(host, params.state);
    case "ui/request-display-mode":
      host.mode.value = host.modes.value.find((mode) => mode === params.mode) ?? host.mode.value;
      if (!MODES.some((mode) => mode === params.mode)) throw invalid("no such display mode");
      return { mode: host.mode.value };
    default:
      throw new RpcError(-32601, "this host does not offer that method");
  }
}

/** @param {string} reason */
export function invalid(reason) {
  return new RpcError(-32602, reason);
}

/** @param {unknown} name */
async function callableTool(name) {
  const find = () => catalog.value?.tools.find((candidate) => candidate.name === name);
  // The server may have added it since it was last asked.
  if (!find()) await loadCatalog();
  const tool = find();
  if (!tool) throw invalid(`the server has no tool \`${name}\``);
  if (uiOf(tool).visibility?.includes("app") === false) {
    throw invalid(`\`${name}\` is visible only to the model`);
  }
  return tool;
}

/**
 * @param {string} method
 * @param {JsonObject} params
 * @param {Caller} caller
 * @param {unknown} [schema]
 */
async function forward(method, params, { signal, onProgress }, schema) {
  signal.throwIfAborted();
  const call = new Call(method, params, ask, {
    schema: /** @type {Schema | undefined} */ (schema),
  });
  call.progress.onChange(onProgress, signal);
  signal.addEventListener("abort", () => call.cancel());
  const outcome = await call.done;
  if (outcome.kind === "result") return outcome.result;
  throw outcome.kind === "error" ? outcome.error : new Error("the call was cancelled");
}

/**
 * @param {Host} host
 * @param {unknown} given
 */
function openLink(host, given) {
  const url = webUrl(given);
  if (!url) {
    host.report("warning", `The view asked to open \`${given}\`, which is not a web page`);
    return { isError: true };
  }
  host.report("info", "The view asks to open a link", h("p", {}, externalLink(url)));
  return {};
}

/**
 * @param {Host} host
 * @param {JsonObject} params
 */
function message(host, { role, content }) {
  if (role !== "user") throw invalid('`role` must be "user"');
  host.report("info", "The view sends a message to the chat", ...blocks(content).map(contentBlock));
  return {};
}

/**
 * @param {Host} host
 * @param {unknown} contents
 */
function download(host, contents) {
  const files = /** @type {(EmbeddedResource | ResourceLink)[]} */ (blocks(contents));
  const links = files.map((file) => {
    if (file.type === "resource") return h("p", {}, downloadLink(file.resource));
    const url = webUrl(file.uri);
    return h("p", {}, url ? externalLink(url) : String(file.uri));
  });
  host.report("info", "The view offers a download", ...links);
  return {};
}

/**
 * @param {Host} host
 * @param {unknown} state
 */
function keepState(host, state) {
  if (state !== null && !isObject(state)) throw invalid("`state` must be an object or null");
  if (new Blob([JSON.stringify(state)]).size > MAX_STATE_BYTES) {
    throw invalid(`the state is larger than ${MAX_STATE_BYTES} bytes`);
  }
  host.viewState.value = state;
  return {};
}

/** @param {unknown} content */
function blocks(content) {
  if (Array.isArray(content) && content.every((block) => member(block, "type"))) {
    return /** @type {ContentBlock[]} */ (content);
  }
  throw invalid("the content must be a list of content blocks");
}
