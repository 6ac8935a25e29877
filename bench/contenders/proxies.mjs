// @ts-check
// Proxies that offer one upstream's tools under their own names.

import fs from "node:fs";
import path from "node:path";
import { pythonWithFastMcp } from "../../tests/support/tools.mjs";
import { cargoTarget, remove, seedLockFile, workFolder, writeFiles } from "../support/files.mjs";
import { run } from "../support/process.mjs";
import { VERSION } from "./fastmcp.mjs";
import { cli } from "./ours.mjs";

/**
 * The upstream is a URL, or a program that takes `--stdio`.
 * @typedef {(upstream: string) => import("./project.mjs").Project["serve"]} Proxy
 */

const RUST = `use chapplin::{Server, Upstream};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let upstream = match std::env::var("UPSTREAM")? {
        url if url.starts_with("http:") => Upstream::http(url),
        program => Upstream::command(program, ["--stdio"]),
    };
    Ok(Server::new("proxy", "0.1.0").proxy("", upstream).run().await?)
}
`;

// A client that is already connected is shared by all calls, as ours is. Given only the address, the
// proxy would connect anew for each.
const PYTHON = `import asyncio
import sys

from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy


async def main(port: int, upstream: str) -> None:
    is_url = upstream.startswith("http:")
    async with Client(upstream if is_url else StdioTransport(upstream, ["--stdio"])) as client:
        await create_proxy(client).run_async(
            transport="http",
            host="127.0.0.1",
            port=port,
            stateless_http=True,
            json_response=True,
            show_banner=False,
            log_level="warning",
        )


asyncio.run(main(int(sys.argv[1]), sys.argv[2]))
`;

/** @returns {Promise<Proxy>} */
export async function ourProxy() {
  const root = path.join(workFolder, "rust", "ours-proxy");
  if (!fs.existsSync(root)) {
    fs.mkdirSync(path.dirname(root), { recursive: true });
    await run({ argv: [cli, "new", root, "--ui", "none", "--no-git"], cwd: workFolder });
    for (const sample of ["tools", "resources", "prompts", "src"]) remove(path.join(root, sample));
    const manifest = fs.readFileSync(path.join(root, "Cargo.toml"), "utf8");
    const withFeature = manifest.replace('runtime" }', 'runtime", features = ["proxy"] }');
    writeFiles(root, { "Cargo.toml": withFeature });
  }
  seedLockFile(root);
  writeFiles(root, { "src/main.rs": RUST });
  await run({ argv: [cli, "gen"], cwd: root });
  await run({ argv: ["cargo", "build", "--release"], cwd: root });
  return (upstream) => (port) => ({
    argv: [path.join(cargoTarget, "release/ours-proxy"), "--port", `${port}`],
    cwd: root,
    env: { UPSTREAM: upstream, CHAPPLIN_NO_CALL_LOG: "1" },
  });
}

/** @returns {Promise<Proxy>} */
export async function fastMcpProxy() {
  const python = await pythonWithFastMcp(VERSION);
  const root = path.join(workFolder, "fastmcp");
  writeFiles(root, { "proxy.py": PYTHON });
  return (upstream) => (port) => ({
    argv: [python, "proxy.py", `${port}`, upstream],
    cwd: root,
    env: { FASTMCP_CHECK_FOR_UPDATES: "off", FASTMCP_HOME: root },
  });
}
