// Every check of the repository. `npm test -- lint rust` runs only the steps that it names.
// @ts-check

import fs from "node:fs";
import path from "node:path";
import { cli, env, repository } from "../tests/support/paths.mjs";
import { attempt } from "../tests/support/process.mjs";
import { setUp } from "./setup.mjs";
import { fail, run } from "./shell.mjs";

const CLIPPY = ["clippy", "--locked", "--all-targets", "--", "-D", "warnings"];

const CHECKED_FOLDERS = [".", "bench", "devtools", "scripts", "examples/unity-bridge/simulator"];

/** @type {Record<string, () => void | Promise<void>>} */
const steps = {
  lint() {
    run("cargo", ["fmt", "--check"]);
    run("npx", ["biome", "ci", "--error-on-warnings"]);
    for (const folder of CHECKED_FOLDERS) run("npx", ["tsc", "-p", folder]);
    run("cargo", CLIPPY);
    run("cargo", ["clippy", "--locked", "--lib", "--all-features", "--", "-D", "warnings"]);
  },

  rust() {
    // A snapshot that differs fails, and is not rewritten unless the caller asks.
    run("cargo", ["test", "--locked"], { env: { INSTA_UPDATE: "no", ...process.env } });
  },

  examples() {
    run("cargo", ["build", "--locked"]);
    for (const manifest of find("examples", /^[^/]+\/chapplin\.toml$/)) {
      const example = path.join(repository, path.dirname(manifest));
      const hasViews = fs.existsSync(path.join(example, "package.json"));
      // The examples commit `.chapplin` as any project does, but for its copy of our own `client`.
      const copy = path.join(example, ".chapplin/client");
      fs.rmSync(copy, { recursive: true, force: true });
      if (hasViews) fs.cpSync(path.join(repository, "client"), copy, { recursive: true });
      run(cli, ["-C", example, "gen", "--check", "--deny-warnings"]);
      if (hasViews) run("npx", ["tsc", "--noEmit", "-p", example]);
    }
    const options = { cwd: path.join(repository, "examples"), env };
    run("cargo", ["fmt", "--check"], options);
    run("cargo", CLIPPY, options);
    run("cargo", ["test", "--locked"], options);
  },

  async e2e() {
    run("cargo", ["build", "--locked"]);
    // Files that run cargo go one at a time: they share a target folder, whose lock would stall each
    // other's rebuilds. The views' other files run beside them, and report afterwards.
    const flags = ["--test", "--test-concurrency=1", "--test-reporter=spec"];
    const files = find("tests/e2e", /\.test\.mjs$/);
    const beside = files.filter((file) => /\/views\/(?!dev\.|server\.)/.test(file));
    const inTurn = files.filter((file) => !beside.includes(file));
    // The tests work out the projects' target folder from the repository's own.
    const options = { cwd: repository, env: { CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR } };
    const results = await Promise.all([
      attempt(process.execPath, [...flags, ...inTurn], { ...options, stdio: "inherit" }),
      attempt(process.execPath, [...flags, ...beside], options),
    ]);
    for (const { stdout, stderr } of results) console.log(stdout + stderr);
    // Not `fail`, which would cut off the report in a pipe.
    if (results.some(({ code }) => code !== 0)) process.exitCode = 1;
  },
};

/**
 * The files at most one folder below `folder` whose path from there matches.
 * @param {string} folder
 * @param {RegExp} pattern
 */
function find(folder, pattern) {
  /** @param {string} name */
  const list = (name) => {
    const full = path.join(repository, folder, name);
    if (!fs.statSync(full).isDirectory()) return [name];
    return fs.readdirSync(full).map((child) => `${name}/${child}`);
  };
  const names = fs.readdirSync(path.join(repository, folder)).flatMap(list);
  return names.filter((name) => pattern.test(name)).map((name) => `${folder}/${name}`);
}

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(steps);
const unknown = wanted.find((name) => !Object.hasOwn(steps, name));
if (unknown)
  fail(`there is no step \`${unknown}\`; the steps are ${Object.keys(steps).join(", ")}`);

await setUp();
for (const name of wanted) {
  const started = Date.now();
  await steps[name]();
  console.error(`\n${name}: done in ${Math.round((Date.now() - started) / 1000)} s\n`);
}
