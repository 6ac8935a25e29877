// `npm run stamp [VERSION]`: raises the version if a runtime has changed since the last one, and
// regenerates the examples.
//
// A project records the version of the CLI that wrote its runtimes, and an older CLI refuses it. That
// protects a newer runtime only if no two runtimes share a version.
// @ts-check

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cli, repository } from "../tests/support/paths.mjs";
import { isNewer, runtimesHash, STAMPS, stamps, version } from "../tests/support/stamps.mjs";
import { generateExample } from "./checks.mjs";
import { fail, run } from "./shell.mjs";

const [last] = stamps().slice(-1);
const asked = process.argv[2];
if (asked || last.version !== version() || last.hash !== runtimesHash()) {
  stamp(asked ?? nextVersion());
}
run("cargo", ["build", "--locked", "--all-features"]);
for (const name of generateExample.keys())
  run(cli, ["-C", `examples/${name}`, "gen", "--no-bundle"]);
console.log(`The version is ${version()}. Commit what has changed.`);

function nextVersion() {
  if (isNewer(version(), last.version)) return version();
  return last.version.replace(/\d+$/, (/** @type {string} */ it) => `${Number(it) + 1}`);
}

/** @param {string} next */
function stamp(next) {
  if (!/^\d+\.\d+\.\d+$/.test(next) || !isNewer(next, last.version)) {
    fail(`the version must be of the form 1.2.3, and above ${last.version}`);
  }
  const args = ["ls-files", "-z", "Cargo.toml", "*Cargo.lock"];
  const names = execFileSync("git", args, { cwd: repository }).toString().split("\0");
  for (const file of names.filter(Boolean).map((name) => path.join(repository, name))) {
    const entry = /(?<=^name = "chapplin"\r?\nversion = ")[^"]+/m;
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(entry, next));
  }
  fs.appendFileSync(STAMPS, `${next} ${runtimesHash()}\n`);
}
