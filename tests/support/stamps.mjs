// Which runtimes each version of the CLI carries.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { repository } from "./paths.mjs";

export const STAMPS = path.join(repository, "tests/fixtures/stamps.txt");

/** All that decides what a project's copies of the runtimes hold. */
const SOURCES = ["Cargo.toml", "client", "src/gen/support", "src/runtime", "templates/runtime"];

/** Every version so far, the oldest first. */
export function stamps() {
  const lines = fs.readFileSync(STAMPS, "utf8").matchAll(/^([\d.]+) (\w+)/gm);
  return [...lines].map(([, version, hash]) => ({ version, hash }));
}

export function version() {
  return fs
    .readFileSync(path.join(repository, "Cargo.toml"), "utf8")
    .match(/^version = "(.*)"/m)[1];
}

export function isNewer(version, other) {
  return version.localeCompare(other, "en", { numeric: true }) > 0;
}

export function runtimesHash(root = repository) {
  const hash = createHash("sha256");
  function add(name) {
    const file = path.join(root, name);
    if (fs.statSync(file).isDirectory()) {
      const children = fs.readdirSync(file).filter((it) => !it.startsWith("."));
      for (const child of children.sort()) add(`${name}/${child}`);
    } else {
      hash.update(`${name}\0${fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n")}\0`);
    }
  }
  for (const name of SOURCES) add(name);
  return hash.digest("hex");
}
