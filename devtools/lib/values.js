// Small questions about JSON values, and their wording for people.

/** @import { JsonObject } from "../types.js" */

/**
 * @param {unknown} value
 * @returns {value is JsonObject}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isExact(value);
}

/**
 * A member of `value` itself, never of its prototype: a field may be called `constructor`.
 * @param {unknown} value
 * @param {string} key
 */
export function member(value, key) {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
export function same(a, b) {
  return JSON.stringify(a) === JSON.stringify(b);
}

/**
 * `JSON.parse`, but an integer that a JavaScript number would round keeps its digits, as an object
 * that `JSON.stringify` writes as it was. A browser without `JSON.rawJSON` throws instead.
 * @param {string} text
 * @returns {unknown}
 */
export function parseExactly(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: { source: string }) => unknown} */
  const revive = (_, value, context) => {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
    if (!context) throw new RangeError("This browser cannot send an integer above 2^53 exactly.");
    return /^-?\d+$/.test(context.source) ? Object(JSON).rawJSON(context.source) : value;
  };
  return JSON.parse(text, revive);
}

/**
 * Whether `value` is an integer that `parseExactly` has kept as its digits.
 * @param {unknown} value
 * @returns {boolean}
 */
export function isExact(value) {
  return Object(JSON).isRawJSON?.(value) ?? false;
}

/**
 * @param {string} text
 * @returns {unknown} `undefined` if the text is not JSON
 */
export function parseJson(text) {
  try {
    return parseExactly(text);
  } catch (error) {
    return error instanceof RangeError ? JSON.parse(text) : undefined;
  }
}

/**
 * Indented JSON, in which a short list or object of plain values stays on one line.
 * @param {unknown} value
 */
export function pretty(value) {
  // A string holds no line break, so a bracket that ends a line is never part of one.
  const flat = /[[{]\n(?: *[^ \n][^\n]{0,40}(?<![[{])\n){1,12}? *[\]}]/g;
  return (JSON.stringify(value, null, 2) ?? "").replace(flat, (block) => {
    const line = block.replace(/\n */g, " ").replace(/^\[ (.*) \]$/s, "[$1]");
    return line.length <= 40 ? line : block;
  });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  return milliseconds < 999.5
    ? `${Math.round(milliseconds)} ms`
    : `${(milliseconds / 1000).toFixed(1)} s`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * The URL, if a link to it only opens a web page.
 * @param {unknown} text
 */
export function webUrl(text) {
  const url = typeof text === "string" ? URL.parse(text) : null;
  return url && ["http:", "https:"].includes(url.protocol) ? url : undefined;
}
