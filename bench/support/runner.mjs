// @ts-check
// Runs each row in a process of its own, so that one that fails or hangs costs no other its results.

import { fork } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { buildCli } from "../contenders/ours.mjs";
import { remove, workFolder, writeFiles } from "./files.mjs";
import { run } from "./process.mjs";
import { figure, HEADING, line } from "./results.mjs";

const folder = path.join(workFolder, "results");
/** @param {string} name */
const resultsFile = (name) => path.join(folder, `${name}.json`);

const cpus = os.cpus();
const machine = `${cpus.length} × ${cpus[0].model}, ${figure(os.totalmem() / 2 ** 30)} GiB`;

/** @param {string} problem @returns {never} */
function refuse(problem) {
  console.error(`error: ${problem}`);
  process.exit(2);
}

function parseArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        prepare: { type: "boolean" },
        table: { type: "boolean" },
        limit: { type: "string", default: "15" },
      },
    });
  } catch {
    return refuse("usage: npm run bench -- [--prepare | --table] [--limit MINUTES] [ROW…]");
  }
}

const { values: options, positionals } = parseArguments();

/**
 * Runs the rows that the arguments name, and prints their table.
 * @param {string[]} known
 * @param {string} script Calls `runRow` for the row that its first argument names.
 */
export async function runRows(known, script) {
  const names = positionals.length > 0 ? positionals : known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) refuse(`there is no row \`${unknown}\`: choose from ${known.join(", ")}`);
  if (options.table) return printTable(names);
  const timeout = Math.round(Number(options.limit) * 60_000);
  if (!(timeout > 0)) refuse("`--limit` takes a number of minutes");
  if (process.platform !== "linux") refuse("the benchmark runs only on Linux");
  if (["calls", "memory", "proxy"].some((name) => names.includes(name))) {
    await run({ argv: ["sh", "-c", "command -v wrk"], cwd: "." }).catch(() =>
      refuse("`calls`, `memory` and `proxy` need wrk: install it, as with `apt-get install wrk`"),
    );
  }

  console.error("Building the CLI");
  await buildCli();
  for (const name of names) {
    const began = performance.now();
    if (!options.prepare) remove(resultsFile(name));
    const child = fork(script, options.prepare ? [name, "--prepare"] : [name], { timeout });
    const [code] = await once(child, "exit");
    const outcome = code === 0 ? "took" : child.killed ? "was stopped after" : "failed after";
    console.error(`${name} ${outcome} ${Math.round((performance.now() - began) / 1000)} s`);
    if (code !== 0) process.exitCode = 1;
  }
  if (!options.prepare) printTable(names);
}

/** The child's part. @param {import("./results.mjs").Row} row */
export async function runRow(row) {
  const [name] = positionals;
  process.on("disconnect", () => process.exit(1));
  console.error(`Preparing ${name}`);
  const measure = await row();
  if (!options.prepare) {
    const load = os.loadavg()[0];
    console.error(`Measuring ${name}, at a load average of ${figure(load)}`);
    const results = await measure();
    writeFiles(folder, { [`${name}.json`]: JSON.stringify({ machine, load, results }, null, 2) });
    for (const result of results) console.error([line(result), result.note].join(" "));
  }
  process.exit(0);
}

/** @param {string[]} names */
function printTable(names) {
  const lines = names.flatMap((name) =>
    fs.existsSync(resultsFile(name))
      ? JSON.parse(fs.readFileSync(resultsFile(name), "utf8")).results.map(line)
      : `| ${name} | not measured | | | |`,
  );
  console.log(`\n${[HEADING, ...lines].join("\n")}\n\n${machine}\nEvery sample is in ${folder}`);
}
