// Running cargo so that no dependency is compiled twice.

import fs from "node:fs";
import path from "node:path";
import { repository } from "./paths.mjs";
import { attempt, run } from "./process.mjs";

const MANIFEST = path.join(repository, "Cargo.toml");

/** Runs cargo, and fails on a compiler warning too, unless that is about the runtime: clippy has those. */
export async function withoutWarnings(cwd, args, env = {}) {
  const output = await attempt("cargo", [...args, "--message-format=json"], { cwd, env });
  const lines = output.stdout.split("\n");
  const isMessage = (line) => line.startsWith('{"reason":');
  const problems = lines
    .filter(isMessage)
    .map((line) => JSON.parse(line))
    .filter(({ message, manifest_path }) => {
      return message?.level === "warning" ? manifest_path !== MANIFEST : message;
    })
    .map(({ message }) => message.rendered);
  return {
    code: output.code || Number(problems.length > 0),
    stdout: lines.filter((line) => !isMessage(line)).join("\n"),
    stderr: output.stderr + problems.join(""),
  };
}

/**
 * Runs `cargo build` or `cargo test` with clippy as the workspace's compiler, and fails on any warning.
 * `cargo clippy` finds the same lints, but first checks every dependency, though each is built already.
 */
export function withClippy(cwd, ...args) {
  return withoutWarnings(cwd, args, { RUSTC_WORKSPACE_WRAPPER: "clippy-driver" });
}

/** The packages of the workspace in `folder`, as their manifests declare them. */
export async function packagesOf(folder) {
  const args = ["metadata", "--no-deps", "--format-version=1"];
  return JSON.parse((await run("cargo", args, { cwd: folder })).stdout).packages;
}

/** The features of the runtime. */
export async function runtimeFeatures() {
  const [{ features }] = await packagesOf(repository);
  return Object.keys(features).filter((name) => name !== "cli" && name !== "default");
}

/**
 * Writes a library into `folder` that has every dependency of the examples. As a member of another
 * workspace, it gives commands with `--workspace` the examples' set of features, which is built already.
 * With `--bins`, it is not compiled itself.
 */
export async function writeExamplesFeatures(folder) {
  const packages = await packagesOf(path.join(repository, "examples"));
  const isMember = (name) => packages.some((it) => it.name === name);
  const needed = packages
    .flatMap((it) => it.dependencies)
    .filter((it) => it.kind === null && !it.optional && !isMember(it.name));
  const lines = [...new Set(needed.map((it) => it.name))].map((name) => {
    const uses = needed.filter((it) => it.name === name);
    const { path, req } = uses[0];
    const source = path ? `path = ${JSON.stringify(path)}` : `version = "${req}"`;
    const defaults = uses.some((it) => it.uses_default_features);
    const features = JSON.stringify(uses.flatMap((it) => it.features));
    return `${name} = { ${source}, default-features = ${defaults}, features = ${features} }`;
  });
  const head = '[package]\nname = "examples-features"\nedition = "2024"\n\n[dependencies]';
  fs.mkdirSync(path.join(folder, "src"), { recursive: true });
  fs.writeFileSync(path.join(folder, "Cargo.toml"), `${[head, ...lines].join("\n")}\n`);
  fs.writeFileSync(path.join(folder, "src/lib.rs"), "");
}
