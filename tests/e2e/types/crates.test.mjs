// The types of well-known crates, held against what those crates really write.

import fs from "node:fs";
import { test } from "node:test";
import { projectAt, scratchFolder } from "../../support/project.mjs";
import { holdClaims } from "./claims.mjs";

/** The value once for each of its scalars, with that one of another JSON type. */
function* withOneWrong(value) {
  if (typeof value !== "object" || value === null) {
    yield typeof value === "string" ? 1 : "text";
    return;
  }
  for (const key of Object.keys(value)) {
    for (const wrong of withOneWrong(value[key])) {
      yield Object.assign(structuredClone(value), { [key]: wrong });
    }
  }
}

const project = projectAt(scratchFolder());
fs.cpSync(new URL("crates", import.meta.url), project.root, { recursive: true });

async function check() {
  await project.chapplin("gen", "--no-bundle", "--deny-warnings");
  const value = JSON.parse((await project.run("cargo", "run", "--quiet", "--locked")).stdout);
  await holdClaims(project, [
    { tool: "all", side: "in", value, takes: true },
    { tool: "all", side: "out", value, takes: true },
    ...[...withOneWrong(value)].map((it) => ({
      tool: "all",
      side: "out",
      value: it,
      takes: false,
    })),
  ]);
}

test("with their default forms", check);

test("with the features that change their JSON", () => {
  project.edit("Cargo.toml", "[features]", '[features]\ndefault = ["other-forms"]');
  return check();
});
