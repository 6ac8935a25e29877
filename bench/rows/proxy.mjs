// @ts-check
// Calls through a proxy. Both proxies have the same upstream, our own server, so that it limits neither.

import { ours } from "../contenders/ours.mjs";
import { fastMcpProxy, ourProxy } from "../contenders/proxies.mjs";
import { load } from "../support/load.mjs";
import { answers } from "../support/mcp.mjs";
import { run, withServer } from "../support/process.mjs";
import { inTurn } from "../support/results.mjs";

/** @type {import("../support/results.mjs").Row} */
export async function proxy() {
  const upstream = await ours(3);
  await run(upstream.build);
  const [chapplin, FastMCP] = [await ourProxy(), await fastMcpProxy()];

  /** @param {string} transport @param {string} address */
  async function measure(transport, address) {
    /** @param {import("../contenders/proxies.mjs").Proxy} contender */
    const sample = (contender) => () =>
      withServer(contender(address), async (server) => {
        await answers(server);
        await load(server, 2);
        return (await load(server, 3)).rate;
      });
    return {
      work: `\`tools/call\` through a proxy, upstream over ${transport}`,
      unit: "calls/s",
      samples: await inTurn(3, { chapplin: sample(chapplin), FastMCP: sample(FastMCP) }),
      targets: [{ peer: "FastMCP", atLeast: 10 }],
    };
  }

  return async () => [
    await withServer(upstream.serve, async (server) => {
      await answers(server);
      return measure("HTTP", `http://127.0.0.1:${server.port}/mcp`);
    }),
    await measure("stdio", upstream.serve(0).argv[0]),
  ];
}
