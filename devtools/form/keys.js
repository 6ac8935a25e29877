// Points to a map's key that is repeated, which would replace the earlier row, or that has the wrong form.

import { h } from "../lib/dom.js";

/**
 * @param {HTMLElement} rows
 * @param {string | undefined} pattern What a key must match.
 */
export function checkKeys(rows, pattern) {
  const problem = rows.appendChild(h("p", { class: "field-problem", role: "alert" }));
  rows.addEventListener("input", () => {
    const seen = new Set();
    problem.textContent = "";
    /** @type {NodeListOf<HTMLTextAreaElement>} */
    const inputs = rows.querySelectorAll(":scope > .row > .entry > .key");
    for (const input of inputs) {
      const key = input.value;
      let message = "";
      if (key && seen.has(key)) message = `Another row has the key "${key}".`;
      if (key && pattern && !new RegExp(pattern).test(key)) message = `A key must match ${pattern}`;
      seen.add(key);
      input.setCustomValidity(message);
      problem.textContent ||= message;
    }
  });
}
