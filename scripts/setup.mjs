// Gets what the tests need and the machine lacks.
// @ts-check

import fs from "node:fs";
import path from "node:path";
import { findNginx } from "../tests/support/nginx.mjs";
import { repository } from "../tests/support/paths.mjs";
import { findPostgres } from "../tests/support/postgres.mjs";
import { actionlint, node22, pythonWithMcp } from "../tests/support/tools.mjs";
import { fail, run, succeeds } from "./shell.mjs";

export async function setUp() {
  installNpmPackages();
  await installChromium();
  installNginx();
  installPostgres();
  // The tests would get these as they go; a missing one should not be news after twenty minutes.
  for (const get of [actionlint, node22, pythonWithMcp]) {
    await get().catch((error) => fail(error.message));
  }
}

function installNpmPackages() {
  const lock = fs.readFileSync(path.join(repository, "package-lock.json"), "utf8");
  const stamp = path.join(repository, "node_modules/.installed-lock.json");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === lock) return;
  run("npm", ["ci", "--include=dev"]);
  fs.writeFileSync(stamp, lock);
}

async function installChromium() {
  // Imported late, because it needs the npm packages.
  const { findChromium } = await import("../tests/support/browser.mjs");
  if (findChromium() || installDebianPackages(["chromium", "fonts-dejavu-core"])) return;
  if (!succeeds("npx", ["playwright-core", "install", "chromium"])) {
    fail("cannot get Chromium: install it, and put it on the PATH or its path in CHROMIUM");
  }
}

function installNginx() {
  if (findNginx() || installDebianPackages(["nginx"])) return;
  fail("cannot get nginx: install it, and put it on the PATH or its path in NGINX");
}

function installPostgres() {
  if (findPostgres() || installDebianPackages(["postgresql"])) return;
  fail(
    "cannot get PostgreSQL: install it, and put its programs' folder on the PATH or in POSTGRES_BIN",
  );
}

/**
 * Only as root, as in a container: the tests never ask for a password.
 * @param {string[]} names
 */
function installDebianPackages(names) {
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  return (
    process.getuid?.() === 0 &&
    succeeds("apt-get", ["update", "-qq"]) &&
    succeeds("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...names], { env })
  );
}
