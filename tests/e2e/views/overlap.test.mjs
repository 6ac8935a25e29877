// A save that overlaps a development build is in that build or in the next one, never in neither.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { startDev } from "../../support/dev.mjs";
import { viewOf, viewProject } from "./support.mjs";

const STEPS = 12;
const VIEW = "tools/palette.tsx";

const project = await viewProject("views-overlap");
project.remove("tools/palette.test.ts");
const dev = await startDev(project);
after(() => dev.stop());

/** In one step, so that no build finds the file empty. */
function replace(file, text) {
  project.write("saving", text);
  fs.renameSync(project.path("saving"), project.path(file));
}

async function build(manifest) {
  const response = await fetch(`${dev.url}/devtools/api/build`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ tool: "make_palette", manifest }),
  });
  assert.equal(response.status, 200);
  return response.json();
}

/** Saves at moments from a build's start to its end. `prepare` gives the manifest to build on. */
async function sweep({ prepare, save, hasIt }) {
  let duration;
  // The first two builds warm the worker up, and tell how long one takes.
  for (let step = -2; step < STEPS; step++) {
    const manifest = await prepare?.();
    await dev.settled();
    const began = performance.now();
    const building = build(manifest);
    await (step < 0 ? building : delay((duration * step) / STEPS));
    if (step < 0) duration = performance.now() - began;
    save(step);
    const first = await building;
    const next = await build(first.manifest ?? manifest);
    assert.ok(hasIt(first, step) || hasIt(next, step), `${step}: ${first.kind}, ${next.kind}`);
  }
}

for (const name of ["word.json", "word.json?raw", "word.css?raw"]) {
  test(`a save of ${name}`, () => {
    const file = name.replace("?raw", "");
    replace(file, '"first"');
    replace(VIEW, viewOf("<p>{word}</p>", `import word from "../${name}";`));
    return sweep({
      save: (step) => replace(file, `"saved at ${step}"`),
      hasIt: ({ script }, step) => script?.code.includes(`saved at ${step}`),
    });
  });
}

test("a save of `config`, which needs a new frame, during an update in place", () =>
  sweep({
    async prepare() {
      replace(VIEW, viewOf("<p>Before</p>"));
      const { manifest } = await build();
      replace(VIEW, viewOf("<p>After</p>"));
      return manifest;
    },
    save: () =>
      replace(VIEW, viewOf("<p>After</p>", "", { appInfo: { name: "renamed", version: "1" } })),
    hasIt: ({ kind, script }) => kind === "load" && script.code.includes("renamed"),
  }));

test("a save that mends a syntax error, which needs no new frame", () =>
  sweep({
    async prepare() {
      replace(VIEW, viewOf("<p>Before</p>"));
      const { manifest } = await build();
      replace(VIEW, viewOf("<p><p>Broken</p>"));
      return manifest;
    },
    save: () => replace(VIEW, viewOf("<p>Mended</p>")),
    hasIt: ({ kind, script }) => kind === "update" && script.code.includes("Mended"),
  }));
