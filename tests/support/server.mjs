// A built server, running for the length of a test.

import { start } from "./process.mjs";

/** Starts `binary` on a free port. Gives the running process, with the `url` of its `/mcp`. */
export async function startServer(t, binary, args = [], options = {}) {
  const server = start(binary, ["--port", "0", ...args], options);
  t.after(() => server.stop("SIGKILL"));
  [, server.url] = await server.printed(/listening on (http:[^\s"]+)/);
  return server;
}
