// The project's packages and files. The working folder is the project.

/// <reference types="node" />

import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const requireFromProject = createRequire(path.resolve("package.json"));

export class MissingPackage extends Error {}

/** @param {string} name */
export function load(name) {
  return requireFromProject(find(name));
}

/**
 * @param {string} name
 * @param {string} [file] A path within the package, from its slash on.
 */
export function find(name, file = "") {
  try {
    return requireFromProject.resolve(name + file);
  } catch {
    throw new MissingPackage(name);
  }
}

/** @param {string} file Relative to the project. */
export function isOwnModule(file) {
  return /\.[cm]?[jt]sx?$/.test(file) && !file.split("/").includes("node_modules");
}

/** @param {string} file */
export function relative(file) {
  return path.relative(".", file).replaceAll(path.sep, "/");
}

/** @param {string} name */
export function isInstalled(name) {
  const folders = requireFromProject.resolve.paths(name) ?? [];
  return folders.some((folder) => fs.existsSync(path.join(folder, name)));
}

/** @param {string | Buffer} contents */
export function hash(contents) {
  return createHash("sha1").update(contents).digest("hex").slice(0, 16);
}

/** @param {string} file */
export function readText(file) {
  return fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
}

/**
 * A compiler's exception as the result of an esbuild plugin.
 * @param {unknown} error
 * @param {string} file
 * @returns {import("esbuild").OnLoadResult}
 */
export function failure(error, file) {
  const { message = String(error), loc } = Object(error);
  const [first] = message.replace(`${file}: `, "").split("\n");
  const { line = 0, column = 0 } = loc ?? {};
  const lineText = readText(file).split("\n")[line - 1] ?? "";
  const location = { file, line, column: Buffer.byteLength(lineText.slice(0, column)), lineText };
  return { errors: [{ text: first.replace(/ \(\d+:\d+\):?$/, ""), location }] };
}
