// @ts-check
// Commands, and servers that end with the benchmark.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { freePort } from "../../tests/support/ports.mjs";
import { cargoTarget } from "./files.mjs";

/**
 * @typedef {{ argv: string[], cwd: string, env?: Record<string, string | undefined> }} Command
 * @typedef {ReturnType<typeof start> & { port: number, key?: string }} Server `key` is sent as a bearer token.
 */

const environment = {
  ...process.env,
  CARGO_TARGET_DIR: cargoTarget,
  DO_NOT_TRACK: "1",
  MCP_USE_ANONYMIZED_TELEMETRY: "false",
  NO_COLOR: "1",
};

/** @type {Set<number>} */
const groups = new Set();
process.on("exit", () => groups.forEach(endGroup));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** @param {number} pid */
function endGroup(pid) {
  try {
    if (groups.delete(pid)) process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

/** @param {Command} command */
function start({ argv: [program, ...args], cwd, env }) {
  const began = performance.now();
  const child = spawn(program, args, { cwd, env: { ...environment, ...env }, detached: true });
  const pid = child.pid ?? 0;
  if (pid) groups.add(pid);
  const exit = once(child, "close").finally(() => groups.delete(pid));
  const running = { began, child, pid, exit, output: "" };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      running.output = (running.output + text).slice(-8000);
    });
  }
  return running;
}

/** Runs a command to its end, which must be a success. @param {Command} command */
export async function run(command) {
  const running = start(command);
  const [code] = await running.exit;
  if (code !== 0) throw new Error(`\`${command.argv.join(" ")}\` failed\n${running.output}`);
  return { ms: performance.now() - running.began, output: running.output };
}

/**
 * Runs a server on a free port for the length of `work`.
 * @template T
 * @param {(port: number) => Command} command
 * @param {(server: Server) => Promise<T>} work
 */
export async function withServer(command, work) {
  const port = await freePort();
  const server = Object.assign(start(command(port)), { port });
  try {
    return await work(server);
  } catch (cause) {
    throw new Error(`${cause}\n\`${command(port).argv.join(" ")}\` printed:\n${server.output}`);
  } finally {
    endGroup(server.pid);
    await server.exit;
  }
}

/**
 * Resident memory in MB: now (`VmRSS`), or at its highest (`VmHWM`).
 * @param {Server} server
 * @param {"VmRSS" | "VmHWM"} field
 */
export function memory({ pid }, field) {
  const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(status.match(new RegExp(`${field}:\\s*(\\d+)`))?.[1]) * 1024) / 1e6;
}
