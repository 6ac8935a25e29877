// How `chapplin dev` starts and ends: its port, its first build, and its children.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { before, test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { cli } from "../../support/paths.mjs";
import { attempt, start, waitFor } from "../../support/process.mjs";
import { allGone, bareProject, descendants, execute, tool, watchedCargo } from "./support.mjs";

let project;

async function running(t, options) {
  const dev = await startDev(project, [], options);
  t.after(() => dev.stop());
  return dev;
}

before(async () => {
  project = await bareProject("dev-process", {
    "tools/spawn.rs": tool("spawn", 'std::process::Command::new("sleep").arg("600").spawn()?.id()'),
  });
  // The server is not named after its package, and is not the only binary.
  project.write("src/bin/dev-process-other.rs", "fn main() {}\n");
  const bin = '[[bin]]\nname = "dev-renamed"\npath = "src/main.rs"\n\n[dependencies]\n';
  project.edit("Cargo.toml", "[dependencies]\n", bin);
  project.edit("chapplin.toml", "[dev]", 'bin = "dev-renamed"\n[dev]');
});

test("a taken --port fails before anything is built", async (t) => {
  const taken = net.createServer().listen(0, "127.0.0.1");
  t.after(() => taken.close());
  await once(taken, "listening");
  const { port } = taken.address();
  const cargo = watchedCargo();
  const options = { cwd: project.root, env: cargo.env };
  const { code, stderr } = await attempt(cli, ["dev", "--port", String(port)], options);
  assert.equal(code, 1);
  assert.match(stderr, new RegExp(`^error: port ${port} is in use`));
  assert.equal(cargo.runs("build"), 0);
});

test("a taken default port moves on, and says so", async (t) => {
  // If another program has the port already, it is taken just the same.
  const taken = net.createServer().listen(5173, "127.0.0.1");
  t.after(() => taken.close());
  await once(taken, "listening").catch(() => {});
  const dev = start(cli, ["dev"], { cwd: project.root });
  t.after(() => dev.stop());
  const [, url] = await dev.printed(/5173 is in use\n\s*Page (\S+)\n/);
  assert.notEqual(new URL(url).port, "5173");
  assert.equal((await fetch(url)).status, 200);
});

test("the page is up during the first build, and a call waits for it", async (t) => {
  const cargo = watchedCargo();
  cargo.hold();
  const dev = await running(t, { env: cargo.env, ready: false });
  await waitFor("the build", () => cargo.runs("build") > 0);
  assert.match(await (await fetch(dev.url)).text(), /<html/);
  const { status, progress, generation } = await dev.status();
  assert.deepEqual([status, progress.message, generation], ["building", "Compiling", 0]);
  const call = execute(dev, "word");
  cargo.release();
  assert.equal(await call, "one");
});

test("a project that plain cargo built is not built again", async (t) => {
  project.say("two");
  const { stdout } = await project.run("cargo", "build", "--message-format=json");
  const [, executable] = stdout.match(/"executable":"([^"]*dev-renamed)"/);
  const built = fs.statSync(executable).mtimeMs;
  assert.equal(await execute(await running(t), "word"), "two");
  assert.equal(fs.statSync(executable).mtimeMs, built);
});

test("a project that is broken from the start serves no older build, and recovers", async (t) => {
  project.write("tools/word.rs", tool("word", "missing_value"));
  const dev = await running(t, { ready: false });
  assert.match(await execute(dev, "word"), /the project does not build/);
  project.say("three");
  assert.equal(await execute(dev, "word"), "three");
});

test("missing npm packages are installed", async (t) => {
  const other = await bareProject("dev-install", {
    "package.json": '{ "type": "module", "dependencies": { "local": "file:./local" } }',
    "package-lock.json": "{}",
    "local/package.json": '{ "name": "local", "version": "1.0.0" }',
    "tools/word.tsx": "export const app = {};",
  });
  fs.unlinkSync(other.path("node_modules"));
  const cargo = watchedCargo();
  cargo.hold();
  const env = { ...cargo.env, npm_config_offline: "true", npm_config_audit: "false" };
  const dev = await startDev(other, [], { env, ready: false });
  t.after(() => dev.stop());
  await dev.printed(/Updated the npm packages, with npm/);
  assert.ok(fs.existsSync(other.path("node_modules/local/package.json")));
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"]) {
  test(`no child outlives ${signal}`, async (t) => {
    const cargo = watchedCargo();
    const dev = await running(t, { env: cargo.env });
    const sleeper = Number(await execute(dev, "spawn"));
    const builds = cargo.runs("build");
    cargo.hold();
    project.write(".env", `SIGNAL=${signal}\n`);
    await waitFor("a build", () => cargo.runs("build") > builds);
    const children = descendants(dev.child.pid);
    assert.ok(children.some((it) => it.pid === sleeper));
    assert.equal(await dev.stop(signal), signal === "SIGKILL" ? signal : 0);
    await allGone(children);
  });
}
