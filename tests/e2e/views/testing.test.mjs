// `chapplin/testing` and the query hook, as a project uses them: under Vitest, in each framework.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FRAMEWORKS, fixture, viewProject } from "./support.mjs";

for (const ui of FRAMEWORKS) {
  test(`a new project's test passes, and so do those of queries and tasks: ${ui}`, async () => {
    const project = await viewProject("tested", { ui });
    const view = fixture(ui === "solid" ? "query.solid.tsx" : "query.tsx");
    project.write("tools/query.tsx", view.replace("FRAMEWORK", ui));
    project.write("tools/query.test.ts", fixture("query.cases.ts"));
    await project.tsc();
    const { stdout } = await project.run("npm", "test");
    assert.match(stdout, /Tests +7 passed/);
  });
}

test("a test's data is checked against the Rust types, and a query's tool must be read-only", async () => {
  const project = await viewProject("mistyped");
  project.edit("tools/palette.test.ts", 'hex: "#176d5f"', "hex: 1");
  project.edit("tools/palette.test.ts", 'harmony: "triadic",', 'harmony: "tetradic",');
  project.edit("tools/palette.rs", ".read_only()", "");
  project.write("tools/query.tsx", fixture("query.tsx").replace("FRAMEWORK", "preact"));
  await project.chapplin("gen", "--no-bundle");
  await assert.rejects(project.tsc(), (error) => {
    for (const part of [
      /'number' is not assignable to type 'string'/,
      /tetradic/,
      /query\.tsx.*make_palette/,
    ]) {
      assert.match(error.message, part);
    }
    return true;
  });
});

test("`build` stops at a type error, before cargo runs", async () => {
  const project = await viewProject("unshippable");
  project.edit("tools/palette.tsx", "palette?.hue", "palette?.heu");
  await assert.rejects(project.chapplin("build"), (error) => {
    assert.match(
      error.message,
      /error: type error: Property 'heu'.*\n +--> tools\/palette\.tsx:\d+/,
    );
    assert.match(error.message, /stopped by 1 type error/);
    return true;
  });

  // The first edition is only warned, so cargo gets to refuse the flag.
  project.edit("chapplin.toml", /^edition.*$/m, "");
  await assert.rejects(
    project.chapplin("build", "--", "--no-such-flag"),
    /warning: type error: Property 'heu'.*unexpected argument '--no-such-flag'/s,
  );
});
