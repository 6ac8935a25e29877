// One job for each end-to-end file. What a file needs is read from its source, so there is no list to keep.
// @ts-check

import fs from "node:fs";
import path from "node:path";
import { withoutWarnings } from "../tests/support/cargo.mjs";
import { exe, projectsTarget, repository } from "../tests/support/paths.mjs";
import { attempt } from "../tests/support/process.mjs";
import {
  AT_ROOT,
  buildCli,
  EXAMPLES,
  generateExample,
  PROJECTS_TARGET,
  REPOSITORY_TARGET,
} from "./checks.mjs";
import { TOOLS } from "./setup.mjs";

/** @import { Job } from "./jobs.mjs" */

const E2E = "tests/e2e";

/** Whatever may start cargo. A false match only makes a file wait its turn. */
const STARTS_CARGO =
  /cargo|startDev|withClippy|\bcli\b|chapplin\((?!"gen"|"add")|\/main\.mjs|"main\.mjs"/i;

/** Tests take their servers from here, where no other test's cargo replaces them. */
const PREBUILT = path.join(projectsTarget, "prebuilt");

/** Every test file, from the repository's root. */
export const e2eFiles = fs.readdirSync(path.join(repository, E2E)).flatMap((folder) => {
  const full = path.join(repository, E2E, folder);
  const names = fs.statSync(full).isDirectory() ? fs.readdirSync(full) : [];
  return names.filter((it) => it.endsWith(".test.mjs")).map((it) => `${E2E}/${folder}/${it}`);
});

/** @type {Map<string, Job>} */
const toolJobs = new Map(
  Object.entries(TOOLS).map(([name, get]) => {
    const run = async () => {
      await get();
      return { code: 0, stdout: "", stderr: "" };
    };
    return [name, { name: `get ${name}`, locks: ["installers"], run }];
  }),
);

/**
 * @param {string[]} files
 * @returns {Job[]}
 */
export function e2eJobs(files) {
  const sources = files.map((file) => sourceOf(path.join(repository, file)));
  const servers = buildServers(sources.flatMap(serversIn));
  const env = { ...AT_ROOT.env, CHAPPLIN_TEST_SERVERS: PREBUILT };
  return files.map((file, index) => {
    const source = sources[index];
    const tools = [...toolJobs].filter(([name]) => new RegExp(name, "i").test(source));
    const inRepositoryTarget = source.includes("repositoryTarget");
    const onlyThere = inRepositoryTarget && !source.includes("support/project.mjs");
    const args = ["--test", "--test-reporter=spec", file];
    return {
      name: file,
      needs: [buildCli],
      after: [...tools.map(([, job]) => job), ...(serversIn(source).length ? [servers] : [])],
      locks: [
        ...(STARTS_CARGO.test(source) && !onlyThere ? [PROJECTS_TARGET] : []),
        ...(inRepositoryTarget ? [REPOSITORY_TARGET] : []),
      ],
      run: () => attempt(process.execPath, args, { ...AT_ROOT, env }),
    };
  });
}

/**
 * The code of a file and of all that it imports from `tests/e2e`, without whole-line comments.
 * @param {string} file
 * @returns {string}
 */
function sourceOf(file, seen = new Set()) {
  const isOurs = file.startsWith(path.join(repository, E2E)) && fs.existsSync(file);
  if (!isOurs || seen.has(file)) return "";
  seen.add(file);
  const text = fs.readFileSync(file, "utf8").replace(/^\s*(\/\/|\/?\*).*$/gm, "");
  const imports = [...text.matchAll(/"(\.\.?\/[^"]+\.mjs)"/g)];
  const imported = imports.map((it) => sourceOf(path.resolve(path.dirname(file), it[1]), seen));
  return [text, ...imported].join("\n");
}

/** @param {string} source */
function serversIn(source) {
  const calls = source.matchAll(/build(?:Example|Binary)\("([\w-]+)"(?:, "([\w-]+)")?\)/g);
  return [...calls].map(([, name, binary = name]) => ({ name, binary }));
}

/**
 * Builds the servers in one run of cargo. If that fails, each test tries to build its own.
 * @param {{ name: string, binary: string }[]} servers
 * @returns {Job}
 */
function buildServers(servers) {
  const binaries = [...new Set(servers.map((it) => it.binary))];
  async function run() {
    fs.rmSync(PREBUILT, { recursive: true, force: true });
    const args = ["build", "--locked", "--workspace", ...binaries.flatMap((it) => ["--bin", it])];
    const output = await withoutWarnings(EXAMPLES, args);
    for (const binary of output.code === 0 ? binaries : []) {
      const name = binary + exe;
      fs.cpSync(path.join(projectsTarget, "debug", name), path.join(PREBUILT, name));
    }
    return output;
  }
  const after = servers.flatMap((it) => generateExample.get(it.name) ?? []);
  return { name: "build the servers", after, locks: [PROJECTS_TARGET], run };
}
