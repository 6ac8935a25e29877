// What a release build keeps from its callers.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { exe, projectsTarget, repository } from "../../support/paths.mjs";
import { run } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { call } from "./wire.mjs";

test("an internal error reaches the caller only as a reference to the log", async (t) => {
  // The runtime tells a release build by this one setting, so its dependencies need no second build.
  await buildExample("everything");
  const setting = "profile.dev.package.chapplin.debug-assertions=false";
  await run("cargo", ["build", "--locked", "--config", setting], {
    cwd: `${repository}/examples/everything`,
  });
  const server = await startServer(t, path.join(projectsTarget, "debug", `everything${exe}`));

  const { content, isError } = await call(server.url, "first_row", { rows: [] });
  const [, reference] = content[0].text.match(/^internal error \(log reference ([\w-]+)\)$/);
  assert.equal(isError, true);
  await server.printed(new RegExp(`${reference}.*index out of bounds`));
  assert.match((await call(server.url, "test_error_handling")).content[0].text, /intentionally/);
});
