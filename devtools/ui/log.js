// A list of timed lines, each of which opens to show its data.

/** @import { Cell } from "../lib/cell.js" */
/** @import { Child } from "../lib/dom.js" */
import { LOG_LIMIT } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { duration } from "../lib/values.js";
import { jsonBlock } from "./text.js";

/** @typedef {{ at: number, tag: string, tone?: string, text: string, data?: unknown }} Line */

/**
 * @param {string} label
 * @param {Child} empty Shown while there are no lines.
 */
export function logPanel(label, empty) {
  const list = h("ol", { class: "log", "aria-label": label });
  const placeholder = h("div", {}, empty);
  const badge = h("span", { class: "count" });
  return {
    label,
    badge,
    content: [list, placeholder],
    /**
     * Shows `log` in place of the one before. Rows stay as they are, so an open one stays open.
     * @template {object} T
     * @param {Cell<T[]>} log
     * @param {(entry: T) => Line} describe
     * @param {AbortSignal} signal
     */
    follow(log, describe, signal) {
      /** @type {T | undefined} */
      let last;
      log.watch((entries) => {
        const known = last ? entries.lastIndexOf(last) + 1 : 0;
        if (known === 0) fill(list);
        list.append(...entries.slice(known).map((entry) => row(describe(entry))));
        while (list.childElementCount > entries.length) list.firstElementChild?.remove();
        last = entries.at(-1);
        placeholder.hidden = entries.length > 0;
        const count = entries.length < LOG_LIMIT ? `${entries.length}` : `${LOG_LIMIT}+`;
        fill(badge, entries.length > 0 && count);
      }, signal);
    },
  };
}

/** @param {Line} line */
function row({ at, tag, tone = "", text, data }) {
  const cells = [
    h("span", { class: "log-time" }, duration(at)),
    h("span", { class: `log-tag ${tone}` }, tag),
    h("span", { class: "log-text" }, text),
  ];
  if (data === undefined) return h("li", {}, h("div", { class: "log-line" }, cells));
  const details = h("details", {}, h("summary", { class: "log-line" }, cells));
  details.addEventListener("toggle", () => details.append(jsonBlock(data)), { once: true });
  return h("li", {}, details);
}
