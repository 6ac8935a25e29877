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

/**
 * `COPIES` adds tools at run time, which spares a release build of a thousand files. `MIDDLEWARE` adds
 * middleware that only passes the call on.
 */
const MAIN = `#[path = "../.chapplin/register.rs"]
mod register;

use chapplin::pipeline::{Call, Next};
use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let count = |name| std::env::var(name).map_or(Ok(0), |count| count.parse());
    let mut server = register(chapplin::Server::new("bench", "0.1.0"));
    for copy in 0..count("COPIES")? {
        server = server.tool(tools::add_1::copy(format!("copy_{copy}").leak()));
    }
    for _ in 0..count("MIDDLEWARE")? {
        server = server.around(|call: Call, next: Next| next.run(call));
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

const RUN = `#[tokio::main]
async fn main() -> anyhow::Result<()> {
    Ok(register(chapplin::Server::new("bench", "0.1.0")).run().await?)
}
`;
const MOUNT = '#[path = "../.chapplin/register.rs"]\nmod register;\n\npub use register::*;\n';

/** @param {string} root */
export async function scaffold(root, ui = "none") {
  fs.mkdirSync(path.dirname(root), { recursive: true });
  const argv = [cli, "new", root, "--ui", ui, "--no-install", "--no-git"];
  await run({ argv, cwd: workFolder });
}

/** A scaffold without its samples. @param {string} name */
async function emptyProject(name, ui = "none") {
  const root = path.join(workFolder, "rust", name);
  if (!fs.existsSync(root)) {
    await scaffold(root, ui);
    for (const sample of ["tools", "resources", "prompts", "src"]) remove(path.join(root, sample));
    fs.symlinkSync(path.join(repository, "node_modules"), path.join(root, "node_modules"));
  }
  seedLockFile(root);
  return root;
}

/** @param {string} root @returns {(port: number) => import("../support/process.mjs").Command} */
export const devIn = (root) => (port) => ({ argv: [cli, "dev", "--port", `${port}`], cwd: root });

/**
 * @param {string} root
 * @param {string} edited The folder that holds `tools/add_0.rs`.
 * @returns {Promise<import("./project.mjs").EditedProject>}
 */
async function editable(root, edited = root) {
  await run({ argv: [cli, "gen"], cwd: root });
  await run({ argv: ["cargo", "build"], cwd: root });
  return { editHandler: (extra) => writeFiles(edited, tool(0, extra)), dev: devIn(root) };
}

/** `register.rs` is mounted from `src/lib.rs`. @param {number} tools */
export async function oursInLibrary(tools) {
  const root = await emptyProject(`ours-library-${tools}`);
  const main = `use ours_library_${tools}::register;\n\n${RUN}`;
  writeFiles(root, { "src/lib.rs": MOUNT, "src/main.rs": main, ...filesFor(tools, tool) });
  return editable(root);
}

/**
 * The tools are spread evenly over `crates` libraries, and the server's own crate has none.
 * @param {number} tools
 * @param {number} crates
 */
export async function oursInCrates(tools, crates) {
  const root = await emptyProject(`ours-${tools}-in-${crates}`);
  writeFiles(root, { "src/main.rs": `${MOUNT}\n${RUN}` });
  const folder = (/** @type {number} */ index) => path.join(root, `crates/part_${index % crates}`);
  for (const index of range(crates).filter((it) => !fs.existsSync(folder(it)))) {
    await run({ argv: [cli, "add", "crate", `part_${index}`], cwd: root });
  }
  for (const index of range(tools)) writeFiles(folder(index), tool(index));
  return editable(root, folder(0));
}

/** A copy of `examples/issues`, in a workspace of its own, with `add_0` added. @param {string} key */
export async function issuesExample(key) {
  const workspace = path.join(workFolder, "rust/examples");
  const root = path.join(workspace, "issues");
  remove(root);
  const filter = (/** @type {string} */ file) => !/node_modules|\.db|\.env$/.test(file);
  fs.cpSync(path.join(repository, "examples/issues"), root, { recursive: true, filter });
  fs.symlinkSync(path.join(repository, "node_modules"), path.join(root, "node_modules"));
  const manifest = fs
    .readFileSync(path.join(repository, "examples/Cargo.toml"), "utf8")
    .replace(/members = \[[^\]]*\]/, 'members = ["issues"]')
    .replace('path = ".."', `path = ${JSON.stringify(repository)}`);
  writeFiles(workspace, { "Cargo.toml": manifest });
  seedLockFile(workspace);
  writeFiles(root, { ".env": `ISSUES_KEYS='bench=${key}'\n`, ...tool(0) });
  return editable(root);
}

/** The server that the tests' misbehaving clients are written for, in a release build. */
export async function workload() {
  const root = await emptyProject("workload");
  const main = fs.readFileSync(path.join(repository, "tests/servers/src/bin/workload.rs"), "utf8");
  writeFiles(root, { "src/main.rs": main });
  await run({ argv: [cli, "gen"], cwd: root });
  await run({ argv: ["cargo", "build", "--release"], cwd: root });
  const binary = path.join(cargoTarget, "release/workload");
  return (/** @type {number} */ port) => ({ argv: [binary, "--port", `${port}`], cwd: root });
}

/**
 * With a `ui`, every tool has a view.
 * @param {number} tools
 * @returns {Promise<import("./project.mjs").RustProject & import("./project.mjs").ViewProject>}
 */
export async function ours(tools, ui = "none") {
  const name = ui === "none" ? `ours-${tools}` : `ours-${tools}-${ui}`;
  const root = await emptyProject(name, ui);
  writeFiles(root, { "src/main.rs": MAIN, ...filesFor(tools, tool) });
  if (ui !== "none") writeFiles(root, filesFor(tools, view));
  await run({ argv: [cli, "gen"], cwd: root });
  /** @param {number} port @param {string} folder */
  const serve = (port, folder) => ({
    argv: [path.join(folder, name), "--port", `${port}`],
    cwd: root,
    // No peer logs its calls either.
    env: { CHAPPLIN_NO_CALL_LOG: "1" },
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
