// Finding esbuild and the packages, however they were installed.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { cli, exe, repository } from "../../support/paths.mjs";
import { attempt } from "../../support/process.mjs";
import { viewProject } from "./support.mjs";

const modules = path.join(repository, "node_modules");
const platform = `@esbuild/${process.platform}-${process.arch}`;
const binary = path.join(modules, platform, exe ? "esbuild.exe" : "bin/esbuild");

/** A project with nothing installed, whose `gen` finds neither Node nor esbuild on the `PATH`. */
async function bareProject(ui = "preact") {
  const project = await viewProject("layout", { ui });
  fs.unlinkSync(project.path("node_modules"));
  return Object.assign(project, {
    link(place, target) {
      fs.mkdirSync(path.dirname(project.path(place)), { recursive: true });
      fs.symlinkSync(target, project.path(place), "junction");
    },
    async gen(env) {
      const options = { cwd: project.root, env: { PATH: "", ESBUILD_BINARY_PATH: "", ...env } };
      return (await attempt(cli, ["gen"], options)).stderr;
    },
  });
}

const STORE = "node_modules/.pnpm/esbuild@0/node_modules";
const PLACES = {
  hoisted: `node_modules/${platform}`,
  "hoisted to a workspace": `../node_modules/${platform}`,
  nested: `node_modules/esbuild/node_modules/${platform}`,
  "in a store": `${STORE}/${platform}`,
  unplugged: `.yarn/unplugged/esbuild-npm-0/node_modules/${platform}`,
};

for (const [layout, place] of Object.entries(PLACES)) {
  test(`the native binary is found ${layout}`, async () => {
    const project = await bareProject();
    project.link("node_modules/preact", path.join(modules, "preact"));
    project.link(place, path.join(modules, platform));
    if (place.startsWith(STORE)) {
      project.write(`${STORE}/esbuild/package.json`, "{}");
      project.link("node_modules/esbuild", project.path(`${STORE}/esbuild`));
    }
    assert.match(await project.gen(), /Bundled palette/);
  });
}

test("without a package, the variable and then the PATH are tried", async () => {
  const project = await bareProject();
  assert.match(await project.gen(), /need esbuild, which was not found[\s\S]*npm install/);
  assert.match(await project.gen({ ESBUILD_BINARY_PATH: "nowhere" }), /which is not a file/);
  const missing = await project.gen({ ESBUILD_BINARY_PATH: binary });
  assert.match(missing, /need the npm package `preact`/);
  assert.equal(missing.match(/^error/gm).length, 2, missing);

  project.link("node_modules/preact", path.join(modules, "preact"));
  assert.match(await project.gen({ ESBUILD_BINARY_PATH: binary }), /Bundled palette/);
  project.remove(".chapplin/apps");
  assert.match(await project.gen({ PATH: path.dirname(binary) }), /Bundled palette/);
});

test("Solid says what it lacks", async () => {
  const project = await bareProject("solid");
  assert.match(await project.gen(), /Solid's compiler needs Node/);
  project.link("node_modules/esbuild", path.join(modules, "esbuild"));
  const PATH = path.dirname(process.execPath);
  assert.match(
    await project.gen({ PATH }),
    /^error: the views need the npm package `@babel\/core`/,
  );
});
