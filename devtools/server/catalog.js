// What the running server advertises, kept up to date.

/** @import { Tool } from "@modelcontextprotocol/client" */
/** @import { McpUiToolMeta } from "@modelcontextprotocol/ext-apps" */
/** @import { Definitions, Kind } from "../types.js" */
import { Cell, succession } from "../lib/cell.js";
import { messageOf, same } from "../lib/values.js";
import { challenge, credential } from "./credential.js";
import { RpcError, request, VIEW_MIME_TYPE } from "./mcp.js";
import { changes, status } from "./status.js";

/** @type {Kind[]} */
export const KINDS = ["tools", "resources", "prompts"];

/** `undefined` until a server has answered. */
export const catalog = new Cell(/** @type {Definitions | undefined} */ (undefined));
export const catalogError = new Cell(/** @type {string | undefined} */ (undefined));

const METHOD_NOT_FOUND = -32601;
/** Notifications come in bursts, and one comes with each edit of a view, whose own load goes first. */
const RELIST_AFTER = 100;
const nextLoad = succession();
const nextSubscription = succession();

export function followCatalog() {
  const renew = () => {
    subscribe();
    loadCatalog();
  };
  changes.onChange(renew);
  credential.onChange(renew);
  // Like the event stream, this one is given up while hidden; `changes` rises on the return.
  document.addEventListener("visibilitychange", () => document.hidden && nextSubscription());
}

/** Hears of the definitions that the server adds and removes while it runs. */
function subscribe() {
  const signal = nextSubscription();
  if (document.hidden || !status.value?.generation) return;
  const notifications = {
    toolsListChanged: true,
    resourcesListChanged: true,
    promptsListChanged: true,
  };
  // The acknowledgement lists again too, which covers a change made before the stream opened.
  const options = { signal, onNotification: relistSoon };
  request("subscriptions/listen", { notifications }, options).catch(() => {
    // Whatever refuses this refuses the lists as well, and is reported there.
  });
}

let relistIsDue = false;

function relistSoon() {
  if (relistIsDue) return;
  relistIsDue = true;
  setTimeout(() => {
    relistIsDue = false;
    loadCatalog();
  }, RELIST_AFTER);
}

export async function loadCatalog() {
  const signal = nextLoad();
  if (!status.value?.generation) {
    // `chapplin dev` has started afresh, perhaps on another project.
    catalog.value = undefined;
    return;
  }
  try {
    const [tools, resources, templates, prompts] = await Promise.all([
      list("tools/list", "tools", signal),
      list("resources/list", "resources", signal),
      list("resources/templates/list", "resourceTemplates", signal),
      list("prompts/list", "prompts", signal),
    ]);
    const next = /** @type {Definitions} */ ({
      tools,
      resources: [...templates, ...resources],
      prompts,
    });
    // A view is shown with its tool.
    next.resources = distinct(next.resources.filter(({ mimeType }) => mimeType !== VIEW_MIME_TYPE));
    if (!same(next, catalog.value)) catalog.value = next;
    catalogError.value = undefined;
    challenge.value = undefined;
  } catch (error) {
    if (!signal.aborted) catalogError.value = messageOf(error);
  }
}

/**
 * @param {Tool} tool
 * @returns {McpUiToolMeta}
 */
export function uiOf(tool) {
  return tool._meta?.ui ?? {};
}

/**
 * The page finds a definition by name, but resources may share one. The later ones go by their URI.
 * @param {Definitions["resources"]} resources
 */
function distinct(resources) {
  const taken = new Set();
  return resources.map((resource) => {
    const repeated = taken.has(resource.name);
    taken.add(resource.name);
    const uri = "uri" in resource ? resource.uri : resource.uriTemplate;
    return repeated ? { title: resource.name, ...resource, name: uri } : resource;
  });
}

/**
 * @param {string} method
 * @param {string} key
 * @param {AbortSignal} signal
 */
async function list(method, key, signal) {
  /** @type {unknown[]} */
  const pages = [];
  let cursor;
  try {
    do {
      const page = await request(method, { cursor }, { signal });
      pages.push(page[key]);
      cursor = page.nextCursor;
    } while (cursor);
  } catch (error) {
    if (!(error instanceof RpcError && error.code === METHOD_NOT_FOUND)) throw error;
  }
  return pages.flat();
}
