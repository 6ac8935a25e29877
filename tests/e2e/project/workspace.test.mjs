// Projects in the Cargo set-ups that people have.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { withClippy } from "../../support/cargo.mjs";
import { connectHttp, connectStdio } from "../../support/client.mjs";
import { startDev } from "../../support/dev.mjs";
import { cli, exe, projectsTarget, repository } from "../../support/paths.mjs";
import { run } from "../../support/process.mjs";
import { DEV_PROFILES, projectAt, scratchFolder } from "../../support/project.mjs";

const DEBUG = ["--", "--profile", "dev"];

async function assertGreets(client) {
  const result = await client.callTool({ name: "greet", arguments: { name: "Ada" } });
  assert.deepEqual(result.structuredContent, { message: "Hello, Ada!" });
}

test("`new` twice in a workspace, and once beside its members", async (t) => {
  const workspace = projectAt(scratchFolder());
  workspace.write(
    "Cargo.toml",
    `[workspace]\nresolver = "3"\nmembers = ["apps/*"]\n${DEV_PROFILES}`,
  );
  workspace.seedLockFile();
  const add = (folder) => workspace.chapplin("new", folder, "--ui", "none", "--no-git");
  assert.match((await add("apps/first-member")).stderr, /Joined/);
  assert.match((await add("apps/second-member")).stderr, /Joined/);
  assert.match((await add("not-a-member")).stderr, /Standalone/);

  await workspace.run("cargo", "fmt", "--all", "--check");
  const { code, stdout, stderr } = await withClippy(workspace.root, "test", "--workspace");
  assert.equal(code, 0, stderr + stdout);
  assert.doesNotMatch(stderr, /warning/);
  assert.equal(stdout.match(/greets_by_name \.\.\. ok/g).length, 2);

  projectAt(workspace.path("not-a-member")).seedLockFile();
  for (const folder of ["apps/second-member", "not-a-member"]) {
    await workspace.chapplin("-C", folder, "build", ...DEBUG);
    const binary = workspace.path(`${folder}/dist/${path.basename(folder)}${exe}`);
    await assertGreets(await connectStdio(t, binary));
  }
});

// A `build.target` compiles every dependency again, so this is also the project that has no lock file
// to start from, as a new user's has none.
test("dependencies resolved afresh, a `build.target`, a renamed server and a second binary", async (t) => {
  const project = projectAt(path.join(scratchFolder(), "two-binaries"));
  await run(cli, ["new", project.root, "--ui", "none", "--no-git"]);
  assert.ok(!fs.existsSync(project.path("Cargo.lock")));
  const triple = (await run("rustc", ["--print", "host-tuple"])).stdout.trim();
  project.write(".cargo/config.toml", `[build]\ntarget = "${triple}"\n`);
  project.write("src/bin/chore.rs", 'compile_error!("only the server is built");\nfn main() {}\n');
  const renamed = '\n[[bin]]\nname = "renamed-server"\npath = "src/main.rs"\n';
  project.write("Cargo.toml", project.read("Cargo.toml") + renamed);
  await assert.rejects(project.chapplin("build"), /cannot tell which binary/);
  project.write("chapplin.toml", 'ui = "none"\nbin = "renamed-server"\n');

  await run(cli, ["build", ...DEBUG], { cwd: project.path("tools") });
  assert.ok(fs.existsSync(path.join(projectsTarget, triple, "debug", `renamed-server${exe}`)));
  const rmcp = (project) => project.read("Cargo.lock").match(/name = "rmcp"\s+version = .*/g);
  assert.deepEqual(rmcp(project), rmcp(projectAt(repository)));
  assert.match(project.read(".chapplin/runtime/Cargo.toml"), /^rmcp = \{ version = "=/m);
  assert.deepEqual(fs.readdirSync(project.path("dist")), [`two-binaries${exe}`]);
  await assertGreets(await connectStdio(t, project.path(`dist/two-binaries${exe}`)));

  const dev = await startDev(project);
  t.after(() => dev.stop());
  await assertGreets(await connectHttp(t, dev.mcpUrl));
});
