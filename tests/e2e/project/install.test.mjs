// The installed CLI carries all that it needs: its source is gone by the time that it runs.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { connectHttp, connectStdio } from "../../support/client.mjs";
import { exe, repository, repositoryTarget } from "../../support/paths.mjs";
import { BUILD_TIMEOUT, run, start } from "../../support/process.mjs";
import { projectAt, scratchFolder } from "../../support/project.mjs";

// Not the repository's own target folder, where cargo would take the copy for the original.
const env = { CARGO_TARGET_DIR: path.join(repositoryTarget, "install") };

// The CLI's dependencies are built already.
for (const part of [".fingerprint", "build", "deps"]) {
  const copy = path.join(env.CARGO_TARGET_DIR, "debug", part);
  if (fs.existsSync(copy)) continue;
  fs.cpSync(path.join(repositoryTarget, "debug", part), copy, {
    recursive: true,
    preserveTimestamps: true,
  });
}

/** A git repository of the working tree, so that uncommitted changes are tested too. */
async function checkout() {
  const root = path.join(scratchFolder(), "checkout");
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  for (const file of (await run("git", listing, { cwd: repository })).stdout.split("\0")) {
    const source = path.join(repository, file);
    if (file && fs.existsSync(source)) fs.cpSync(source, path.join(root, file));
  }
  const identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"];
  for (const args of [["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]]) {
    await run("git", [...identity, ...args], { cwd: root });
  }
  return root;
}

async function install(...source) {
  const root = scratchFolder();
  // A packaged file has an old date, so cargo would keep the build of an earlier run.
  await run("cargo", ["clean", "--package", "chapplin"], { cwd: repository, env });
  await run("cargo", ["install", "--debug", "--locked", "--root", root, ...source], {
    cwd: root,
    env,
  });
  return path.join(root, "bin", `chapplin${exe}`);
}

async function assertWorks(t, installed, name) {
  const project = projectAt(path.join(scratchFolder(), name));
  await run(installed, ["new", project.root, "--no-install", "--no-git"]);
  project.seedLockFile();
  project.linkNodeModules();
  // Every way of installing one version writes the same files.
  await project.chapplin("gen", "--check");

  const dev = start(installed, ["dev", "--port", "0"], { cwd: project.root });
  t.after(() => dev.stop());
  const [url] = await dev.printed(/http:\/\/127\.0\.0\.1:\d+/);
  assert.match(await (await fetch(url)).text(), /<title>/);
  await dev.printed(/Ready/, BUILD_TIMEOUT);
  await assertServesView(await connectHttp(t, `${url}/mcp`));
  await dev.stop();

  await project.run(installed, "build", "--", "--profile", "dev");
  project.remove(".chapplin");
  await assertServesView(await connectStdio(t, project.path(`dist/${name}${exe}`)));
}

async function assertServesView(client) {
  const result = await client.callTool({ name: "make_palette", arguments: { hue: 0 } });
  assert.equal(result.structuredContent.swatches.length, 5);
  const { contents } = await client.readResource({ uri: "ui://make_palette/app.html" });
  assert.match(contents[0].text, /<script/);
}

test("from the crate that `cargo package` makes", async (t) => {
  const source = await checkout();
  await run("cargo", ["package", "--locked", "--no-verify", "--target-dir", "target"], {
    cwd: source,
  });
  const packages = path.join(source, "target/package");
  const crate = fs.readdirSync(packages).find((file) => file.endsWith(".crate"));
  const unpacked = scratchFolder();
  await run("tar", ["-xzf", path.join(packages, crate), "--strip-components=1", "-C", unpacked]);
  fs.rmSync(source, { recursive: true });
  const installed = await install("--path", unpacked);
  fs.rmSync(unpacked, { recursive: true });
  await assertWorks(t, installed, "from-crate");
});

test("from a git URL", async (t) => {
  const source = await checkout();
  const installed = await install("--git", pathToFileURL(source).href, "chapplin");
  fs.rmSync(source, { recursive: true });
  await assertWorks(t, installed, "from-git");
});
