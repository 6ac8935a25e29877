// A save that overlaps a development build is in that build or in the next one, never in neither.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { startDev } from "../../support/dev.mjs";
import { viewOf, viewProject } from "./support.mjs";

const STEPS = 12;

const project = await viewProject("views-overlap");
project.remove("tools/palette.test.ts");
const dev = await startDev(project);
after(() => dev.stop());

const saveView = (...view) => project.saveAtomically("tools/palette.tsx", viewOf(...view));

async function build(manifest) {
  const response = await fetch(`${dev.url}/devtools/api/build`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ tool: "make_palette", manifest }),
  });
  assert.equal(response.status, 200);
  return response.json();
}

/** The manifest of a frame whose view has since become `jsx`. */
async function editedTo(jsx) {
  saveView("<p>Before</p>");
  const { manifest } = await build();
  saveView(jsx);
  return manifest;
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
    project.saveAtomically(file, '"first"');
    saveView("<p>{word}</p>", `import word from "../${name}";`);
    return sweep({
      save: (step) => project.saveAtomically(file, `"saved at ${step}"`),
      hasIt: ({ script }, step) => script?.code.includes(`saved at ${step}`),
    });
  });
}

test("a save of `config`, which needs a new frame, during an update in place", () =>
  sweep({
    prepare: () => editedTo("<p>After</p>"),
    save: () => saveView("<p>After</p>", "", { appInfo: { name: "renamed", version: "1" } }),
    hasIt: ({ kind, script }) => kind === "load" && script.code.includes("renamed"),
  }));

test("a save that mends a syntax error, which needs no new frame", () =>
  sweep({
    prepare: () => editedTo("<p><p>Broken</p>"),
    save: () => saveView("<p>Mended</p>"),
    hasIt: ({ kind, script }) => kind === "update" && script.code.includes("Mended"),
  }));
