// What `chapplin dev` gives its servers, what it restores when files vanish, and what it cleans up.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { projectsTarget } from "../../support/paths.mjs";
import { waitFor } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";
import { allGone, bareProject, descendants, execute, tool, view } from "./support.mjs";

const env = { TMPDIR: scratchFolder() };
const built = path.join(projectsTarget, "debug");
let project;
let dev;
let restarts = 0;

const variables = async () => JSON.parse(await execute(dev, "variables"));
async function restart(text = "") {
  project.write(".env", `${text}RESTART=${++restarts}\n`);
  return dev.settled();
}

before(async () => {
  const all = "serde_json::Value::from_iter(std::env::vars())";
  project = await bareProject("dev-recovery", {
    "tools/variables.rs": tool("variables", all),
    "tools/pid.rs": tool("pid", "std::process::id()"),
    "tools/crash.rs": tool("crash", "Some(0).map(|_| std::process::exit(3)).unwrap_or(0)"),
    "tools/word.tsx": view("the card"),
  });
  dev = await startDev(project, [], { env });
});
after(() => dev?.stop());

test("each server gets dev's URL, and the same secret and store", async () => {
  const first = await variables();
  assert.equal(first.CHAPPLIN_DEV_URL, dev.url);
  assert.match(first.CHAPPLIN_SECRET, /^[0-9a-f]{64}$/);
  assert.ok(fs.statSync(first.CHAPPLIN_DEV_STORE).isDirectory());
  await restart();
  const second = await variables();
  assert.notEqual(second.CHAPPLIN_READY_FILE, first.CHAPPLIN_READY_FILE);
  for (const name of ["CHAPPLIN_SECRET", "CHAPPLIN_DEV_STORE"]) {
    assert.equal(second[name], first[name]);
  }
  await restart(`CHAPPLIN_SECRET=${"mine".repeat(8)}\n`);
  assert.equal((await variables()).CHAPPLIN_SECRET, "mine".repeat(8));
});

test("a value that `.env` would alter gets a warning, which does not show it", async () => {
  const { diagnostics } = await restart("PLAIN=tr$ain9\nQUOTED='tr$ain9 C:\\new'\n");
  assert.equal((await variables()).QUOTED, "tr$ain9 C:\\new");
  assert.equal(diagnostics.length, 1);
  assert.match(diagnostics[0].rendered, /^warning: .*`PLAIN`.*PLAIN='…'/s);
  assert.doesNotMatch(dev.stderr, /ain9/);
  assert.deepEqual((await restart()).diagnostics, []);
});

test("an old server stays for as long as it says that it runs tasks", async () => {
  const pid = Number(await execute(dev, "pid"));
  const marker = `${(await variables()).CHAPPLIN_READY_FILE}.tasks`;
  fs.writeFileSync(marker, "");
  await restart();
  // Its successor has no tasks, and so goes first.
  const successor = Number(await execute(dev, "pid"));
  await restart();
  await allGone([{ pid: successor }]);
  assert.ok(descendants(dev.child.pid).some((it) => it.pid === pid && !it.zombie));
  fs.rmSync(marker);
  await allGone([{ pid }]);
});

test("generated files that are deleted come back", async () => {
  for (const removed of [".chapplin/apps/word.html", ".chapplin/apps", ".chapplin"]) {
    project.remove(removed);
    const response = await fetch(`${dev.url}/iframe/tools/word`);
    assert.match(await response.text(), /the card/, removed);
    assert.equal((await dev.settled()).status, "running", removed);
  }
  assert.ok(fs.existsSync(project.path(".chapplin/register.rs")));
});

test("a server that crashes after its executable was removed is built again", async () => {
  for (const name of ["dev-recovery", "dev-recovery.dev"]) {
    fs.rmSync(path.join(built, name), { force: true });
  }
  await execute(dev, "crash");
  await waitFor("the crash", async () => (await dev.status()).status === "error");
  assert.equal(await execute(dev, "word"), "one");
});

test("the next run removes what a killed one has left", async () => {
  const children = descendants(dev.child.pid);
  await dev.stop("SIGKILL");
  await allGone(children);
  const ours = () => fs.readdirSync(env.TMPDIR).filter((it) => it.startsWith("chapplin"));
  const [abandoned, ...others] = ours();
  assert.deepEqual(others, []);
  const object = path.join(built, "deps/dev_recovery-0123456789abcdef.cut.rcgu.o");
  fs.writeFileSync(object, "");

  dev = await startDev(project, [], { env });
  await waitFor("the folder's removal", () => !ours().includes(abandoned));
  if (process.platform !== "darwin") assert.ok(!fs.existsSync(object));
  await dev.stop();
  assert.deepEqual(ours(), []);
});
