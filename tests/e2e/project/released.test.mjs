// What was written for chapplin 0.1.0 builds and passes its tests after one `chapplin gen`.
//
// The archive holds a project as that version's `new` wrote it, and its examples less their lock file,
// READMEs, simulator and local chain. It never changes, and it spares the test the git history.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { writeExamplesFeatures } from "../../support/cargo.mjs";
import { repository } from "../../support/paths.mjs";
import { DEV_PROFILES, projectAt, scratchFolder } from "../../support/project.mjs";

const released = projectAt(scratchFolder());
await released.run("tar", "-xzf", path.join(repository, "tests/fixtures/released-0.1.0.tar.gz"));
// Above the projects, so that they stay as they were and yet use the dependencies that are built.
released.write(".cargo/config.toml", DEV_PROFILES);

async function upgrade(project) {
  assert.equal(project.read(".chapplin/version"), "0.1.0\n");
  const hasViews = fs.existsSync(project.path("package.json"));
  if (hasViews) project.linkNodeModules();
  await project.chapplin("gen", "--deny-warnings");
  await project.chapplin("gen", "--check");
  if (hasViews) await project.tsc();
}

test("a new project", async () => {
  const project = projectAt(released.path("released-project"));
  await upgrade(project);
  project.seedLockFile();
  await project.run("cargo", "fmt", "--check");
  assert.match((await project.run("cargo", "test")).stdout, /ok\. 2 passed/);
});

test("the examples", async () => {
  // One folder down, so that cargo does not take their builds for those of today's examples.
  const workspace = projectAt(released.path("workspace"));
  fs.mkdirSync(workspace.root);
  fs.renameSync(released.path("examples"), workspace.path("released"));
  fs.renameSync(workspace.path("released/Cargo.toml"), workspace.path("Cargo.toml"));
  const entries = fs.readdirSync(workspace.path("released"), { withFileTypes: true });
  const examples = entries.filter((it) => it.isDirectory()).map((it) => `released/${it.name}`);
  assert.equal(examples.length, 7);
  const members = `members = ${JSON.stringify([...examples, "features"])}`;
  workspace.edit("Cargo.toml", /^members = \[[^\]]*\]/m, members);
  workspace.edit("Cargo.toml", 'path = ".."', `path = ${JSON.stringify(repository)}`);
  await writeExamplesFeatures(workspace.path("features"));
  workspace.seedLockFile();

  for (const example of examples) await upgrade(projectAt(workspace.path(example)));
  const { stdout } = await workspace.run("cargo", "test", "--workspace", "--bins");
  assert.ok(stdout.match(/ \.\.\. ok$/gm).length >= 30, stdout);
});
