// Running the CLI as a user does: in a pipe, on a terminal, or in an example project.

import http from "node:http";
import path from "node:path";
import { cli, repository } from "../../support/paths.mjs";
import { listen } from "../../support/ports.mjs";
import { attempt, start } from "../../support/process.mjs";

/** Cargo's arguments for a build that the examples' other tests share. */
export const SHARED_BUILD = ["--", "--locked", "--workspace", "--profile", "dev"];

export const example = (name) => path.join(repository, "examples", name);

export const chapplin = (args, options) => attempt(cli, args, options);

/** Starts the CLI on a pseudo-terminal. All that it prints arrives as `stdout`. */
export function onTerminal(t, args) {
  const script =
    "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  const sized = 'stty cols 120 rows 40; exec "$0" "$@"';
  const python = process.env.PYTHON ?? "python3";
  const running = start(python, ["-c", script, "sh", "-c", sized, cli, ...args], {
    env: { TERM: "xterm" },
  });
  t.after(() => running.stop());
  running.answer = async (prompt, keys) => {
    await running.printed(prompt);
    running.child.stdin.write(keys);
  };
  return running;
}

/** Serves `handle(body, request, response)` on loopback, and gives the origin. */
export async function serve(t, handle) {
  const server = http.createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    await handle(text ? JSON.parse(text) : undefined, request, response);
  });
  return `http://127.0.0.1:${await listen(t, server)}`;
}

/** A 2026 server whose results come from `methods`. Gives its URL. */
export async function scriptedServer(t, methods) {
  const capabilities = { tools: {}, resources: {}, prompts: {} };
  const all = {
    "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities }),
    ...methods,
  };
  const origin = await serve(t, ({ id, method, params }, _, response) => {
    const outcome = all[method]
      ? { result: all[method](params) }
      : { error: { code: -32601, message: "Method not found" } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  });
  return `${origin}/mcp`;
}
