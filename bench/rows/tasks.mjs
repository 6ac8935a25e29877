// @ts-check
// Tasks finished a second: on each store, and on one replica against three.

import path from "node:path";
import { startPostgres } from "../../tests/support/postgres.mjs";
import { scratchFolder } from "../../tests/support/project.mjs";
import { fastMcpTasks, ourTasks } from "../contenders/tasks.mjs";
import { withServer } from "../support/process.mjs";
import { inTurn } from "../support/results.mjs";
import { taskRate } from "../support/tasks.mjs";

const PEER = "FastMCP on Redis";

/**
 * @template T
 * @param {(createDatabase: () => Promise<string>) => Promise<T>} work
 */
async function withPostgres(work) {
  const postgres = await startPostgres();
  return work(postgres.createDatabase).finally(postgres.stop);
}

/** @type {import("../support/results.mjs").Row} */
export async function tasks() {
  const [serve, peer] = [await ourTasks(), await fastMcpTasks()];
  /** @param {{ port: number }} server */
  const sample = async ({ port }) => {
    await taskRate([port], { seconds: 1 });
    return taskRate([port], { seconds: 3 });
  };
  /** @param {string[]} flags */
  const ours = (...flags) => withServer((port) => serve(port, flags), sample);
  return () =>
    withPostgres(async (createDatabase) => {
      const { [PEER]: theirs, ...stores } = await inTurn(3, {
        memory: () => ours(),
        SQLite: () => ours("--store", `sqlite:${path.join(scratchFolder(), "tasks.db")}`),
        PostgreSQL: async () => ours("--store", await createDatabase()),
        [PEER]: () =>
          withServer(peer.redis, (redis) =>
            withServer((port) => peer.serve(port, redis.port), sample),
          ),
      });
      return Object.entries(stores).map(([store, chapplin]) => ({
        work: `Tasks finished, in ${store}`,
        unit: "tasks/s",
        samples: { chapplin, [PEER]: theirs },
        targets: [{ peer: PEER, atLeast: 5 }],
      }));
    });
}

/**
 * A handler that sleeps takes no processor, so each replica gets a small `--max-calls`. That stands for
 * whatever one machine runs out of, and shows whether the shared store holds three of them back.
 * @type {import("../support/results.mjs").Row}
 */
export async function replicas() {
  const serve = await ourTasks();
  /** @param {number} count @param {string} store @param {number[]} ports @returns {Promise<number>} */
  const sample = (count, store, ports = []) =>
    ports.length === count
      ? taskRate(ports, { seconds: 8, millis: 200 })
      : withServer(
          (port) => serve(port, ["--store", store, "--max-calls", "32"]),
          ({ port }) => sample(count, store, [...ports, port]),
        );
  return () =>
    withPostgres(async (createDatabase) => [
      {
        work: "Tasks that sleep 200 ms, three replicas of 32 calls",
        unit: "tasks/s",
        samples: await inTurn(3, {
          chapplin: async () => sample(3, await createDatabase()),
          "one replica": async () => sample(1, await createDatabase()),
        }),
        targets: [{ peer: "one replica", atLeast: 2.5 }],
      },
    ]);
}
