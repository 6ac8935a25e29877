// What `chapplin dev` takes as a change, and what it does not.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { waitFor } from "../../support/process.mjs";
import { projectAt, scratchFolder } from "../../support/project.mjs";
import { bareProject, execute, manifest, times, tool, view, watchedCargo } from "./support.mjs";

const html = async () => (await fetch(`${dev.url}/iframe/tools/card`)).text();
const cargo = watchedCargo();
let project;
let dev;

before(async () => {
  project = await bareProject("dev-watch", {
    "../model/Cargo.toml": manifest("model", '[dependencies]\nunits = { path = "../units" }\n'),
    "../model/src/lib.rs": "pub use units::UNIT;\n",
    "../units/Cargo.toml": manifest("units"),
    "../units/src/lib.rs": 'pub const UNIT: &str = "metre";\n',
    "../shared/label.ts": 'export const label = "first label";\n',
    "../shared/motto.txt": "first motto",
    "tools/unit.rs": tool("unit", "model::UNIT"),
    "tools/motto.rs": tool("motto", 'include_str!("../../shared/motto.txt")'),
    "tools/env.rs": tool(
      "env",
      '["FIRST", "REAL"].map(|it| std::env::var(it).unwrap_or_default()).join(" ")',
    ),
    "tools/card.rs": tool("card", '"card"'),
    "tools/card.tsx": view("{label}", 'import { label } from "../../shared/label";'),
  });
  project.edit("Cargo.toml", "[dependencies]\n", '[dependencies]\nmodel = { path = "../model" }\n');
  dev = await startDev(project, [], { env: { ...cargo.env, REAL: "real" } });
});
after(() => dev?.stop());

test("reading, saving the same text, and running cargo or gen beside it trigger nothing", async () => {
  const builds = cargo.runs("build");
  const { stderr } = await project.run("cargo", "build");
  assert.doesNotMatch(stderr, /Compiling/);
  await project.chapplin("gen");
  project.read("tools/word.rs");
  project.saveAtomically("tools/word.rs", project.read("tools/word.rs"));
  for (const file of [
    "tools/.word.rs.swp",
    "tools/word.rs~",
    "tools/4913",
    "notes.md",
    "dist/a.rs",
  ]) {
    project.write(file, "not a source");
  }
  assert.equal((await dev.status()).generation, 1);
  assert.equal((await dev.settled()).status, "running");
  assert.equal(cargo.runs("build"), builds);
});

test("each atomic save builds once", async () => {
  const builds = times(dev, "Changed");
  for (const word of ["two", "three"]) {
    project.saveAtomically("tools/word.rs", tool("word", `"${word}"`));
    assert.equal(await execute(dev, "word"), word);
  }
  await waitFor("the report", () => times(dev, "Changed") >= builds + 2);
  assert.equal(times(dev, "Changed"), builds + 2);
  for (const version of ["0.2.0", "0.3.0"]) {
    const text = project.read("Cargo.toml").replace(/^version = .*/m, `version = "${version}"`);
    project.saveAtomically("Cargo.toml", text);
    assert.equal((await dev.settled()).version, version);
  }
});

test("a file that is moved in with an old time is compiled all the same", async () => {
  project.write("old.txt", tool("word", '"old"'));
  fs.utimesSync(project.path("old.txt"), 1e9, 1e9);
  fs.renameSync(project.path("old.txt"), project.path("tools/word.rs"));
  assert.equal(await execute(dev, "word"), "old");
});

test("a dependency's dependency and an included file are watched", async () => {
  project.edit("../units/src/lib.rs", "metre", "furlong");
  assert.equal(await execute(dev, "unit"), "furlong");
  project.write("../shared/motto.txt", "second motto");
  assert.equal(await execute(dev, "motto"), "second motto");
});

test("a view's imports are watched anywhere, even before they exist, and run no cargo", async () => {
  const builds = cargo.runs("build");
  project.edit("../shared/label.ts", "first", "second");
  assert.match(await html(), /second label/);
  project.write("../shared/label.ts", 'export { label } from "./later";\n');
  assert.equal((await dev.settled()).status, "error");
  project.write("../shared/later.ts", 'export const label = "third label";\n');
  assert.match(await html(), /third label/);
  assert.equal(cargo.runs("build"), builds);
});

test("an edit that keeps a file's size and time reaches the view", async () => {
  for (const word of ["fourth", "eighth", "ninety"]) {
    const file = fs.openSync(project.path("../shared/later.ts"), "r+");
    fs.writeSync(file, `export const label = "${word} label";\n`);
    fs.futimesSync(file, 1e9, 1e9);
    fs.closeSync(file);
    assert.match(await html(), new RegExp(`${word} label`));
  }
});

test("an edit in dev gives the very bytes that gen does", async () => {
  for (const word of ["one", "two"]) {
    project.write("../shared/later.ts", `export const label = "label ${word}";\n`);
    assert.match(await html(), new RegExp(`label ${word}`));
  }
  const edited = await html();
  project.remove(".chapplin/apps");
  await project.chapplin("gen");
  assert.equal(project.read(".chapplin/apps/card.html"), edited);
});

test("`.env` reaches the server, and yields to the real environment", async () => {
  project.write(".env", '\ufeffFIRST="from file"\r\nREAL=file\r\nPORT=1\r\nCHAPPLIN_PORT=1\r\n');
  assert.equal(await execute(dev, "env"), "from file real");
});

test("50 saves during a build lead to one new server", async (t) => {
  const [builds, { generation }] = [cargo.runs("build"), await dev.settled()];
  cargo.hold();
  t.after(cargo.release);
  project.say("first");
  await waitFor("the build", () => cargo.runs("build") > builds);
  for (let index = 1; index < 50; index++) project.write(`tools/many/n${index}.rs`, "");
  project.say("last");
  await dev.status();
  cargo.release();
  assert.equal(await execute(dev, "word"), "last");
  assert.equal((await dev.settled()).generation, generation + 1);
});

test("a folder may be deleted and made again, or renamed", async () => {
  project.remove("tools");
  await dev.settled();
  assert.equal(await execute(dev, "word"), "there is no tool named `word`");
  project.say("back");
  assert.equal(await execute(dev, "word"), "back");
  project.remove("tools");
  project.write("tools/a/b/deep.rs", tool("deep", '"at once"'));
  assert.equal(await execute(dev, "a/b/deep"), "at once");
  fs.renameSync(project.path("tools/a"), project.path("tools/c"));
  assert.equal(await execute(dev, "c/b/deep"), "at once");
  project.edit("tools/c/b/deep.rs", "at once", "moved");
  assert.equal(await execute(dev, "deep"), "moved");
});

test("a view that comes or goes reaches the server", async () => {
  const hasView = async () => (await fetch(`${dev.url}/iframe/tools/deep`)).ok;
  const { generation } = await dev.settled();
  project.write("tools/c/b/deep.tsx", view("deep"));
  assert.equal(await hasView(), true);
  assert.equal((await dev.settled()).generation, generation + 1);
  project.remove("tools/c/b/deep.tsx");
  assert.equal(await hasView(), false);
  assert.equal((await dev.settled()).generation, generation + 2);
});

test("views are bundled though Node is broken, or the temporary files have been cleaned", async () => {
  project.write("tools/c/b/deep.tsx", view("deep"));
  for (const NODE_OPTIONS of ["--no-such-option", ""]) {
    await dev.stop();
    const temporary = projectAt(scratchFolder());
    const entries = () => fs.readdirSync(temporary.root, { recursive: true });
    const stages = () => entries().filter((it) => /chapplin-views-\w+$/.test(it));
    dev = await startDev(project, [], { env: { NODE_OPTIONS, TMPDIR: temporary.root } });
    for (const word of ["before", "after"]) {
      project.write("tools/c/b/deep.tsx", view(`${word} cleaning`));
      const response = await fetch(`${dev.url}/iframe/tools/deep`);
      assert.match(await response.text(), new RegExp(`${word} cleaning`));
      assert.notDeepEqual(stages(), []);
      if (word === "before") for (const stage of stages()) temporary.remove(stage);
    }
    await dev.stop();
    assert.deepEqual(entries(), []);
  }
});
