// The version that a project records rises with every change to a runtime, so an older CLI refuses it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scaffold } from "../../support/project.mjs";
import { isNewer, runtimesHash, stamps, version } from "../../support/stamps.mjs";

test("the runtimes are those that this version was stamped with", () => {
  const now = { version: version(), hash: runtimesHash() };
  assert.deepEqual(stamps().at(-1), now, "a runtime has changed: run `npm run stamp`");
});

test("a project records a version above every earlier one", async () => {
  const recorded = (await scaffold("stamped", { ui: "none" })).read(".chapplin/version").trim();
  assert.equal(recorded, version());
  for (const earlier of stamps().slice(0, -1)) assert.ok(isNewer(recorded, earlier.version));
});
