// Which views are bundled again, and what the bundler says when it cannot bundle.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { cli } from "../../support/paths.mjs";
import { attempt } from "../../support/process.mjs";
import { viewOf, viewProject } from "./support.mjs";

/** Runs `gen`, and returns the views that it bundled. */
async function bundled(project) {
  const { stderr } = await project.chapplin("gen");
  return [...stderr.matchAll(/Bundled (.+) \(/g)].map((match) => match[1]);
}

async function failure(project) {
  const { code, stderr } = await attempt(cli, ["gen"], { cwd: project.root });
  assert.equal(code, 1, stderr);
  return stderr;
}

function stored(project) {
  const entries = fs.readdirSync(project.path(".chapplin"), { recursive: true }).sort();
  const files = entries.map((entry) => `.chapplin/${entry}`);
  return files.map((file) => [
    file,
    fs.statSync(project.path(file)).isFile() && project.read(file),
  ]);
}

test("only the views whose inputs changed are bundled again", async () => {
  const project = await viewProject("changes");
  project.write("ui/word.ts", 'export const word = "first";');
  project.write("ui/index.ts", 'export * from "./word";');
  project.write("tsconfig.base.json", "{}");
  project.write("tsconfig.json", '{ "extends": ["./.chapplin/tsconfig.json", "./tsconfig.base"] }');
  project.addView("deep/one", viewOf("<p>{word}</p>", 'import { word } from "../../ui";'));
  const all = ["deep/one", "palette"];
  assert.deepEqual(await bundled(project), all);
  assert.deepEqual(await bundled(project), []);

  project.edit("ui/word.ts", "first", "second");
  assert.deepEqual(await bundled(project), ["deep/one"]);
  assert.ok(project.html("deep/one").includes("second"));

  // A file that adds no code of its own.
  project.write("ui/index.ts", 'export const word = "third";');
  assert.deepEqual(await bundled(project), ["deep/one"]);

  // A new file that the import now finds first.
  project.write("ui.tsx", 'export const word = "fourth";');
  assert.deepEqual(await bundled(project), ["deep/one"]);
  assert.ok(project.html("deep/one").includes("fourth"));

  project.edit("tools/palette.css", "176px", "177px");
  assert.deepEqual(await bundled(project), ["palette"]);
  project.write(".chapplin/apps/palette.html", "");
  assert.deepEqual(await bundled(project), ["palette"]);
  project.write("tsconfig.base.json", '{ "compilerOptions": {} }');
  assert.deepEqual(await bundled(project), all);

  // As after a checkout on Windows.
  const copy = ".chapplin/client/core/app.ts";
  project.write(copy, project.read(copy).replaceAll("\n", "\r\n"));
  await bundled(project);
  assert.deepEqual(await bundled(project), []);

  project.remove("tools/deep/one.tsx");
  await bundled(project);
  const left = fs.readdirSync(project.path(".chapplin/apps")).filter((it) => !it.startsWith("."));
  assert.deepEqual(left.sort(), ["palette.html", "palette.inputs"]);
});

test("one run does for a project without .chapplin, or with another framework's", async () => {
  const project = await viewProject("fresh");
  await project.chapplin("gen");
  const first = project.html("palette");
  project.remove(".chapplin");
  await project.chapplin("gen", "--deny-warnings");
  assert.equal(project.html("palette"), first);
  assert.deepEqual(await bundled(project), []);

  project.write("chapplin.toml", 'ui = "react"\n');
  project.edit("tools/palette.tsx", "chapplin/preact", "chapplin/react");
  await project.chapplin("gen");
  assert.doesNotMatch(project.read(".chapplin/apps/palette.inputs"), /preact/);
});

for (const [ui, flags] of [
  ["preact", []],
  ["solid", ["--tailwind"]],
]) {
  test(`CRLF, a BOM and an odd path change nothing (${ui})`, async () => {
    const project = await viewProject("clean", { ui, flags });
    await project.chapplin("gen");
    const clean = project.html("palette");
    for (const file of [
      "tools/palette.tsx",
      "tools/palette.css",
      "tsconfig.json",
      "package.json",
    ]) {
      project.write(file, `\uFEFF${project.read(file).replaceAll("\n", "\r\n")}`);
    }
    const moved = `${project.root} 天気 'a' #1 =, $(x) [y]`;
    fs.renameSync(project.root, moved);
    const { code, stderr } = await attempt(cli, ["gen", "--deny-warnings"], { cwd: moved });
    assert.equal(code, 0, stderr);
    assert.match(stderr, /Bundled palette/);
    assert.equal(fs.readFileSync(`${moved}/.chapplin/apps/palette.html`, "utf8"), clean);
  });

  test(`errors have their places, and a failed run changes nothing (${ui})`, async () => {
    const project = await viewProject("errors", { ui, flags });
    await project.chapplin("gen");
    const before = stored(project);

    project.addView("bad", '\uFEFF// é\r\nconst é = "é" +;\r\n');
    assert.match(await failure(project), /^error: Unexpected .*\n +--> tools\/bad\.tsx:2:16\n/);

    project.addView("bad", viewOf("<p>{x}</p>", 'import { x } from "./missing";'));
    const unresolved = /^error: Could not resolve "\.\/missing"\n +--> tools\/bad\.tsx:2:19\n/;
    assert.match(await failure(project), unresolved);

    project.addView("bad", viewOf("<p>{tool}</p>", 'import { tool } from "./bad.rs";'));
    assert.match(await failure(project), /help: .*write `import type`/);

    for (const source of ["export const Component = 1;", "export default 1;", "", "let a;"]) {
      project.addView("bad", source);
      assert.match(
        await failure(project),
        /^error: a view must export `app`\n *--> tools\/bad\.tsx\n/,
      );
    }
    assert.deepEqual(stored(project), before);
  });
}

test("warnings are given on every run", async () => {
  const project = await viewProject("warnings");
  project.write("tools/x.woff2", "font");
  project.write("tools/font.css", "@font-face { font-family: X; src: url(./x.woff2?v=1#x) }");
  project.addView("font", viewOf("<p />", 'import "./font.css";'));
  project.addView("keys", viewOf("<p />", "console.log({ a: 1, a: 2 });"));
  const frames = '// .frame_domains([])\n    define_app().frame_domains(["https://a.test"])';
  project.edit("tools/palette.rs", "define_app()", frames);
  for (const run of ["first", "second"]) {
    const { stderr } = await project.chapplin("gen");
    assert.match(stderr, /warning: some hosts block frames.*\n +--> tools\/palette\.rs:\d+:18\n/);
    assert.match(stderr, /warning: hosts block fonts[\s\S]*`tools\/x\.woff2`/, run);
    assert.match(stderr, /warning: Duplicate key "a" in object literal\n +--> tools\/keys\.tsx:2:/);
  }
  assert.deepEqual(await bundled(project), ["font", "keys"]);
});

test("a view in a project without a framework is an error", async () => {
  const project = await viewProject("none", { ui: "none" });
  project.addView("lost", viewOf("<p />"));
  assert.match(await failure(project), /ui = "none"[\s\S]*tools\/lost\.tsx/);
});
