// `npm run stamp [VERSION]`: raises the version if a runtime has changed since the last one.
//
// A project records the version of the CLI that wrote its runtimes, and an older CLI refuses it. That
// protects a newer runtime only if no two runtimes share a version.
// @ts-check

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { repository } from "../tests/support/paths.mjs";
import { isNewer, runtimesHash, STAMPS, stamps, version } from "../tests/support/stamps.mjs";
import { fail } from "./shell.mjs";

const [last] = stamps().slice(-1);
const current = version();
const asked = process.argv[2];
if (!asked && last.version === current && last.hash === runtimesHash()) {
  console.log(`No runtime has changed since ${current}.`);
  process.exit(0);
}
const nextPatch = last.version.replace(/\d+$/, (/** @type {string} */ it) => `${Number(it) + 1}`);
const next = asked ?? (isNewer(current, last.version) ? current : nextPatch);
if (!/^\d+\.\d+\.\d+$/.test(next) || !isNewer(next, last.version)) {
  fail(`the version must be of the form 1.2.3, and above ${last.version}`);
}

const patterns = ["Cargo.toml", "*Cargo.lock", "examples/*.chapplin/version"];
const listed = execFileSync("git", ["ls-files", "-z", ...patterns], { cwd: repository });
for (const name of listed.toString().split("\0").filter(Boolean)) {
  const file = path.join(repository, name);
  const before = name.endsWith("version")
    ? /^()[\d.]+/
    : /(^name = "chapplin"\r?\nversion = ")[^"]+/m;
  const text = fs.readFileSync(file, "utf8");
  fs.writeFileSync(
    file,
    text.replace(before, (_, head) => head + next),
  );
}
fs.appendFileSync(STAMPS, `${next} ${runtimesHash()}\n`);
console.log(`The version is now ${next}. Commit the result.`);
