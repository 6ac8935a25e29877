// A build that parses only the files that have changed since the last one with the same options.

import fs from "node:fs";
import { load } from "./project.mjs";

/**
 * @import { BuildContext, BuildOptions } from "esbuild"
 * @typedef {object} Kept
 * @property {string} key The options. A plugin counts by its name.
 * @property {BuildContext} context
 * @property {number} created
 * @property {Set<string>} files What it has read, outside `node_modules`.
 */

/** In milliseconds: more than file times lag, and less than a file must age for esbuild to trust them. */
const SLACK = 1000;

/** @type {Kept | undefined} */
let kept;

/** @param {BuildOptions} options With `metafile`. */
export async function rebuild(options) {
  const key = JSON.stringify(options);
  if (kept?.key !== key || hasBackdatedFile(kept)) {
    await kept?.context.dispose();
    const created = Date.now();
    kept = { key, created, context: await load("esbuild").context(options), files: new Set() };
  }
  const { context, files } = kept;
  const result = await context.rebuild().catch(async (error) => {
    // A build that fails does not list what it has read.
    kept = undefined;
    await context.dispose();
    throw error;
  });
  for (const file of Object.keys(result.metafile?.inputs ?? {})) {
    if (!file.split("/").includes("node_modules")) files.add(file);
  }
  return result;
}

/**
 * esbuild goes by size and time, so it would overlook a change after which the time was set back.
 * @param {Kept} kept
 */
function hasBackdatedFile({ files, created }) {
  return [...files].some((file) => {
    const { ctimeMs = 0, mtimeMs = 0 } = statOf(file) ?? {};
    return ctimeMs > created - SLACK && ctimeMs > mtimeMs + SLACK;
  });
}

/** @param {string} name An input's name, which may have a suffix such as `?v=1`, or be no path at all. */
function statOf(name) {
  const file = [name, name.replace(/([?#]| with \{).*$/, "")].find(fs.existsSync);
  return file === undefined ? undefined : fs.statSync(file, { throwIfNoEntry: false });
}
