// Plain cargo never builds from a stale `.chapplin/`.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { attempt } from "../../support/process.mjs";
import { scaffold } from "../../support/project.mjs";

const project = await scaffold("stale");
const cargo = (env) => attempt("cargo", ["build"], { cwd: project.root, env });
const EMBED = { CHAPPLIN_EMBED_VIEWS: "1" };

async function builds(env) {
  const { code, stderr } = await cargo(env);
  assert.equal(code, 0, stderr);
  return stderr;
}

/** Cargo stops with `problem`, and `gen` is all it takes to go on. */
async function asksForGen(problem, env) {
  const { code, stderr } = await cargo(env);
  assert.notEqual(code, 0);
  assert.ok(stderr.includes(`${problem}: run \`chapplin gen\``), stderr);
  await project.chapplin("gen", ...(env ? [] : ["--no-bundle"]));
  await builds(env);
}

test("a debug build needs no views, and an edited handler no `gen`", async () => {
  assert.ok(!fs.existsSync(project.path(".chapplin/apps")));
  await builds();
  project.edit("tools/greet.rs", "Hello", "Hi");
  project.write("tools/.#greet.rs", "an editor's lock");
  await builds();
});

test("a file that comes, gains a definition or goes", async () => {
  project.write("tools/more/extra.rs", "// pub fn tool() comes later\n");
  await asksForGen("`tools/more/extra.rs` is new");
  project.write(
    "tools/more/extra.rs",
    project.read("tools/greet.rs").replace('"greet"', '"extra"'),
  );
  await asksForGen("`tools/more/extra.rs` has gained or lost a definition, an `app()` or a view");
  project.remove("tools/more");
  await asksForGen("`tools/more/extra.rs` is gone");
});

test("a missing folder rebuilds nothing, and is noticed when it appears", async () => {
  const prompt = project.read("prompts/welcome.rs");
  project.remove("prompts");
  await asksForGen("`prompts/welcome.rs` is gone");
  assert.doesNotMatch(await builds(), /Compiling/);
  project.write("prompts/welcome.rs", prompt);
  await asksForGen("`prompts/welcome.rs` is new");
});

test("a build that embeds the views needs them, and needs them fresh", async () => {
  await asksForGen("the view `palette` is not bundled", EMBED);
  project.write("tools/palette.css", `${project.read("tools/palette.css")}\nhr { color: red }\n`);
  await asksForGen("the view `palette` is older than `tools/palette.css`", EMBED);
});

test("a skill that comes, or whose frontmatter changes", async () => {
  project.write("skills/a/SKILL.md", "---\nname: a\ndescription: First\n---\nSteps\n");
  await asksForGen("`skills/a/SKILL.md` is new");
  project.edit("skills/a/SKILL.md", "Steps", "Other steps");
  assert.match(await builds(), /Compiling/);
  project.edit("skills/a/SKILL.md", "First", "Second");
  await asksForGen("`skills/a/SKILL.md` has new frontmatter");
});
