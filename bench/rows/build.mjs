// @ts-check
// The first build of a first project and of a second, and code generation.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { bare } from "../contenders/bare.mjs";
import { PACKAGES as MCP_USE, mcpUse } from "../contenders/mcp-use.mjs";
import { PACKAGES as ORIGINAL, original } from "../contenders/original.mjs";
import { cli, devIn, ours, scaffold } from "../contenders/ours.mjs";
import { install } from "../contenders/project.mjs";
import { cargoTarget, remove, seedLockFile, workFolder, writeFiles } from "../support/files.mjs";
import { answers, lists } from "../support/mcp.mjs";
import { run, withServer } from "../support/process.mjs";
import { inTurn } from "../support/results.mjs";

/** @type {import("../support/results.mjs").Row} */
export async function firstBuild() {
  const [us, rmcp] = [await ours(3), bare(3)];
  const peers = [await original(3), await mcpUse(3)];
  // Downloads are not timed.
  for (const { root } of [us, rmcp]) await run({ argv: ["cargo", "fetch"], cwd: root });

  const cold = (/** @type {typeof rmcp} */ project) => async () => {
    const target = path.join(workFolder, "cold");
    remove(target);
    const { ms } = await run({ ...project.debugBuild, env: { CARGO_TARGET_DIR: target } });
    await withServer((port) => project.serveDebug(port, target), answers);
    remove(target);
    return ms / 1000;
  };
  const [first, second] = peers.map((project) => async () => {
    const { ms } = await run(project.build);
    await withServer(project.serve, answers);
    return ms / 1000;
  });
  const rust = { chapplin: cold(us), "bare rmcp": cold(rmcp) };
  const others = { original: first, "mcp-use": second };
  return async () => [
    {
      work: "First build of a new project",
      unit: "s",
      samples: { ...(await inTurn(3, rust)), ...(await inTurn(1, others)) },
      targets: [{ peer: "bare rmcp", atMost: 1.15 }],
    },
  ];
}

/** @type {import("../support/results.mjs").Row} */
export async function secondProject() {
  const folder = path.join(workFolder, "new");
  const env = { CARGO_TARGET_DIR: undefined, CHAPPLIN_CACHE: path.join(folder, "cache") };
  /** @param {string} name */
  async function firstAnswer(name) {
    const root = path.join(folder, name);
    await scaffold(root);
    return withServer(
      (port) => ({ ...devIn(root)(port), env }),
      async (server) => {
        await lists(server);
        return (performance.now() - server.began) / 1000;
      },
    );
  }
  /** @param {Record<string, string>} packages */
  async function installing(packages) {
    remove(path.join(folder, "peer"));
    const began = performance.now();
    await install("new/peer", packages);
    return (performance.now() - began) / 1000;
  }

  // Downloads are not timed: cargo's and npm's own caches get every package first.
  remove(folder);
  await scaffold(path.join(folder, "fetch"));
  await run({ argv: ["cargo", "fetch"], cwd: path.join(folder, "fetch") });
  for (const packages of [ORIGINAL, MCP_USE]) await installing(packages);
  return async () => {
    const first = await firstAnswer("first");
    const later = [];
    for (const name of ["second", "third", "fourth"]) later.push(await firstAnswer(name));
    const samples = {
      chapplin: later,
      "first project": [first],
      "original's npm install": [await installing(ORIGINAL)],
      "mcp-use's npm install": [await installing(MCP_USE)],
    };
    remove(folder);
    const targets = [{ peer: "first project", atMost: 0.2 }];
    return [{ work: "A second project's first answer under `dev`", unit: "s", samples, targets }];
  };
}

const PARSER = {
  "Cargo.toml": `[package]
name = "parse"
version = "0.1.0"
edition = "2024"

[dependencies]
syn = { version = "3", default-features = false, features = ["full", "parsing"] }

[workspace]
`,
  "src/main.rs": `fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut files = 0;
    for entry in std::fs::read_dir("tools")? {
        let file = syn::parse_file(&std::fs::read_to_string(entry?.path())?)?;
        files += usize::from(!file.items.is_empty());
    }
    println!("{files}");
    Ok(())
}
`,
};

/** @type {import("../support/results.mjs").Row} */
export async function gen() {
  const parser = path.join(workFolder, "rust/parse");
  writeFiles(parser, PARSER);
  seedLockFile(parser);
  await run({ argv: ["cargo", "build", "--release"], cwd: parser });
  const sizes = [await generating(100), await generating(1000)];
  return async () => [await sizes[0](), await sizes[1]()];
}

/** @param {number} tools */
async function generating(tools) {
  const { root } = await ours(tools);
  const register = path.join(root, ".chapplin/register.rs");
  async function chapplin() {
    remove(register);
    const { ms } = await run({ argv: [cli, "gen", "--no-bundle"], cwd: root });
    assert.equal(fs.readFileSync(register, "utf8").match(/add_\d+::tool\b/g)?.length, tools);
    return ms;
  }
  async function syn() {
    const { ms, output } = await run({
      argv: [path.join(cargoTarget, "release/parse")],
      cwd: root,
    });
    assert.equal(Number(output), tools);
    return ms;
  }
  return async () => ({
    work: `\`gen --no-bundle\`, ${tools.toLocaleString("en")} tools`,
    unit: "ms",
    samples: await inTurn(21, { chapplin, syn }),
    targets: [{ peer: "syn", atMost: 3 }],
  });
}
