// The CI workflow that `new` writes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../../support/process.mjs";
import { scaffold } from "../../support/project.mjs";
import { actionlint } from "../../support/tools.mjs";

const FILE = ".github/workflows/ci.yml";

test("actionlint accepts it for each package manager, and for no views", async () => {
  const linter = await actionlint();
  const managers = ["npm", "pnpm", "yarn", "bun"];
  const variants = managers.map((name) => ({ flags: ["--package-manager", name] }));
  for (const options of [...variants, { ui: "none" }]) {
    const project = await scaffold("workflow", options);
    await run(linter, [project.path(FILE)]);
    const workflow = project.read(FILE);
    assert.match(workflow, /chapplin gen --check.*cargo test/s);
    assert.equal(workflow.includes("tsc --noEmit"), options.ui !== "none");
  }
});
