// @ts-check
// Runs chapplin and its peers on the same work, and prints the table of docs/performance.md.

import { firstBuild, gen, secondProject } from "./rows/build.mjs";
import { crateEdit, devStart, exampleEdit, handlerEdit, libraryEdit } from "./rows/dev.mjs";
import { importing } from "./rows/import.mjs";
import { misbehaving } from "./rows/limits.mjs";
import { proxy } from "./rows/proxy.mjs";
import { calls, coldStart, memoryUse } from "./rows/serve.mjs";
import { replicas, tasks } from "./rows/tasks.mjs";
import { bundle, viewEdit } from "./rows/views.mjs";
import { runRow, runRows } from "./support/runner.mjs";

/** @type {Record<string, import("./support/results.mjs").Row>} */
const ROWS = {
  "handler-edit": handlerEdit,
  "crate-edit": crateEdit,
  "library-edit": libraryEdit,
  "example-edit": exampleEdit,
  "view-edit": viewEdit,
  "dev-start": devStart,
  "first-build": firstBuild,
  "second-project": secondProject,
  gen,
  bundle,
  import: importing,
  calls,
  misbehaving,
  proxy,
  "cold-start": coldStart,
  memory: memoryUse,
  tasks,
  replicas,
};

// Each row runs in a child process, which starts from this file too.
if (process.send) await runRow(ROWS[process.argv[2]]);
else await runRows(Object.keys(ROWS), import.meta.filename);
