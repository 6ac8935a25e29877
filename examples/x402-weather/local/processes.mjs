// Child processes. None outlives this one, unless this one is killed outright.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** @import { ChildProcess, SpawnOptions } from "node:child_process" */
/** @import { Readable } from "node:stream" */

/** @type {Set<ChildProcess>} */
const children = new Set();

process.on("exit", () => {
  for (const child of children) child.kill();
});

/**
 * `ended` resolves to the exit code, or null after a signal, and rejects if nothing started.
 * @param {string} command
 * @param {string[]} args
 * @param {SpawnOptions} options
 */
export function launch(command, args, options) {
  const child = spawn(command, args, options);
  children.add(child);
  /** @type {Promise<number | null>} */
  const ended = once(child, "close")
    .then(([code]) => code)
    .finally(() => children.delete(child));
  return { child, ended };
}

/**
 * The first group of the first line that matches. Later lines are read and dropped.
 * @param {string} program
 * @param {Readable | null} output
 * @param {RegExp} pattern
 * @returns {Promise<string>}
 */
export function announced(program, output, pattern) {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`${program} ended before it was ready`));
    if (!output) return fail();
    const lines = createInterface({ input: output }).on("close", fail);
    lines.on("line", (line) => {
      const match = line.match(pattern);
      if (match) resolve(match[1]);
    });
  });
}

/**
 * Builds a binary, and gives its path as cargo reports it.
 * @param {URL} folder
 * @param {string} name
 */
export async function build(folder, name) {
  // With `--workspace`, the dependencies that were built for the other examples are used.
  const format = "--message-format=json-render-diagnostics";
  const args = ["build", "--workspace", "--bin", name, format];
  const { child, ended } = launch("cargo", args, { cwd: folder, stdio: ["ignore", "pipe", 2] });
  let messages = "";
  child.stdout?.setEncoding("utf8").on("data", (text) => {
    messages += text;
  });
  if ((await ended) !== 0) throw new Error(`cargo could not build ${name}`);
  const lines = messages.split("\n").filter((line) => line.startsWith("{"));
  return String(lines.map((line) => JSON.parse(line).executable).findLast(Boolean));
}
