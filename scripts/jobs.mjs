// Runs jobs side by side, goes on after a failure, and counts the tests.
// @ts-check

import os from "node:os";

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {() => Promise<Output>} run
 * @property {Job[]} [needs] It runs after these, and only if they succeeded.
 * @property {Job[]} [after] It runs after these, whatever came of them.
 * @property {string[]} [locks] Jobs that name the same lock run one at a time.
 *
 * @typedef {{ code: number | string, stdout: string, stderr: string }} Output
 * @typedef {{ passed: number, failed: number, failures: string[] }} Tally
 */

/** More would only queue for cargo's locks. */
const MAX_WORKERS = 6;
/** How much of a failed job's output is printed again. Test runners end with why each test failed. */
const REPEATED_LINES = 60;

/**
 * Runs `jobs` and all that they wait for. Where there is a choice, the earlier job goes first.
 * @param {Job[]} jobs
 * @returns {Promise<Tally>}
 */
export async function runJobs(jobs) {
  const workers = Math.min(Math.max(os.availableParallelism(), 2), MAX_WORKERS);
  const waiting = new Set(jobs.flatMap(withPrerequisites));
  /** @type {Map<Job, Promise<void>>} */
  const running = new Map();
  /** @type {Map<Job, Tally>} */
  const done = new Map();
  /** @type {string[]} */
  const reasons = [];

  /** @param {Job} job */
  const canStart = (job) =>
    prerequisites(job).every((it) => done.has(it)) &&
    ![...running.keys()].some((other) => other.locks?.some((lock) => job.locks?.includes(lock)));

  while (waiting.size + running.size > 0) {
    const job = running.size < workers ? [...waiting].find(canStart) : undefined;
    if (!job) {
      await Promise.race(running.values());
      continue;
    }
    waiting.delete(job);
    const blocker = job.needs?.find((it) => done.get(it)?.failed);
    const finished = runOne(job, blocker).then(({ tally, text }) => {
      if (tally.failed)
        reasons.push(section(job, text.split("\n").slice(-REPEATED_LINES).join("\n")));
      done.set(job, tally);
      running.delete(job);
    });
    running.set(job, finished);
  }
  // Again at the end, which may be all that a CI service keeps of a long log.
  for (const reason of jobs.length > 1 ? reasons : []) console.log(reason);
  const tallies = [...done.values()];
  return {
    passed: sum(tallies.map((it) => it.passed)),
    failed: sum(tallies.map((it) => it.failed)),
    failures: tallies.flatMap((it) => it.failures),
  };
}

/** @param {Job} job */
function prerequisites(job) {
  return [...(job.needs ?? []), ...(job.after ?? [])];
}

/**
 * @param {Job} job
 * @returns {Job[]}
 */
function withPrerequisites(job) {
  return [...prerequisites(job).flatMap(withPrerequisites), job];
}

/**
 * @param {Job} job
 * @param {Job | undefined} blocker
 */
async function runOne(job, blocker) {
  const started = Date.now();
  console.log(`▷ ${job.name}`);
  const attempt = async () => {
    if (blocker) throw new Error(`not run, because \`${blocker.name}\` failed`);
    return job.run();
  };
  const output = await attempt().catch((error) => ({ code: 1, stdout: "", stderr: error.message }));
  const tally = count(job.name, output);
  // Of a job that succeeded, stderr is only cargo's progress.
  const text = (tally.failed ? output.stderr : "") + output.stdout;
  if (text.trim()) console.log(section(job, text));
  const seconds = Math.round((Date.now() - started) / 1000);
  console.log(`${tally.failed ? "✖" : "✔"} ${job.name} (${seconds} s)`);
  return { tally, text };
}

/**
 * @param {Job} job
 * @param {string} text
 */
function section(job, text) {
  return `\n── ${job.name}\n${text.trimEnd()}\n`;
}

/**
 * Reads the summaries of `cargo test` and `node --test`. Any other job counts as one test.
 * @param {string} name
 * @param {Output} output
 * @returns {Tally}
 */
export function count(name, { code, stdout }) {
  /** @param {RegExp[]} patterns */
  const found = (...patterns) =>
    patterns.flatMap((pattern) => [...stdout.matchAll(pattern)].map((match) => match[1]));
  const passed = found(/^test result: \w+\. (\d+) passed/gm, /^ℹ pass (\d+)/gm);
  if (code === 0) {
    return { passed: passed.length ? sum(passed.map(Number)) : 1, failed: 0, failures: [] };
  }
  const failed = found(/^test result: .* (\d+) failed/gm, /^ℹ (?:fail|cancelled) (\d+)/gm);
  const tests = new Set(found(/^test (.+) \.\.\. FAILED/gm, /^ *✖ (.+) \([\d.]+ms\)$/gm));
  return {
    passed: sum(passed.map(Number)),
    failed: Math.max(sum(failed.map(Number)), 1),
    failures: tests.size ? [...tests].map((test) => `${name}: ${test}`) : [name],
  };
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
