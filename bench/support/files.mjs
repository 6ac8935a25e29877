// @ts-check
// Where the benchmark works, and the writing of its projects.

import fs from "node:fs";
import path from "node:path";
import { repository } from "../../tests/support/paths.mjs";

export const workFolder = path.join(repository, "target/bench");

/** One target folder for the Rust projects, so that their dependencies build once. */
export const cargoTarget = path.join(workFolder, "cargo");

/**
 * Leaves alone a file that already holds its text, so that a second run builds nothing again.
 * @param {string} root
 * @param {Record<string, string>} files
 */
export function writeFiles(root, files) {
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(root, name);
    if (fs.existsSync(file) && fs.readFileSync(file, "utf8") === text) continue;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
}

/** @param {string} folder */
export const remove = (folder) => fs.rmSync(folder, { recursive: true, force: true });

/** Gives a Rust project the examples' version of every crate. @param {string} root */
export function seedLockFile(root) {
  const lock = path.join(root, "Cargo.lock");
  if (!fs.existsSync(lock)) fs.copyFileSync(path.join(repository, "examples/Cargo.lock"), lock);
}

/** @param {number} count */
export const range = (count) => Array.from({ length: count }, (_, index) => index);

/**
 * @param {number} count
 * @param {(index: number) => Record<string, string>} files
 * @returns {Record<string, string>}
 */
export const filesFor = (count, files) => Object.assign({}, ...range(count).map((n) => files(n)));
