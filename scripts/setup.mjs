// Gets what the tests need and the machine lacks.
// @ts-check

import fs from "node:fs";
import path from "node:path";
import { findNginx } from "../tests/support/nginx.mjs";
import { repository } from "../tests/support/paths.mjs";
import { findPostgres } from "../tests/support/postgres.mjs";
import * as tools from "../tests/support/tools.mjs";
import { run, succeeds } from "./shell.mjs";

/**
 * How to get each program. That is done before the test files whose source has its name, in any case.
 * @type {Record<string, () => Promise<unknown>>}
 */
export const TOOLS = {
  ...Object.fromEntries(Object.entries(tools).filter(([, get]) => get.length === 0)),
  browser: installChromium,
  nginx: installNginx,
  postgres: installPostgres,
};

export function installNpmPackages() {
  const lock = fs.readFileSync(path.join(repository, "package-lock.json"), "utf8");
  const stamp = path.join(repository, "node_modules/.installed-lock.json");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === lock) return;
  // A link leads to packages that other checkouts use too, and `npm ci` would delete them.
  if (fs.lstatSync(path.dirname(stamp), { throwIfNoEntry: false })?.isSymbolicLink()) return;
  run("npm", ["ci", "--include=dev"]);
  fs.writeFileSync(stamp, lock);
}

async function installChromium() {
  // Imported late, because it needs the npm packages.
  const { findChromium } = await import("../tests/support/browser.mjs");
  if (findChromium() || (await tools.fromDebian(["chromium", "fonts-dejavu-core"]))) return;
  if (!succeeds("npx", ["playwright-core", "install", "chromium"])) {
    throw new Error(
      "cannot get Chromium: install it, and put it on the PATH or its path in CHROMIUM",
    );
  }
}

async function installNginx() {
  if (findNginx() || (await tools.fromDebian(["nginx"]))) return;
  if (await tools.fromCondaForge("nginx", "nginx")) return;
  throw new Error("cannot get nginx: install it, and put it on the PATH or its path in NGINX");
}

async function installPostgres() {
  if (findPostgres() || (await tools.fromDebian(["postgresql"]))) return;
  if (await tools.fromCondaForge("postgresql", "postgresql")) return;
  throw new Error(
    "cannot get PostgreSQL: install it, and name its programs' folder in POSTGRES_BIN",
  );
}
