// Takes a job from each line of stdin. A `bundle` job goes through esbuild's JavaScript API, and
// leaves the same files and messages as its command line would.

import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import { develop } from "./develop.mjs";
import { rebuild } from "./incremental.mjs";
import { isOwnModule, load, MissingPackage, relative } from "./project.mjs";
import { solid } from "./solid.mjs";
import { ownFrames } from "./stack.mjs";
import { suffixes } from "./suffixes.mjs";
import { tailwind } from "./tailwind.mjs";

/**
 * @import { BuildOptions, BuildResult, Metafile } from "esbuild"
 * @typedef {{
 *   options: BuildOptions, entries: string[], metafile: string, solid: boolean, tailwind: boolean,
 * }} Job
 * @typedef {{ succeeded: boolean, log: string, reusable: boolean, output?: unknown }} Answer
 * @typedef {Metafile["inputs"]} Inputs
 */

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Answer} */
  const answer = { succeeded: false, log: "", reusable: true };
  try {
    const job = JSON.parse(line);
    if (job.kind === "bundle") await bundle(job, answer);
    else {
      answer.output = job.kind === "locate" ? ownFrames(job.exception) : await develop(job, answer);
      answer.succeeded = true;
    }
  } catch (error) {
    const isBuildFailure = error instanceof Error && "errors" in error;
    if (error instanceof MissingPackage) answer.log += missing(error.message);
    else answer.log += isBuildFailure ? error.message : inspect(error);
    answer.reusable &&= isBuildFailure;
  }
  process.stdout.write(`\nchapplin-answer ${JSON.stringify(answer)}\n`);
}
// A plugin's timer must not keep the process once its parent has gone.
process.exit();

/**
 * @param {Job} job
 * @param {Answer} answer
 */
async function bundle(job, answer) {
  /** @type {typeof import("esbuild")} */
  const esbuild = load("esbuild");
  const common = job.solid ? [suffixes(), solid()] : [suffixes()];
  /** @type {BuildOptions} */
  const options = { ...job.options, metafile: true, logLevel: "silent", plugins: common };
  if (job.solid) options.conditions = ["solid", "module"];

  /**
   * @param {import("esbuild").Message[]} messages
   * @param {"error" | "warning"} kind
   */
  const format = (messages, kind) =>
    messages.length > 0 ? esbuild.formatMessages(messages, { kind }) : [];

  /**
   * @param {BuildOptions} changes
   * @param {(options: BuildOptions) => Promise<BuildResult>} [builder]
   * @returns {Promise<Inputs | undefined>} Nothing, if the build failed.
   */
  async function build(changes, builder = esbuild.build) {
    const result = await builder({ ...options, ...changes }).catch((error) => {
      if (!error.errors) throw error;
      return error;
    });
    const warnings = changes.write === false ? [] : result.warnings;
    const texts = await Promise.all([format(result.errors, "error"), format(warnings, "warning")]);
    answer.log += texts.flat().join("");
    return result.metafile?.inputs;
  }

  /**
   * A view gets the classes that its own modules use, so a first pass finds those modules.
   * @param {string} entry
   */
  async function buildWithTailwind(entry) {
    const entryPoints = [entry];
    /** @type {BuildOptions["loader"]} */
    const loader = { ...options.loader, ".css": "empty", ".module.css": "empty" };
    const modules = await build({ entryPoints, loader, write: false, minify: false });
    if (!modules) return undefined;
    const own = Object.keys(modules).filter(
      (file) => isOwnModule(file) && !path.resolve(file).startsWith(path.dirname(entry)),
    );
    const reads = { imported: new Set(), scanned: new Set() };
    const inputs = await build({ entryPoints, plugins: [...common, tailwind(own, reads)] });
    if ([...reads.imported].map(relative).some(isOwnModule)) answer.reusable = false;
    for (const file of [...reads.imported, ...reads.scanned]) {
      inputs?.[relative(entry)]?.imports.push({ path: relative(file), kind: "import-rule" });
    }
    return inputs;
  }

  const builds = await Promise.all(
    job.tailwind
      ? job.entries.map(buildWithTailwind)
      : [build({ entryPoints: job.entries }, rebuild)],
  );
  answer.succeeded = builds.every(Boolean);
  fs.writeFileSync(job.metafile, JSON.stringify({ inputs: Object.assign({}, ...builds) }));
}

/** @param {string} name */
function missing(name) {
  return (
    `X [ERROR] the views need the npm package \`${name}\`, which is not installed\n\n` +
    `  run \`npm install\`, or \`npm install --save-dev ${name}\` if \`package.json\` does not list it\n`
  );
}
