// A tool's arguments as a host would see them while a model is still writing them.

/** @import { JsonObject } from "../types.js" */

/**
 * Ever longer beginnings of `value`, each of them closed into valid JSON. The whole is not one.
 * @param {JsonObject} value
 * @param {number} count The most to make.
 */
export function partials(value, count) {
  const total = weigh(value);
  const steps = Math.min(count, total - 1);
  return Array.from({ length: Math.max(steps, 0) }, (_, step) => {
    const budget = { left: 1 + Math.floor((step * (total - 1)) / steps) };
    return /** @type {JsonObject} */ (beginning(value, budget));
  });
}

/**
 * One for each value, and one for each character of a string.
 * @param {unknown} value
 * @returns {number}
 */
function weigh(value) {
  if (typeof value === "string") return 1 + [...value].length;
  if (typeof value !== "object" || value === null) return 1;
  return Object.values(value).reduce((sum, item) => sum + weigh(item), 1);
}

/**
 * @param {unknown} value
 * @param {{ left: number }} budget
 * @returns {unknown}
 */
function beginning(value, budget) {
  budget.left--;
  if (typeof value === "string") {
    const characters = [...value].slice(0, budget.left);
    budget.left -= characters.length;
    return characters.join("");
  }
  if (typeof value !== "object" || value === null) return value;
  const entries = [];
  for (const [key, item] of Object.entries(value)) {
    if (budget.left <= 0) break;
    entries.push([key, beginning(item, budget)]);
  }
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
