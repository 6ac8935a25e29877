// @ts-check
// Runs chapplin and its peers on the same work, and prints the table of docs/performance.md.

import os from "node:os";
import path from "node:path";
import { buildCli } from "./contenders/ours.mjs";
import { firstBuild, gen } from "./rows/build.mjs";
import { crateEdit, devStart, handlerEdit } from "./rows/dev.mjs";
import { calls, coldStart, memoryUse } from "./rows/serve.mjs";
import { bundle, viewEdit } from "./rows/views.mjs";
import { workFolder, writeFiles } from "./support/files.mjs";
import { run } from "./support/process.mjs";
import { figure, HEADING, line } from "./support/results.mjs";

/** @type {Record<string, import("./support/results.mjs").Row>} */
const ROWS = {
  "handler-edit": handlerEdit,
  "crate-edit": crateEdit,
  "view-edit": viewEdit,
  "dev-start": devStart,
  "first-build": firstBuild,
  gen,
  bundle,
  calls,
  "cold-start": coldStart,
  memory: memoryUse,
};

/** @param {string} problem @returns {never} */
function refuse(problem) {
  console.error(`error: ${problem}`);
  process.exit(2);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS);
const unknown = names.find((name) => !Object.hasOwn(ROWS, name));
if (unknown) refuse(`there is no row \`${unknown}\`: choose from ${Object.keys(ROWS).join(", ")}`);
if (process.platform !== "linux") refuse("the benchmark runs only on Linux");
if (names.includes("calls") || names.includes("memory")) {
  await run({ argv: ["sh", "-c", "command -v wrk"], cwd: "." }).catch(() =>
    refuse("the rows `calls` and `memory` need wrk: install it, as with `apt-get install wrk`"),
  );
}

console.error("Building the CLI");
await buildCli();
const lines = [HEADING];
const record = [];
for (const name of names) {
  try {
    console.error(`Preparing ${name}`);
    const measure = await ROWS[name]();
    const load = os.loadavg()[0];
    console.error(`Measuring ${name}, at a load average of ${figure(load)}`);
    for (const result of await measure()) {
      console.error([line(result), result.note].join(" "));
      lines.push(line(result));
      record.push({ ...result, load });
    }
  } catch (error) {
    console.error(error);
    lines.push(`| ${name} | not measured | | | |`);
    process.exitCode = 1;
  }
}

const cpus = os.cpus();
const machine = `${cpus.length} × ${cpus[0].model}, ${figure(os.totalmem() / 2 ** 30)} GiB`;
writeFiles(workFolder, { "results.json": JSON.stringify({ machine, results: record }, null, 2) });
console.log(`\n${lines.join("\n")}\n\n${machine}`);
console.log(`Every sample is in ${path.join(workFolder, "results.json")}`);
