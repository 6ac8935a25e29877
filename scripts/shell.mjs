// Running programs in the repository's root, with their output on the terminal.
// @ts-check

import { spawnSync } from "node:child_process";
import { repository } from "../tests/support/paths.mjs";

/** @typedef {import("node:child_process").SpawnSyncOptions} Options */

/**
 * Whether the program ran and succeeded.
 * @param {string} command
 * @param {string[]} args
 * @param {Options} [options]
 */
export function succeeds(command, args, options = {}) {
  // On Windows npm and npx are batch files, which only a shell starts.
  const shell = process.platform === "win32" && /^np[mx]$/.test(command);
  return (
    spawnSync(command, args, { cwd: repository, stdio: "inherit", shell, ...options }).status === 0
  );
}

/**
 * Runs the program, and ends this process if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {Options} [options]
 */
export function run(command, args, options) {
  const line = [command, ...args].join(" ");
  console.error(`$ ${line}`);
  if (!succeeds(command, args, options)) fail(`\`${line}\` failed`);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`\nerror: ${message}`);
  process.exit(1);
}
