// The layout that tools, resources and prompts share: a heading, the arguments, and what came back.

/** @import { Child } from "../lib/dom.js" */
/** @import { JsonObject, Kind, Schema } from "../types.js" */
import { argumentsEditor } from "../form/editor.js";
import { offerSuggestions } from "../form/suggestions.js";
import { Cell } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { Call } from "../server/call.js";
import { files, status } from "../server/status.js";
import { button } from "../ui/controls.js";
import { ask } from "../ui/question.js";
import { prose } from "../ui/text.js";

/**
 * @typedef {object} Subject
 * @property {Kind} kind
 * @property {{ name: string, title?: string, description?: string }} definition
 * @property {(string | false | undefined)[]} badges
 * @property {Schema} schema
 * @property {string} method
 * @property {JsonObject} [ref] How to ask the server for completions of the arguments.
 * @property {(values: JsonObject) => JsonObject} params
 */

/** Sooner, and the button would flash for every quick call. */
const OFFER_CANCEL_AFTER = 200;

/** @type {Map<string, Cell<Call | undefined>>} */
const calls = new Map();

/**
 * The latest call of a definition. It outlives the page that made it, so leaving loses nothing.
 * @param {Kind} kind
 * @param {string} name
 */
export function latestCall(kind, name) {
  const key = `${status.value?.name}/${kind}/${name}`;
  const cell = calls.get(key) ?? new Cell(/** @type {Call | undefined} */ (undefined));
  calls.set(key, cell);
  return cell;
}

/**
 * The file that holds a definition; there is none for one that the server added while running.
 * @param {Kind} kind
 * @param {string} name
 */
export function sourceOf(kind, name) {
  return files.value[kind].find(({ mcpName }) => mcpName === name)?.relativePath;
}

/**
 * @param {Subject} subject
 * @param {Child[]} cards
 * @param {AbortSignal} signal
 */
export function workbench(subject, cards, signal) {
  return h(
    "article",
    { class: "workbench" },
    heading(subject, signal),
    argumentsCard(subject, signal),
    h("div", { class: "output" }, cards),
  );
}

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 */
function heading({ kind, definition: { name, title, description }, badges }, signal) {
  const source = h("span", { class: "source" });
  files.watch(() => fill(source, sourceOf(kind, name)), signal);
  return h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title ?? name), title && h("code", {}, name)),
    description && h("p", { class: "lead" }, prose(description)),
    h(
      "p",
      { class: "facts" },
      source,
      badges.map((badge) => badge && h("span", { class: "badge" }, badge)),
    ),
  );
}

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 */
function argumentsCard({ kind, definition: { name }, schema, method, params, ref }, signal) {
  const latest = latestCall(kind, name);
  const editor = argumentsEditor(schema, `arguments:${status.value?.name}/${kind}/${name}`);
  if (ref) offerSuggestions(editor, ref, signal);
  const run = button("Run", { icon: "play", look: "primary" });
  const cancel = button("Cancel", {}, () => {
    latest.value?.cancel();
    run.focus();
  });
  const form = h(
    "form",
    { class: "card arguments", "aria-label": "Arguments" },
    h("header", {}, h("h2", {}, "Arguments"), editor.tools),
    editor.element,
    h("footer", {}, run, cancel),
  );

  // The second click of a double click would run it again, or land on Cancel.
  /** @param {MouseEvent} event */
  const ignoreRepeat = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  run.parentElement?.addEventListener("click", ignoreRepeat, true);

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    // A task goes on, and stays on the page of tasks.
    if (!latest.value?.task) latest.value?.cancel();
    latest.value = new Call(method, params(editor.read()), ask, { schema });
    // On a narrow screen the output is below the form.
    form.nextElementSibling?.firstElementChild?.scrollIntoView({ block: "nearest" });
  });

  /** @param {KeyboardEvent} event */
  const runOnShortcut = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (event.repeat) return;
    /** @type {HTMLFormElement} */ (document.querySelector("dialog form") ?? form).requestSubmit();
  };
  addEventListener("keydown", runOnShortcut, { signal });

  latest.watch(async (call) => {
    cancel.hidden = true;
    if (!call || call.outcome.value) return;
    const timer = setTimeout(() => {
      if (latest.value === call) cancel.hidden = false;
    }, OFFER_CANCEL_AFTER);
    await call.done;
    clearTimeout(timer);
    if (latest.value === call) cancel.hidden = true;
  }, signal);
  return form;
}
