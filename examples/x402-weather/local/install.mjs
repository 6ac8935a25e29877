// Installs this folder's npm packages. Import the files that need them only after that.

import { spawnSync } from "node:child_process";
import fs from "node:fs";

/** Does nothing if the packages of this lock file are already there. */
export function install() {
  const lock = fs.readFileSync(new URL("package-lock.json", import.meta.url), "utf8");
  const stamp = new URL("node_modules/.installed", import.meta.url);
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === lock) return;

  console.error("Installing the local chain's npm packages, once");
  // npm picks the platform's anvil from the optional packages. On Windows, npm needs a shell.
  const flags = ["--ignore-scripts", "--include=dev", "--include=optional", "--no-audit"];
  const { status } = spawnSync("npm", ["ci", ...flags, "--no-fund"], {
    cwd: new URL(".", import.meta.url),
    stdio: ["ignore", 2, 2],
    shell: process.platform === "win32",
  });
  if (status !== 0) throw new Error("`npm ci` failed in local/: fix that, and run this again");
  fs.writeFileSync(stamp, lock);
}
