// @ts-check
// Samples, and the lines of the table that they become.

/**
 * @typedef {Record<string, number[]>} Samples By contender; ours is `chapplin`.
 * @typedef {{ peer: string, atMost?: number, atLeast?: number }} Target For our median over the peer's.
 * @typedef {{ work: string, unit: string, samples: Samples, targets: Target[], note?: string }} Result
 * @typedef {() => Promise<Result[]>} Measure
 * @typedef {() => Promise<Measure>} Row Installs and builds, and gives the part that is timed.
 */

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Takes the contenders in turn, so that a slow spell of the machine falls on all of them.
 * @param {number} rounds
 * @param {Record<string, () => Promise<number>>} contenders
 */
export async function inTurn(rounds, contenders) {
  /** @type {Samples} */
  const samples = {};
  for (let round = 0; round < rounds; round++) {
    for (const [name, sample] of Object.entries(contenders)) {
      samples[name] = [...(samples[name] ?? []), await sample()];
    }
  }
  return samples;
}

/** @param {number} value */
export const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

export const HEADING =
  "| Work | chapplin | Beside it | Ratio | Target |\n| --- | --- | --- | --- | --- |";

/** @param {Result} result */
export function line({ work, unit, samples, targets }) {
  const { chapplin, ...peers } = samples;
  const beside = Object.entries(peers).map(([name, all]) => `${name} ${figure(median(all))}`);
  const verdicts = targets.map(({ peer, atMost = Infinity, atLeast = 0 }) => {
    const ratio = median(chapplin) / median(peers[peer]);
    const bound = atLeast ? `≥ ${figure(atLeast)}` : `≤ ${figure(atMost)}`;
    const met = ratio >= atLeast && ratio <= atMost;
    return [`${figure(ratio)}× ${peer}`, `${bound}: ${met ? "met" : "**missed**"}`];
  });
  const columns = [0, 1].map((column) => verdicts.map((verdict) => verdict[column]).join("; "));
  const cells = [`${work} (${unit})`, figure(median(chapplin)), beside.join("; "), ...columns];
  return `| ${cells.join(" | ")} |`;
}
