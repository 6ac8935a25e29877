// What the page remembers. A browser may refuse storage or run out of it; the page then forgets.

import { Cell } from "./cell.js";
import { parseJson } from "./values.js";

/** @typedef {"localStorage" | "sessionStorage"} Area */

/**
 * @param {string} key
 * @param {Area} [area]
 * @returns {unknown}
 */
export function recall(key, area = "localStorage") {
  try {
    return parseJson(window[area].getItem(`chapplin:${key}`) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 * @param {Area} [area]
 */
export function remember(key, value, area = "localStorage") {
  try {
    window[area].removeItem(`chapplin:${key}`);
    if (value !== undefined) window[area].setItem(`chapplin:${key}`, JSON.stringify(value));
  } catch {}
}

/**
 * A remembered choice among `choices`, of which the first is the default.
 * @template {string} const T
 * @param {string} key
 * @param {readonly [T, ...T[]]} choices
 * @returns {Cell<T>}
 */
export function setting(key, choices) {
  const stored = recall(key);
  const cell = new Cell(choices.find((choice) => choice === stored) ?? choices[0]);
  cell.onChange((value) => remember(key, value));
  return cell;
}
