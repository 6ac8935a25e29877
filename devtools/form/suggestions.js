// The server's completions for an argument of a prompt or a template, offered below its field.

/** @import { CompleteResult } from "@modelcontextprotocol/client" */
/** @import { JsonObject } from "../types.js" */
import { succession } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { request } from "../server/mcp.js";
import { button } from "../ui/controls.js";

const MAX_SUGGESTIONS = 8;

/**
 * @param {{ element: HTMLElement, read(): JsonObject }} editor
 * @param {JsonObject} ref What the arguments belong to, as `completion/complete` names it.
 * @param {AbortSignal} signal
 */
export function offerSuggestions(editor, ref, signal) {
  const nextRequest = succession(signal);
  /** Each field keeps its list, so that moving to another does not shift the form under a click. */
  const lists = /** @type {WeakMap<Element, HTMLElement>} */ (new WeakMap());

  /** @param {Event} event */
  async function suggest({ target: input }) {
    if (!(input instanceof HTMLTextAreaElement)) return;
    const name = input.labels[0]?.textContent;
    if (!name) return;
    const argument = { name, value: input.value };
    const params = { ref, argument, context: { arguments: editor.read() } };
    // Suggestions are a convenience: when there are none to be had, the field works without.
    const result = await request("completion/complete", params, { signal: nextRequest() }).catch(
      () => undefined,
    );
    if (!result) return;

    /** @param {string} value */
    const take = (value) => {
      input.value = value;
      input.focus();
      input.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const list =
      lists.get(input) ??
      h("div", { class: "suggestions", role: "group", "aria-label": `Suggestions for ${name}` });
    if (!lists.has(input)) input.after(list);
    lists.set(input, list);
    const values = /** @type {CompleteResult} */ (result).completion.values
      .filter((value) => value !== input.value)
      .slice(0, MAX_SUGGESTIONS);
    if (values.join("") === list.textContent) return;
    fill(list, ...values.map((value) => button(value, { look: "small" }, () => take(value))));
  }

  editor.element.addEventListener("focusin", suggest);
  editor.element.addEventListener("input", suggest);
}
