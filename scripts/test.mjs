// Every check of the repository. `npm test -- NAME…` runs only the tiers, areas, folders or files named.
// @ts-check

import path from "node:path";
import { examples, lint, PROJECTS_TARGET, rust } from "./checks.mjs";
import { e2eFiles, e2eJobs } from "./e2e.mjs";
import { runJobs } from "./jobs.mjs";
import { installNpmPackages } from "./setup.mjs";
import { fail } from "./shell.mjs";

/** @import { Job } from "./jobs.mjs" */

/** The folders of `tests/e2e` in each area. Every other folder is in the area `protocol`. */
const AREAS = {
  views: ["views", "page", "types"],
  dev: ["dev"],
  shipping: ["project", "shipping", "import"],
  examples: ["examples"],
};

/** @param {string} area */
function filesOf(area) {
  return e2eFiles.filter((file) => {
    const folder = path.basename(path.dirname(file));
    const [found] = Object.entries(AREAS).find(([, it]) => it.includes(folder)) ?? ["protocol"];
    return found === area;
  });
}

/** @type {Record<string, (Job | string)[]>} */
const selections = {
  quick: [rust, ...lint],
  lint,
  rust: [rust],
  protocol: filesOf("protocol"),
  views: filesOf("views"),
  dev: filesOf("dev"),
  shipping: filesOf("shipping"),
  examples: [...examples, ...filesOf("examples")],
  e2e: e2eFiles,
};

/** @param {string} name */
function select(name) {
  if (Object.hasOwn(selections, name)) return selections[name];
  const prefix = path.posix.normalize(`${name.replaceAll("\\", "/")}/`);
  const files = e2eFiles.filter((file) => `${file}/`.startsWith(prefix));
  if (files.length > 0) return files;
  const names = Object.keys(selections).join(", ");
  return fail(`\`${name}\` is no path in tests/e2e, and none of ${names}`);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(selections);
const selected = [...new Set(names.flatMap(select))];
const jobs = [
  ...selected.filter((it) => typeof it !== "string"),
  ...e2eJobs(selected.filter((it) => typeof it === "string")),
];
// The jobs that share the projects' target folder take the longest together, so one is always running.
const isLong = (/** @type {Job} */ job) => Number(job.locks?.includes(PROJECTS_TARGET) ?? false);
jobs.sort((a, b) => isLong(b) - isLong(a));

installNpmPackages();
const started = Date.now();
const { passed, failed, failures } = await runJobs(jobs);
if (failed > 0) console.log(`\nFailures:\n${failures.map((it) => `  ${it}`).join("\n")}`);
console.log(`\nDone in ${Math.round((Date.now() - started) / 1000)} s`);
console.log(`${passed} passed, ${failed} failed`);
// Not `process.exit`, which would cut off the report in a pipe.
process.exitCode = failed > 0 ? 1 : 0;
