// Follows `chapplin dev` through `/api/events`.

/** @import { Files, Status } from "../types.js" */
import { Cell } from "../lib/cell.js";
import { same } from "../lib/values.js";

export const status = new Cell(/** @type {Status | undefined} */ (undefined));
export const offline = new Cell(false);

/** The definitions as the source shows them, which is known before the first build ends. */
export const files = new Cell(/** @type {Files} */ ({ tools: [], resources: [], prompts: [] }));

/** Rises whenever what the server would answer may have changed. */
export const changes = new Cell(0);

/** Rises when the HTML of a view has changed, and nothing else has. */
export const viewEdits = new Cell(0);

/** Rises when a file that a view may be made from is saved, before it has been bundled. */
export const sourceEdits = new Cell(0);

const RETRY_AFTER = 1000;
/** Sooner, and the page would flash its progress bar, and be drawn twice, for each edit of a view. */
const SHOW_BUILD_AFTER = 150;

/** @type {EventSource | undefined} */
let events;

/**
 * A browser allows six connections to a host across all tabs, so a hidden tab gives its stream up.
 */
export function followStatus() {
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) events?.close();
    else listen();
  });
  if (!document.hidden) listen();
}

function listen() {
  events?.close();
  const source = new EventSource("/api/events");
  events = source;
  /** @type {number | undefined} */
  let generation;

  source.addEventListener("status", ({ data }) => {
    /** @type {Status} */
    const next = JSON.parse(data);
    offline.value = false;
    const sameServer = next.generation === generation;
    publish(next, sameServer && next.status === "building" && status.value?.status !== "building");
    if (sameServer) return;
    generation = next.generation;
    changes.value++;
    loadFiles();
  });
  source.addEventListener("view", () => viewEdits.value++);
  source.addEventListener("sources", () => sourceEdits.value++);
  source.addEventListener("files", loadFiles);
  source.addEventListener("error", () => {
    source.close();
    offline.value = true;
    setTimeout(() => events === source && !document.hidden && listen(), RETRY_AFTER);
  });
}

/** @type {{ status: Status, timer: number } | undefined} */
let heldBack;

/**
 * @param {Status} next
 * @param {boolean} later
 */
function publish(next, later = false) {
  if (later) {
    const release = () => heldBack && publish(heldBack.status);
    heldBack = { status: next, timer: heldBack?.timer ?? setTimeout(release, SHOW_BUILD_AFTER) };
    return;
  }
  clearTimeout(heldBack?.timer);
  heldBack = undefined;
  if (!same(next, status.value)) status.value = next;
}

async function loadFiles() {
  try {
    const response = await fetch("/api/files");
    const next = await response.json();
    if (response.ok && !same(next, files.value)) files.value = next;
  } catch {
    // The event stream fails too, and asks again when it is back.
  }
}
