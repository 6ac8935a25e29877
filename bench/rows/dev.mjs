// @ts-check
// The dev loop: starting it, and editing a handler.

import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { bare } from "../contenders/bare.mjs";
import { mcpUse } from "../contenders/mcp-use.mjs";
import { original } from "../contenders/original.mjs";
import { issuesExample, ours, oursInCrates, oursInLibrary } from "../contenders/ours.mjs";
import { answers, lists } from "../support/mcp.mjs";
import { run, withServer } from "../support/process.mjs";
import { inTurn } from "../support/results.mjs";

/** @typedef {import("../contenders/project.mjs").EditedProject} EditedProject */
/** @typedef {import("../support/results.mjs").Samples} Samples */

const EDITS = 31;

/** @type {import("../support/results.mjs").Row} */
export async function handlerEdit() {
  const sizes = [await editing(3), await editing(100)];
  return async () => [await sizes[0](), await sizes[1]()];
}

/** @type {import("../support/results.mjs").Row} */
export async function crateEdit() {
  const [large, small] = [await oursInCrates(1000, 20), await ours(3)];
  await run(small.debugBuild);
  return async () => [
    {
      work: "Handler edit to new answer, 1,000 tools in 20 crates",
      unit: "ms",
      samples: await editsInTurn({ chapplin: throughDev(large), "3 tools": throughDev(small) }),
      targets: [{ peer: "3 tools", atMost: 2.5 }],
    },
  ];
}

/** @type {import("../support/results.mjs").Row} */
export async function libraryEdit() {
  const [us, rmcp] = [await oursInLibrary(3), bare(3)];
  await run(rmcp.debugBuild);
  return async () => [
    {
      work: "Handler edit to new answer, 3 tools in `src/lib.rs`",
      unit: "ms",
      samples: await editsInTurn({ chapplin: throughDev(us), "bare rmcp": cargoAlone(rmcp) }),
      targets: [{ peer: "bare rmcp", atMost: 0.6 }],
    },
  ];
}

/** @type {import("../support/results.mjs").Row} */
export async function exampleEdit() {
  const key = randomBytes(32).toString("hex");
  const [example, small] = [await issuesExample(key), await ours(3)];
  await run(small.debugBuild);
  return async () => [
    {
      work: "Handler edit to new answer, `examples/issues`",
      unit: "ms",
      samples: await editsInTurn({
        chapplin: throughDev(example, key),
        "3 tools": throughDev(small),
      }),
      targets: [],
    },
  ];
}

/** @param {number} tools */
async function editing(tools) {
  const [us, rmcp] = [await ours(tools), bare(tools)];
  const peers = [await original(tools), await mcpUse(tools)];
  for (const project of [us, rmcp]) await run(project.debugBuild);
  return async () => ({
    work: `Handler edit to new answer, ${tools} tools`,
    unit: "ms",
    samples: {
      ...(await editsInTurn({ chapplin: throughDev(us), "bare rmcp": cargoAlone(rmcp) })),
      ...(await editsInTurn({ original: throughDev(peers[0]), "mcp-use": throughDev(peers[1]) })),
      ...(await editsInTurn({ "our cargo build alone": cargoAlone(us) })),
    },
    targets: [{ peer: "bare rmcp", atMost: 0.6 }],
  });
}

/**
 * Lends `use` a function that makes one edit and gives its time.
 * @typedef {(use: (edit: () => Promise<number>) => Promise<Samples>) => Promise<Samples>} Editor
 */

/**
 * Times the editors' edits in turn, after one each that warms the caches.
 * @param {Record<string, Editor>} editors
 * @param {Record<string, () => Promise<number>>} ready
 * @returns {Promise<Samples>}
 */
async function editsInTurn(editors, ready = {}) {
  const next = Object.keys(editors).find((name) => !(name in ready));
  if (next) return editors[next]((edit) => editsInTurn(editors, { ...ready, [next]: edit }));
  await inTurn(1, ready);
  return inTurn(EDITS, ready);
}

/**
 * It puts the source back at the end.
 * @param {Pick<EditedProject, "editHandler">} project
 * @param {(extra: number) => Promise<unknown>} done
 * @param {(extra: number) => Promise<unknown>} [check] Not timed.
 * @returns {Editor}
 */
function editor(project, done, check) {
  let extra = 0;
  async function edit() {
    await delay(300);
    const began = performance.now();
    project.editHandler(++extra);
    await done(extra);
    const time = performance.now() - began;
    await check?.(extra);
    return time;
  }
  return (use) => use(edit).finally(() => project.editHandler(0));
}

/** @param {EditedProject} project @param {string} [key] @returns {Editor} */
const throughDev = (project, key) => (use) =>
  withServer(project.dev, async (server) => {
    server.key = key;
    await answers(server);
    return editor(project, (extra) => answers(server, extra))(use);
  });

/** @param {import("../contenders/project.mjs").RustProject} project */
const cargoAlone = (project) =>
  editor(
    project,
    () => run(project.debugBuild),
    (extra) => withServer(project.serveDebug, (server) => answers(server, extra)),
  );

/** @type {import("../support/results.mjs").Row} */
export async function devStart() {
  const projects = [await ours(3), await original(3), await mcpUse(3)];
  const [chapplin, first, second] = projects.map(
    (project) => () =>
      withServer(project.dev, async (server) => {
        await lists(server, 3);
        return performance.now() - server.began;
      }),
  );
  const contenders = { chapplin, original: first, "mcp-use": second };
  await inTurn(1, contenders);
  return async () => [
    {
      work: "`dev` start to first `tools/list`, already built",
      unit: "ms",
      samples: await inTurn(5, contenders),
      targets: [{ peer: "original", atMost: 0.5 }],
    },
  ];
}
