// @ts-check
// The built servers: calls a second, cold start and memory.

import assert from "node:assert/strict";
import { bare } from "../contenders/bare.mjs";
import { fastMcp } from "../contenders/fastmcp.mjs";
import { mcpUse } from "../contenders/mcp-use.mjs";
import { original } from "../contenders/original.mjs";
import { ours } from "../contenders/ours.mjs";
import { workFolder } from "../support/files.mjs";
import { load } from "../support/load.mjs";
import { answers, CALLS, lists, refusesBadInput } from "../support/mcp.mjs";
import { memory, run, withServer } from "../support/process.mjs";
import { figure, inTurn } from "../support/results.mjs";

/**
 * @typedef {import("../support/process.mjs").Server} Server
 * @typedef {import("../contenders/project.mjs").Project["serve"]} Serve
 */

/** @returns {Promise<Record<string, Serve>>} */
async function built() {
  const projects = {
    chapplin: await ours(3),
    "bare rmcp": bare(3),
    original: await original(3),
    "mcp-use": await mcpUse(3),
  };
  for (const project of Object.values(projects)) await run(project.build);
  const servers = Object.entries(projects).map(([name, { serve }]) => [name, serve]);
  return { ...Object.fromEntries(servers), FastMCP: await fastMcp(3) };
}

/**
 * Each sample gets a server of its own.
 * @param {number} rounds
 * @param {Record<string, Serve>} servers
 * @param {(server: Server, name: string) => Promise<number>} sample
 */
function sampling(rounds, servers, sample) {
  const contenders = Object.entries(servers).map(([name, serve]) => [
    name,
    () => withServer(serve, (server) => sample(server, name)),
  ]);
  return inTurn(rounds, Object.fromEntries(contenders));
}

/** @type {import("../support/results.mjs").Row} */
export async function calls() {
  const { chapplin, "bare rmcp": rmcp, ...interpreted } = await built();
  const rust = { chapplin, "bare rmcp": rmcp };
  /** @type {Serve} */
  const many = (port) => ({ ...chapplin(port), env: { ...chapplin(port).env, COPIES: "997" } });
  /** @type {Serve} */
  const watched = (port) => ({
    argv: ["sh", "-c", 'exec "$@" --metrics-port 0 2> calls.log', "sh", ...chapplin(port).argv],
    cwd: workFolder,
    env: { MIDDLEWARE: "3" },
  });
  return async () => {
    let busiest = 0;
    /** @param {number} warmUp @returns {Parameters<typeof sampling>[2]} */
    const rateAfter = (warmUp) => async (server, name) => {
      await lists(server, name === "many" ? 1000 : 3);
      await refusesBadInput(server);
      await load(server, warmUp);
      const { rate, busy } = await load(server, 2);
      busiest = Math.max(busiest, busy);
      return rate;
    };
    const compiled = await sampling(5, { many, ...rust, watched }, rateAfter(1));
    const { many: withMany, watched: whenWatched, ...samples } = compiled;
    // Node needs longer to reach its speed.
    Object.assign(samples, await sampling(3, interpreted, rateAfter(4)));
    const modern = await sampling(5, rust, async (server) => {
      await answers(server);
      await load(server, 1, CALLS[2026]);
      return (await load(server, 2, CALLS[2026])).rate;
    });
    return [
      {
        work: "`tools/call`, 3 tools",
        unit: "calls/s",
        samples,
        targets: [
          { peer: "bare rmcp", atLeast: 1.4 },
          { peer: "original", atLeast: 15 },
        ],
        note: `wrk used at most ${figure(busiest * 100)} % of one core`,
      },
      {
        work: "`tools/call` with the call log, metrics and three middlewares",
        unit: "calls/s",
        samples: { chapplin: whenWatched, "bare rmcp": samples["bare rmcp"] },
        targets: [{ peer: "bare rmcp", atLeast: 1 }],
      },
      {
        work: "`tools/call`, 3 tools, MCP 2026-07-28",
        unit: "calls/s",
        samples: modern,
        targets: [{ peer: "bare rmcp", atLeast: 1 }],
      },
      {
        work: "`tools/call`, 1,000 tools",
        unit: "calls/s",
        samples: { chapplin: withMany, "3 tools": samples.chapplin },
        targets: [{ peer: "3 tools", atLeast: 0.95 }],
      },
    ];
  };
}

/** @type {import("../support/results.mjs").Row} */
export async function coldStart() {
  const servers = await built();
  return async () => [
    {
      work: "Cold start to first answer",
      unit: "ms",
      samples: await sampling(7, servers, async (server) => {
        await answers(server);
        return performance.now() - server.began;
      }),
      targets: [{ peer: "original", atMost: 1 / 50 }],
    },
  ];
}

/** @type {import("../support/results.mjs").Row} */
export async function memoryUse() {
  const servers = await built();
  return async () => [
    {
      work: "Peak memory under load",
      unit: "MB",
      samples: await sampling(1, servers, async (server) => {
        await answers(server);
        await load(server, 8);
        return memory(server, "VmHWM");
      }),
      targets: [{ peer: "original", atMost: 1 / 20 }],
    },
    await withServer(servers.chapplin, millionCalls),
  ];
}

/** @param {Server} server */
async function millionCalls(server) {
  await answers(server);
  // Each thread has a heap of its own, and it takes some rounds of connections to fill them all.
  for (let spell = 0; spell < 5; spell++) await load(server, 2);
  const before = memory(server, "VmRSS");
  let made = 0;
  for (let spell = 0; spell < 60 && made < 1e6; spell++) made += (await load(server, 5)).calls;
  assert.ok(made >= 1e6, `only ${made} calls in five minutes`);
  return {
    work: "Memory after a million more calls",
    unit: "MB",
    samples: { chapplin: [memory(server, "VmRSS")], before: [before] },
    targets: [{ peer: "before", atMost: 1.05 }],
    note: `${made} calls`,
  };
}
