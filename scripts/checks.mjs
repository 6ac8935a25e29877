// The jobs that are not end-to-end tests: linters, Rust tests, and the checks of the examples.
// @ts-check

import fs from "node:fs";
import path from "node:path";
import { withClippy } from "../tests/support/cargo.mjs";
import { cli, repository } from "../tests/support/paths.mjs";
import { attempt, run } from "../tests/support/process.mjs";

/** @import { Job } from "./jobs.mjs" */

/** Two cargos in one target folder wait for each other, which would also stall `dev`'s rebuilds. */
export const REPOSITORY_TARGET = "the repository's target folder";
export const PROJECTS_TARGET = "the projects' target folder";

/** Undoes the tests' usual environment, which names the projects' target folder. */
export const AT_ROOT = { cwd: repository, env: { CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR } };

export const EXAMPLES = path.join(repository, "examples");

const CHECKED_FOLDERS = [".", "bench", "devtools", "scripts", "examples/unity-bridge/simulator"];

/** The same for every command, since each other set of features builds rmcp and much else again. */
const FEATURES = ["--locked", "--all-features"];

/**
 * @param {string} name
 * @param {string[]} args
 * @returns {Job}
 */
function cargo(name, ...args) {
  // A snapshot that differs fails, and is not rewritten unless the caller asks.
  const env = { ...AT_ROOT.env, INSTA_UPDATE: process.env.INSTA_UPDATE ?? "no" };
  const locks = args[0] === "fmt" ? [] : [REPOSITORY_TARGET];
  return { name, locks, run: () => attempt("cargo", args, { ...AT_ROOT, env }) };
}

/**
 * @param {string} script
 * @param {string[]} args
 */
function npmProgram(script, ...args) {
  return attempt(process.execPath, [path.join("node_modules", script), ...args], AT_ROOT);
}

/** @param {string} folder */
function tsc(folder) {
  return npmProgram("typescript/bin/tsc", "--noEmit", "-p", folder);
}

export const buildCli = cargo("build the CLI", "build", ...FEATURES);

/** @type {Job[]} */
export const lint = [
  cargo("clippy", "clippy", ...FEATURES, "--all-targets", "--", "-D", "warnings"),
  cargo("rustfmt", "fmt", "--check"),
  { name: "biome", run: () => npmProgram("@biomejs/biome/bin/biome", "ci", "--error-on-warnings") },
  ...CHECKED_FOLDERS.map((folder) => ({ name: `tsc -p ${folder}`, run: () => tsc(folder) })),
];

export const rust = cargo("cargo test", "test", ...FEATURES, "--no-fail-fast");

/**
 * Checks an example's committed `.chapplin`, and bundles its views. There is one job for each name.
 * @type {Map<string, Job>}
 */
export const generateExample = new Map(
  fs
    .readdirSync(EXAMPLES)
    .filter((name) => fs.existsSync(path.join(EXAMPLES, name, "chapplin.toml")))
    .map((name) => [name, { name: `gen ${name}`, needs: [buildCli], run: () => generate(name) }]),
);

/** @param {string} name */
async function generate(name) {
  const options = { cwd: path.join(EXAMPLES, name) };
  const check = await attempt(cli, ["gen", "--check", "--deny-warnings"], options);
  const generated = await run(cli, ["gen"], options);
  // The examples commit `.chapplin` as any project does, but for its copy of our own `client`.
  const stale = [...check.stdout.matchAll(/^(?:--- a|\+\+\+ b)\/(.+)/gm)].map((match) => match[1]);
  const onlyClient = stale.length > 0 && stale.every((it) => it.startsWith(".chapplin/client/"));
  return onlyClient ? generated : check;
}

/** @type {Job[]} */
export const examples = [
  {
    name: "clippy and cargo test in examples",
    after: [...generateExample.values()],
    locks: [PROJECTS_TARGET],
    run: () => withClippy(EXAMPLES, "test", "--locked", "--no-fail-fast"),
  },
  {
    name: "rustfmt in examples",
    run: () => attempt("cargo", ["fmt", "--check"], { cwd: EXAMPLES }),
  },
  ...[...generateExample]
    .filter(([name]) => fs.existsSync(path.join(EXAMPLES, name, "package.json")))
    .map(([name, generated]) => ({
      name: `tsc -p examples/${name}`,
      after: [generated],
      run: () => tsc(`examples/${name}`),
    })),
];
