// A view's development builds, and the source of its exceptions. Both come from `chapplin dev`
// itself, since the server has only the production bundle.

/** @import { Diagnostic } from "../types.js" */

/**
 * As `src/bundle/node/develop.mjs` makes them. A manifest says what a frame has loaded.
 * @typedef {{ name: string, code: string }} Script
 * @typedef {{ kind: "load", html: string, script: Script, manifest: object, missing: string[] }} Load
 * @typedef {{ kind: "update", script?: Script, needs?: string[], styles: string, manifest: object }} Update
 * @typedef {Load | Update | { kind: "unchanged" } | { kind: "failed", reason: string }} Build
 */

/**
 * Nothing, if the tool's view is not made from a `.tsx` file.
 * @param {string} tool
 * @param {object | undefined} manifest
 * @returns {Promise<Build | undefined>}
 */
export async function fetchBuild(tool, manifest) {
  try {
    const response = await post("build", { tool, manifest });
    if (response.status === 404) return undefined;
    return response.ok ? await response.json() : { kind: "failed", reason: await response.text() };
  } catch {
    // A frame keeps its state, and is brought up to date when `dev` is back.
    if (manifest) return { kind: "unchanged" };
    return { kind: "failed", reason: "`chapplin dev` does not answer." };
  }
}

/**
 * Has the terminal print an exception too.
 * @param {string} tool
 * @param {{ text: string, stack: string }} exception
 * @param {Script[]} loaded
 * @returns {Promise<Diagnostic | undefined>}
 */
export async function locateException(tool, { text, stack }, loaded) {
  const named = loaded.filter(({ name }) => stack.includes(name));
  const scripts = Object.fromEntries(named.map(({ name, code }) => [name, code]));
  const response = await post("exception", { tool, text, stack, scripts }).catch(() => undefined);
  return response?.ok ? response.json() : undefined;
}

/**
 * @param {string} route
 * @param {object} body
 */
function post(route, body) {
  // Rust has no string with half of a surrogate pair.
  const text = JSON.stringify(body, (_, it) => (typeof it === "string" ? it.toWellFormed() : it));
  const headers = { "Content-Type": "application/json" };
  return fetch(`/devtools/api/${route}`, { method: "POST", headers, body: text });
}
