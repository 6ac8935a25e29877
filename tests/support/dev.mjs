// `chapplin dev`, running on a project.

import { cli } from "./paths.mjs";
import { BUILD_TIMEOUT, start, waitFor } from "./process.mjs";

/**
 * Starts `dev` on a free port, unless `args` names one, and waits until the server runs; with
 * `ready: false`, only until the page is up. The result is that of `start`, with more added.
 */
export async function startDev(project, args = [], { env, ready = true } = {}) {
  const port = args.includes("--port") ? [] : ["--port", "0"];
  const dev = start(cli, ["dev", ...port, ...args], { cwd: project.root, env });
  const kill = () => dev.child.kill();
  process.on("exit", kill);
  dev.exit.then(() => process.off("exit", kill));
  [, dev.url] = await dev.printed(/MCP (http:\S+)\/mcp\n/);
  dev.mcpUrl = `${dev.url}/mcp`;

  /** The status, which takes in every file saved before the call. */
  dev.status = async () => (await fetch(`${dev.url}/api/server/status`)).json();

  /** Waits until nothing is being built, and returns the status. */
  dev.settled = () =>
    waitFor(
      () => `the build to end; dev printed:\n${dev.stderr}`,
      async () => {
        const status = await dev.status();
        return status.status !== "building" && status;
      },
      BUILD_TIMEOUT,
    );

  if (ready && (await dev.settled()).status !== "running") {
    await dev.stop();
    throw new Error(`the server is not running; dev printed:\n${dev.stderr}`);
  }
  return dev;
}
