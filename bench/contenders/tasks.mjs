// @ts-check
// One long tool, on chapplin and on FastMCP.

import fs from "node:fs";
import path from "node:path";
import { fromCondaForge, fromPyPi } from "../../tests/support/tools.mjs";
import { cargoTarget, seedLockFile, workFolder, writeFiles } from "../support/files.mjs";
import { run } from "../support/process.mjs";
import { cli } from "./ours.mjs";

/** `fastmcp-tasks` goes with the `fastmcp` of its own version. */
const FASTMCP = "4.2.8";

/** @typedef {import("../support/process.mjs").Command} Command */

const RUST = `use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    a: u32,
    b: u32,
    millis: u64,
}

async fn add(Input { a, b, millis }: Input, _cx: Ctx) -> Result<u32> {
    if millis > 0 {
        tokio::time::sleep(std::time::Duration::from_millis(millis)).await;
    }
    Ok(a + b)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let tool = define_tool("add", add).long_running().idempotent();
    Ok(chapplin::Server::new("bench", "0.1.0").tool(tool).run().await?)
}
`;

// Its worker runs 10 tasks at once by default, which would hold it back here.
const PYTHON = `import asyncio, sys
from fastmcp import FastMCP
from fastmcp_tasks import TasksExtension

mcp = FastMCP("bench")
mcp.add_extension(TasksExtension(url=sys.argv[2], concurrency=256))

@mcp.tool(task=True)
async def add(a: int, b: int, millis: int) -> int:
    if millis > 0:
        await asyncio.sleep(millis / 1000)
    return a + b

mcp.run(transport="http", host="127.0.0.1", port=int(sys.argv[1]), show_banner=False, log_level="warning")
`;

/** @returns {Promise<(port: number, flags: string[]) => Command>} */
export async function ourTasks() {
  const root = path.join(workFolder, "rust/ours-tasks");
  const manifest = path.join(root, "Cargo.toml");
  if (!fs.existsSync(root)) {
    fs.mkdirSync(path.dirname(root), { recursive: true });
    const argv = [cli, "new", root, "--ui", "none", "--no-install", "--no-git"];
    await run({ argv, cwd: workFolder });
    const text = fs.readFileSync(manifest, "utf8");
    const stores = '$&features = ["postgres", "sqlite"], ';
    fs.writeFileSync(manifest, text.replace(/^chapplin = \{ /m, stores));
  }
  seedLockFile(root);
  writeFiles(root, { "src/main.rs": RUST });
  await run({ argv: [cli, "gen"], cwd: root });
  await run({ argv: ["cargo", "build", "--release"], cwd: root });
  const binary = path.join(cargoTarget, "release/ours-tasks");
  return (port, flags) => ({
    argv: [binary, "--port", `${port}`, "--no-call-log", ...flags],
    cwd: root,
  });
}

export async function fastMcpTasks() {
  const root = path.join(workFolder, `fastmcp-${FASTMCP}`);
  const packages = [`fastmcp==${FASTMCP}`, `fastmcp-tasks==${FASTMCP}`];
  const python = path.join(
    await fromPyPi(`python-fastmcp-tasks-${FASTMCP}`, ...packages),
    "python",
  );
  writeFiles(root, { "tasks_server.py": PYTHON });
  const folder = await fromCondaForge("redis", "redis-server");
  const redis = folder ? path.join(folder, "bin/redis-server") : "redis-server";
  return {
    /** With no writing to disk, which is its fastest. @type {(port: number) => Command} */
    redis: (port) => ({
      argv: [redis, "--bind", "127.0.0.1", "--port", `${port}`, "--save", ""],
      cwd: root,
    }),
    /** @type {(port: number, redisPort: number) => Command} */
    serve: (port, redisPort) => ({
      argv: [python, "tasks_server.py", `${port}`, `redis://127.0.0.1:${redisPort}/0`],
      cwd: root,
      env: { HOME: root, FASTMCP_CHECK_FOR_UPDATES: "off" },
    }),
  };
}
