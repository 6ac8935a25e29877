// Runs the whole example on loopback: a chain, the facilitator, the API, and the MCP server under
// `chapplin dev`, which gets this script's arguments.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { install } from "./install.mjs";
import { announced, build, launch } from "./processes.mjs";

const example = new URL("..", import.meta.url);
const repository = new URL("../..", example);

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit());

async function main() {
  install();
  const chapplin = process.env.CHAPPLIN || (await build(repository, "chapplin"));
  const inExample = ["-C", fileURLToPath(example)];
  const generated = launch(chapplin, [...inExample, "gen"], { stdio: "inherit" });
  if ((await generated.ended) !== 0) throw new Error("`chapplin gen` failed");
  const weatherApi = await build(example, "weather-api");

  console.error("Starting the local chain");
  const { formatUnits } = await import("viem");
  const { newWallet, startChain } = await import("./chain.mjs");
  const { startFacilitator } = await import("./facilitator.mjs");
  const chain = await startChain();
  const [buyer, seller] = [newWallet(), newWallet()];
  await chain.mint(buyer.address, 10_000_000n);

  async function showBalances() {
    const balances = await Promise.all([buyer, seller].map((it) => chain.balance(it.address)));
    const [left, earned] = balances.map((units) => `$${formatUnits(units, 6)}`);
    show("Balances", `buyer ${left}, seller ${earned}`);
  }
  const facilitator = await startFacilitator(chain, showBalances);

  // The seller has no use for a key that the shell may hold.
  const { CLIENT_PRIVATE_KEY: _, ...env } = process.env;
  const api = launch(weatherApi, ["--port", "0"], {
    env: { ...env, SERVER_WALLET_ADDRESS: seller.address, FACILITATOR_URL: facilitator.url },
    stdio: ["ignore", 1, "pipe"],
  });
  api.child.stderr?.pipe(process.stderr);
  const apiUrl = await announced("weather-api", api.child.stderr, /listening on (\S+)/);

  show("Chain", chain.url);
  show("Facilitator", facilitator.url);
  show("Weather API", apiUrl);
  show("Buyer", buyer.address);
  show("Seller", seller.address);
  await showBalances();

  // The wallet lasts for this run, and so does its record of payments.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "x402-weather-"));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  const ledger = path.join(folder, "ledger.jsonl");
  show("Ledger", ledger);

  // These win over a `.env`, so a real key there is not used.
  const dev = launch(chapplin, [...inExample, "dev", ...process.argv.slice(2)], {
    env: { ...env, CLIENT_PRIVATE_KEY: buyer.key, X402_SERVER_URL: apiUrl, X402_LEDGER: ledger },
    stdio: "inherit",
  });

  const parts = { anvil: chain, "weather-api": api, "`chapplin dev`": dev };
  const endings = Object.entries(parts).map(async ([name, { ended }]) => {
    const code = await ended;
    if (code !== 0) throw new Error(`${name} ended with ${code ?? "a signal"}`);
  });
  await Promise.race(endings);
}

/**
 * @param {string} label
 * @param {string} text
 */
function show(label, text) {
  console.error(`${label.padStart(12)} ${text}`);
}

try {
  await main();
  process.exit();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(1);
}
