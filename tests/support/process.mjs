// Child processes, and waiting for a condition.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { env } from "./paths.mjs";

/** Long enough for a first build on a busy machine. Only a failing test waits this long. */
export const BUILD_TIMEOUT = 15 * 60_000;

/** Polls until `condition` gives something truthy, and returns that. `what` may be a function. */
export async function waitFor(what, condition, timeout = 120_000) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) {
      throw new Error(`timed out waiting for ${typeof what === "function" ? what() : what}`);
    }
    await delay(25);
  }
}

/** Starts a program and collects what it prints. `options.env` adds to the usual environment. */
export function start(command, args, options = {}) {
  const child = spawn(command, args, { ...options, env: { ...env, ...options.env } });
  const running = {
    child,
    stdout: "",
    stderr: "",
    ended: false,
    /** Resolves to the exit code, or to the signal's name. */
    exit: once(child, "close").then(([code, signal]) => {
      running.ended = true;
      return code ?? signal;
    }),
    /** Waits until stderr or stdout matches, and returns the match. */
    printed(pattern, timeout) {
      const what = () => `${pattern} from ${command}, which printed:\n${running.stderr}`;
      const match = () => {
        const found = running.stderr.match(pattern) ?? running.stdout.match(pattern);
        if (!found && running.ended) throw new Error(`the program ended before ${what()}`);
        return found;
      };
      return waitFor(what, match, timeout);
    },
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return running.exit;
    },
  };
  for (const stream of ["stdout", "stderr"]) {
    child[stream]?.setEncoding("utf8").on("data", (text) => {
      running[stream] += text;
    });
  }
  return running;
}

/** Runs a program to its end, whatever its exit code. */
export async function attempt(command, args, options = {}) {
  const running = start(command, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const code = await running.exit;
  return { code, stdout: running.stdout, stderr: running.stderr };
}

/** Runs a program to its end, and throws with its output if it fails. */
export async function run(command, args, options) {
  const result = await attempt(command, args, options);
  if (result.code !== 0) {
    const line = [command, ...args].join(" ");
    throw new Error(`\`${line}\` ended with ${result.code}\n${result.stdout}${result.stderr}`);
  }
  return result;
}
