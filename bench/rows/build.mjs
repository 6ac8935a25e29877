// @ts-check
// A project's first build, and code generation.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { bare } from "../contenders/bare.mjs";
import { mcpUse } from "../contenders/mcp-use.mjs";
import { original } from "../contenders/original.mjs";
import { cli, ours } from "../contenders/ours.mjs";
import { cargoTarget, remove, seedLockFile, workFolder, writeFiles } from "../support/files.mjs";
import { answers } from "../support/mcp.mjs";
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
  const contenders = {
    chapplin: cold(us),
    "bare rmcp": cold(rmcp),
    original: first,
    "mcp-use": second,
  };
  return async () => [
    {
      work: "First build of a new project",
      unit: "s",
      samples: await inTurn(1, contenders),
      targets: [{ peer: "bare rmcp", atMost: 1.15 }],
    },
  ];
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
