// Projects to test on: fresh scaffolds, and the examples.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { cli, exe, projectsTarget, repository } from "./paths.mjs";
import { run } from "./process.mjs";

/** A new project's settings for its dependencies, with which they are already built. */
export const DEV_PROFILES = fs
  .readFileSync(path.join(repository, "examples/Cargo.toml"), "utf8")
  .match(/^\[profile\.dev\].*(?=^\[profile\.dev\.package\.chapplin\])/ms)[0];

/** A new empty folder that goes when the test process ends. */
export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "chapplin-")));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The means to read, change and generate the project in `root`. */
export function projectAt(root) {
  const project = {
    root,
    path: (file) => path.join(root, file),
    read: (file) => fs.readFileSync(project.path(file), "utf8"),
    write(file, text) {
      fs.mkdirSync(path.dirname(project.path(file)), { recursive: true });
      fs.writeFileSync(project.path(file), text);
    },
    /** As many editors save: no reader finds the file empty. */
    saveAtomically(file, text) {
      project.write(`${file}.tmp1`, text);
      fs.renameSync(project.path(`${file}.tmp1`), project.path(file));
    },
    /** Replaces text that must be there. */
    edit(file, from, to) {
      const before = project.read(file);
      const after = before.replace(from, () => to);
      if (after === before) throw new Error(`${file} does not hold ${from}`);
      project.write(file, after);
    },
    remove: (file) => fs.rmSync(project.path(file), { recursive: true }),
    run: (command, ...args) => run(command, args, { cwd: root }),
    chapplin: (...args) => project.run(cli, ...args),
    tsc: (...args) =>
      project.run(process.execPath, "node_modules/typescript/bin/tsc", "--noEmit", ...args),
    /** Uses the repository's npm packages, so that none is fetched. */
    linkNodeModules() {
      const link = project.path("node_modules");
      fs.symlinkSync(path.join(repository, "node_modules"), link, "junction");
    },
    /** Starts from the examples' versions of every crate, which are already built. */
    seedLockFile() {
      fs.copyFileSync(path.join(repository, "examples/Cargo.lock"), project.path("Cargo.lock"));
    },
  };
  return project;
}

/**
 * Runs `chapplin new`, then has the project use the repository's runtime and npm packages, so that
 * nothing is fetched or built twice. Projects share a target folder: give each a name of its own.
 */
export async function scaffold(name, { ui = "preact", flags = [] } = {}) {
  const project = projectAt(path.join(scratchFolder(), name));
  await run(cli, ["new", project.root, "--ui", ui, "--no-install", "--no-git", ...flags]);
  const dependency = `chapplin = { path = ${JSON.stringify(repository)}, default-features = false }`;
  project.edit("Cargo.toml", /^chapplin = .*$/m, dependency);
  project.seedLockFile();
  project.linkNodeModules();
  await project.chapplin("gen", "--no-bundle");
  return project;
}

/** Generates and builds an example (a debug build), and returns the path of one of its binaries. */
export async function buildExample(name, binary = name) {
  if (!prebuilt(binary)) await projectAt(path.join(repository, "examples", name)).chapplin("gen");
  return buildBinary(binary);
}

/** Builds one binary of the examples' workspace, such as a server of `tests/servers/src/bin`. */
export async function buildBinary(binary) {
  if (prebuilt(binary)) return prebuilt(binary);
  // With `--workspace`, every binary has the same features, and so shares one build of the runtime.
  const args = ["build", "--locked", "--workspace", "--bin", binary];
  await run("cargo", args, { cwd: path.join(repository, "examples") });
  return path.join(projectsTarget, "debug", binary + exe);
}

/** The binary, if `npm test` has built it ahead. It does so for each name that a test gives as a literal. */
function prebuilt(binary) {
  const folder = process.env.CHAPPLIN_TEST_SERVERS;
  const file = folder && path.join(folder, binary + exe);
  return file && fs.existsSync(file) ? file : undefined;
}
