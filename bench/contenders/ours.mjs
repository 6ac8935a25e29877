// @ts-check
// Projects on this repository's chapplin, as `chapplin new` makes them.

import fs from "node:fs";
import path from "node:path";
import { repository } from "../../tests/support/paths.mjs";
import {
  cargoTarget,
  filesFor,
  range,
  remove,
  seedLockFile,
  workFolder,
  writeFiles,
} from "../support/files.mjs";
import { run } from "../support/process.mjs";
import { RUST_TYPES, viewMarkup } from "./project.mjs";

const target = path.join(repository, "target");
export const cli = path.join(target, "release/chapplin");

export const buildCli = () =>
  run({
    argv: ["cargo", "build", "--release", "--bin", "chapplin", "--target-dir", target],
    cwd: repository,
  });

/** `COPIES` adds tools at run time, which spares a release build of a thousand files. */
const MAIN = `#[path = "../.chapplin/register.rs"]
mod register;

use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut server = register(chapplin::Server::new("bench", "0.1.0"));
    for copy in 0..std::env::var("COPIES").map_or(Ok(0), |count| count.parse())? {
        server = server.tool(tools::add_1::copy(format!("copy_{copy}").leak()));
    }
    Ok(server.run().await?)
}
`;

const COPY = `
pub fn copy(name: &'static str) -> Tool {
    define_tool(name, add).description("Add two amounts")
}
`;

/** @param {number} index */
const tool = (index, extra = 0) => ({
  [`tools/add_${index}.rs`]: `use chapplin::prelude::*;

${RUST_TYPES}
pub fn tool() -> Tool {
    define_tool("add_${index}", add).description("Add two amounts")
}

async fn add(Input { a, b, unit }: Input, _cx: Ctx) -> Result<Output> {
    Ok(Output { sum: a + b + ${index + extra}, unit })
}
${index === 1 ? COPY : ""}`,
});

/** @param {number} index */
const view = (index, text = `view ${index}`) => ({
  [`tools/add_${index}.tsx`]: `import { defineApp } from "chapplin";
import type { tool } from "./add_${index}.rs";

export const app = defineApp<typeof tool>({ ui: () => ${viewMarkup(text)} });
`,
});

/**
 * The tools are spread evenly over `crates` libraries, and the server's own crate has none.
 * @param {number} tools
 * @param {number} crates
 * @returns {Promise<Pick<import("./project.mjs").DevProject, "root" | "editHandler" | "dev">>}
 */
export async function oursInCrates(tools, crates) {
  const root = path.join(workFolder, "rust", `ours-${tools}-in-${crates}`);
  if (!fs.existsSync(root)) {
    fs.mkdirSync(path.dirname(root), { recursive: true });
    await run({ argv: [cli, "new", root, "--ui", "none", "--no-git"], cwd: workFolder });
    for (const sample of ["tools", "resources", "prompts"]) remove(path.join(root, sample));
    for (const index of range(crates)) {
      await run({ argv: [cli, "add", "crate", `part_${index}`], cwd: root });
    }
  }
  /** @param {number} index */
  const write = (index, extra = 0) =>
    writeFiles(path.join(root, `crates/part_${index % crates}`), tool(index, extra));
  for (const index of range(tools)) write(index);
  seedLockFile(root);
  await run({ argv: [cli, "gen"], cwd: root });
  await run({ argv: ["cargo", "build"], cwd: root });
  return {
    root,
    editHandler: (extra) => write(0, extra),
    dev: (port) => ({ argv: [cli, "dev", "--port", `${port}`], cwd: root }),
  };
}

/**
 * With a `ui`, every tool has a view.
 * @param {number} tools
 * @returns {Promise<import("./project.mjs").RustProject & import("./project.mjs").ViewProject>}
 */
export async function ours(tools, ui = "none") {
  const name = ui === "none" ? `ours-${tools}` : `ours-${tools}-${ui}`;
  const root = path.join(workFolder, "rust", name);
  if (!fs.existsSync(root)) {
    fs.mkdirSync(path.dirname(root), { recursive: true });
    const argv = [cli, "new", root, "--ui", ui, "--no-install", "--no-git"];
    await run({ argv, cwd: workFolder });
    for (const sample of ["tools", "resources", "prompts", "src"]) remove(path.join(root, sample));
    fs.symlinkSync(path.join(repository, "node_modules"), path.join(root, "node_modules"));
  }
  seedLockFile(root);
  writeFiles(root, { "src/main.rs": MAIN, ...filesFor(tools, tool) });
  if (ui !== "none") writeFiles(root, filesFor(tools, view));
  await run({ argv: [cli, "gen"], cwd: root });
  /** @param {number} port @param {string} folder */
  const serve = (port, folder) => ({
    argv: [path.join(folder, name), "--port", `${port}`],
    cwd: root,
  });
  return {
    root,
    editHandler: (extra) => writeFiles(root, tool(0, extra)),
    editView: (text) => writeFiles(root, view(0, text)),
    build: { argv: ["cargo", "build", "--release"], cwd: root },
    debugBuild: { argv: ["cargo", "build"], cwd: root },
    dev: (port) => ({ argv: [cli, "dev", "--port", `${port}`], cwd: root }),
    serve: (port) => serve(port, path.join(cargoTarget, "release")),
    serveDebug: (port, target = cargoTarget) => serve(port, path.join(target, "debug")),
  };
}
