// Each example is fit for a host: it passes `chapplin check`, and its README's `install` line works.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { cli, repository } from "../../support/paths.mjs";
import { freePort } from "../../support/ports.mjs";
import { run } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";
import { example, SHARED_BUILD } from "../shipping/support.mjs";

const folder = scratchFolder();
const unusedPort = await freePort();

/** What each needs in order to start. */
const SETTINGS = {
  "ai-image": { AI_IMAGE_STORE: path.join(folder, "images") },
  issues: { ISSUES_DB: ":memory:" },
  oauth: { OAUTH_ISSUER: `http://127.0.0.1:${unusedPort}` },
  tour: {},
  "unity-bridge": { UNITY_TCP_PORT: `${unusedPort}`, UNITY_LIST_WAIT_SECONDS: "0.01" },
  "x402-weather": {
    CLIENT_PRIVATE_KEY: `0x${randomBytes(32).toString("hex")}`,
    X402_SERVER_URL: `http://127.0.0.1:${unusedPort}`,
    X402_LEDGER: path.join(folder, "ledger.jsonl"),
  },
};

for (const [name, env] of Object.entries(SETTINGS)) {
  test(`${name} passes \`check\` with no warning`, async () => {
    await run(cli, ["-C", example(name), "check", "--deny-warnings", ...SHARED_BUILD], { env });
  });
}

for (const name of ["ai-image", "unity-bridge", "x402-weather"]) {
  test(`${name}'s README gets it into a host`, async () => {
    const readme = fs.readFileSync(path.join(example(name), "README.md"), "utf8");
    const args = readme.match(/^chapplin (.*\binstall .*)$/m)[1].split(" ");
    const { stdout } = await run(cli, [...args, "--dry-run"], {
      cwd: args[0] === "-C" ? repository : example(name),
      env: { HOME: folder, XDG_CONFIG_HOME: folder, CLAUDE_CONFIG_DIR: folder },
    });
    const entry = JSON.parse(stdout).mcpServers[name];
    assert.equal(entry.command, path.join(example(name), "dist", name));
    assert.deepEqual(entry.args, ["--stdio"]);
  });
}
