// macOS and Windows: the CLI, the runtime and their Rust tests are type-checked for both. Nothing is run.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { repository, repositoryTarget } from "../../support/paths.mjs";
import { attempt, run } from "../../support/process.mjs";
import { actionlint, OTHER_TARGETS, rustForOtherSystems } from "../../support/tools.mjs";

/** The crates whose build scripts compile C, which would take each system's own compiler. */
const COMPILE_C = ["ring", "libmimalloc-sys", "libsqlite3-sys"];
const FEATURES = ["--locked", "--all-features"];

/** Cargo's arguments that put fixed outputs in place of those build scripts. */
async function overrides(folder) {
  const metadata = await run("cargo", ["metadata", ...FEATURES, "--format-version=1"], {
    cwd: repository,
  });
  const crates = JSON.parse(metadata.stdout).packages.filter((it) => COMPILE_C.includes(it.name));
  // SQLite's script would also copy its bindings to `OUT_DIR`.
  const sqlite = path.dirname(crates.find((it) => it.name === "libsqlite3-sys").manifest_path);
  const bindings = path.join(folder, "bindgen.rs");
  fs.mkdirSync(folder, { recursive: true });
  fs.cpSync(path.join(sqlite, "sqlite3/bindgen_bundled_version.rs"), bindings, {
    preserveTimestamps: true,
  });
  return OTHER_TARGETS.flatMap((target) =>
    crates.map(
      (it) => `--config=target.${target}.${it.links}.rustc-env.OUT_DIR=${JSON.stringify(folder)}`,
    ),
  );
}

test("the code compiles for macOS and Windows, without a warning", async () => {
  const toolchain = path.join(await rustForOtherSystems(), "bin");
  const folder = path.join(repositoryTarget, "other-systems");
  const targets = OTHER_TARGETS.map((target) => `--target=${target}`);
  const args = [
    "check",
    ...FEATURES,
    "--all-targets",
    "--keep-going",
    ...targets,
    ...(await overrides(folder)),
  ];
  const env = { CARGO_TARGET_DIR: folder, PATH: toolchain + path.delimiter + process.env.PATH };
  const { code, stderr } = await attempt("cargo", args, {
    cwd: repository,
    env,
  });
  const messages = stderr.replace(/^ +(Checking|Compiling) .*\n/gm, "");
  assert.ok(code === 0 && !/^warning/m.test(messages), messages);
});

test("actionlint accepts the workflow that would run the quick tier on each system", async () => {
  await run(await actionlint(), [path.join(repository, ".github/workflows/ci.yml")]);
});
