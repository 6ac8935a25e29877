// A view's types follow the Rust source, and wrong code fails `tsc`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, viewOf, viewProject } from "./support.mjs";

test("right code passes and wrong code fails", async () => {
  const project = await viewProject("typed");
  project.write("tools/typed.rs", fixture("typed.rs"));
  project.write("tools/typed.tsx", fixture("typed.tsx"));
  const imports = `import css from "./a.module.css";
    import mark from "./mark.svg";
    import { getOfficialApp } from "chapplin/ext-apps";
    getOfficialApp().then((official) => official.sendToolListChanged());`;
  project.addView("plain", viewOf("<img class={css.mark} src={mark} />", imports));
  await project.chapplin("gen", "--no-bundle", "--deny-warnings");
  await project.tsc();
  // Options that a project may add also apply to the runtime's copy.
  await project.tsc(
    "--exactOptionalPropertyTypes",
    "--noUncheckedIndexedAccess",
    "--noImplicitReturns",
  );
});

test("renaming a Rust field breaks the view that uses it", async () => {
  const project = await viewProject("renamed");
  project.edit("tools/palette.rs", "hex: String", "code: String");
  project.edit(
    "tools/palette.rs",
    /struct Input \{[^}]*harmony:/,
    "struct Input { hue: u16, scheme:",
  );
  await project.chapplin("gen", "--no-bundle");
  await assert.rejects(project.tsc(), (error) => {
    assert.match(error.message, /tools\/palette\.tsx.*'hex' does not exist/);
    assert.match(error.message, /tools\/palette\.tsx.*'harmony' does not exist/);
    return true;
  });
});
