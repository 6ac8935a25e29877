// examples/x402-weather on a local chain, with the official facilitator, buyer and seller.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { install } from "../../../examples/x402-weather/local/install.mjs";
import { connectHttp } from "../../support/client.mjs";
import { cli, repository } from "../../support/paths.mjs";
import { BUILD_TIMEOUT, run, start, waitFor } from "../../support/process.mjs";
import { decode, serve, startApi, startBuyer } from "./x402-support.mjs";

install();
const local = path.join(repository, "examples/x402-weather/local");
const require = createRequire(path.join(local, "package.json"));
const { NETWORK, newWallet, startChain } = await import(
  "../../../examples/x402-weather/local/chain.mjs"
);
const { startFacilitator } = await import("../../../examples/x402-weather/local/facilitator.mjs");

const chain = await startChain();
const facilitator = await startFacilitator(chain);
const observer = await chain.newClient();

const TOKYO = { city: "Tokyo", condition: "sunny", temperatureCelsius: 22, humidityPercent: 45 };
const DOLLAR = 1_000_000n;

/** Two fresh wallets. `moved(n)` asserts that just n units have gone from one to the other. */
async function parties(funds = DOLLAR) {
  const [payer, payee] = [newWallet(), newWallet()];
  await chain.mint(payer.address, funds);
  async function moved(amount) {
    const balances = await Promise.all([payer, payee].map((it) => chain.balance(it.address)));
    assert.deepEqual(balances, [funds - amount, amount]);
  }
  return { payer, payee, moved };
}

async function ourPair(t, { funds, url = facilitator.url, apiEnv, buyerEnv } = {}) {
  const { payer, payee, moved } = await parties(funds);
  const api = await startApi(t, payee.address, url, apiEnv);
  return { ...(await startBuyer(t, payer.key, api.url, buyerEnv)), api, moved };
}

/** The official `fetch` that pays. It sends its requests through `send`. */
function officialBuyer(payer, send = fetch) {
  const { wrapFetchWithPayment, x402Client } = require("@x402/fetch");
  const { ExactEvmScheme } = require("@x402/evm/exact/client");
  const client = new x402Client().register(NETWORK, new ExactEvmScheme(payer.account));
  return wrapFetchWithPayment(send, client);
}

function officialSeller(t, payee, price) {
  const { paymentMiddleware, x402ResourceServer } = require("@x402/express");
  const { HTTPFacilitatorClient } = require("@x402/core/server");
  const { ExactEvmScheme } = require("@x402/evm/exact/server");
  const server = new x402ResourceServer(new HTTPFacilitatorClient({ url: facilitator.url }));
  server.register(NETWORK, new ExactEvmScheme());
  const accepts = { scheme: "exact", price, network: NETWORK, payTo: payee.address };
  const app = require("express")();
  app.use(paymentMiddleware({ "GET /weather": { accepts } }, server));
  app.get("/weather", (_, response) => response.json(TOKYO));
  return serve(t, app);
}

/** A facilitator that verifies as the official one does, and then settles as `settle` does. */
function failingToSettle(t, settle) {
  return serve(t, async (request, response) => {
    const body = await buffer(request);
    if (request.url === "/settle") return settle(response, body);
    const verdict = await fetch(`${facilitator.url}/verify`, { method: "POST", body });
    response.end(await verdict.text());
  });
}

test("payments", async (t) => {
  t.after(() => {
    facilitator.stop();
    return chain.stop();
  });

  await t.test("our buyer pays our seller, and names the transaction", async (t) => {
    const { ask, moved } = await ourPair(t);
    const { text, structuredContent } = await ask("tokyo");
    assert.deepEqual(structuredContent?.weather, TOKYO, text);
    const hash = structuredContent.transaction;
    assert.equal(text, `Tokyo: sunny, 22 °C, 45% humidity.\nPaid $0.001 in transaction ${hash}.`);
    assert.equal((await observer.getTransactionReceipt({ hash })).status, "success");
    await moved(1000n);
  });

  await t.test("the official buyer pays our seller, and not for an error", async (t) => {
    const { payer, payee, moved } = await parties();
    const api = await startApi(t, payee.address, facilitator.url);
    const buy = officialBuyer(payer);
    assert.equal((await buy(`${api.url}/weather`)).status, 400);
    assert.equal((await buy(`${api.url}/weather?city=Oz`)).status, 404);
    await moved(0n);

    const response = await buy(`${api.url}/weather?city=Tokyo`);
    assert.deepEqual(await response.json(), TOKYO);
    assert.equal(decode(response.headers.get("payment-response")).success, true);
    await moved(1000n);
  });

  await t.test("our buyer pays the official seller, up to the cap", async (t) => {
    const { payer, payee, moved } = await parties();
    const greedy = await officialSeller(t, payee, "$0.011");
    assert.match(
      await (await startBuyer(t, payer.key, greedy.url)).failure("Tokyo"),
      /^Payment failed: the price is \$0\.011, over the cap of \$0\.01 .*\nNothing was paid/,
    );
    assert.equal(greedy.paths.length, 1);
    await moved(0n);

    const fair = await officialSeller(t, payee, "$0.01");
    const { text } = await (await startBuyer(t, payer.key, fair.url)).ask("Tokyo");
    assert.match(text, /^Tokyo: sunny.*\nPaid \$0\.01 in transaction 0x[0-9a-f]{64}\.$/);
    await moved(10_000n);
  });

  await t.test("a payment buys one answer, whether replayed at once or later", async (t) => {
    const { payer, payee, moved } = await parties();
    const url = `${(await startApi(t, payee.address, facilitator.url)).url}/weather?city=Tokyo`;
    let payment;
    await officialBuyer(payer, async (request) => {
      payment = request.headers.get("payment-signature");
      return payment ? new Response() : fetch(request);
    })(url);

    const replay = () => fetch(url, { headers: { "payment-signature": payment } });
    const together = await Promise.all([replay(), replay(), replay()]);
    assert.deepEqual(together.map(({ status }) => status).sort(), [200, 402, 402]);
    const later = await replay();
    assert.equal(later.status, 402);
    assert.match(decode(later.headers.get("payment-required")).error, /nonce_already_used/);
    await moved(1000n);
  });

  await t.test("an empty wallet", async (t) => {
    const { failure, moved } = await ourPair(t, { funds: 0n });
    assert.match(await failure("Tokyo"), /^Payment failed: .*insufficient_balance/);
    await moved(0n);
  });

  await t.test("an unknown city is not charged", async (t) => {
    const { ask, failure, moved } = await ourPair(t, { buyerEnv: { X402_BUDGET: "0.001" } });
    assert.match(await failure("Atlantis"), /404 .*: Weather data not found for city: Atlantis\n/);
    await moved(0n);
    assert.ok(!(await ask("Tokyo")).isError, "the budget is untouched");
  });

  await t.test("the budget holds under parallel calls", async (t) => {
    const { ask, moved } = await ourPair(t, { buyerEnv: { X402_BUDGET: "0.0035" } });
    const results = await Promise.all(Array.from({ length: 20 }, () => ask("Tokyo")));
    const refused = results.filter(({ isError }) => isError);
    assert.equal(refused.length, 17);
    for (const { text } of refused) assert.match(text, /\$0\.0005 is left of the budget/);
    await moved(3000n);
  });

  await t.test("a facilitator that is down", async (t) => {
    const gone = await serve(t, () => {});
    const { failure, moved } = await ourPair(t, { url: `${gone.url}/token` });
    gone.stop();
    const text = await failure("Tokyo");
    assert.match(
      text,
      /^Payment failed: .*the facilitator could not be reached.*\nNothing was paid/,
    );
    assert.doesNotMatch(text, /token/);
    await moved(0n);
  });

  await t.test("a facilitator that hangs, at either step", async (t) => {
    const valid = JSON.stringify({ isValid: true, payer: newWallet().address });
    const silent = () => {};
    const verifying = (request, response) => request.url === "/verify" && response.end(valid);
    const cases = [
      [silent, /^Payment failed: .*facilitator did not answer in time\nNothing was paid/],
      [verifying, /^The weather API answered 502.*did not answer in time\n.*Outcome unknown/],
    ];
    for (const [handler, expected] of cases) {
      const { url } = await serve(t, handler);
      const apiEnv = { FACILITATOR_TIMEOUT_SECONDS: "1" };
      const { failure, moved } = await ourPair(t, { url, apiEnv });
      assert.match(await failure("Tokyo"), expected);
      await moved(0n);
    }
  });

  await t.test(
    "a facilitator that fails to settle: no weather, and no false word on the money",
    async (t) => {
      const refusal = JSON.stringify({
        success: false,
        errorReason: "out_of_gas",
        transaction: "",
      });
      const cases = [
        [(response) => response.end(refusal), /^Payment failed: .*out_of_gas/],
        [
          (response) => response.writeHead(500).end("oops"),
          /502.*answered 500.*\n.*Outcome unknown/,
        ],
        [(response) => response.destroy(), /502.*hung up.*\n.*Outcome unknown/],
      ];
      for (const [settle, expected] of cases) {
        const { url, paths } = await failingToSettle(t, settle);
        const { failure, moved } = await ourPair(t, { url });
        assert.match(await failure("Tokyo"), expected);
        assert.deepEqual(paths, ["/verify", "/settle"]);
        await moved(0n);
      }
    },
  );

  await t.test(
    "a settlement that outlasts the seller's patience is unknown, and logged",
    async (t) => {
      let finish;
      const { url } = await failingToSettle(t, (response, body) => {
        finish = async () => {
          const verdict = await fetch(`${facilitator.url}/settle`, { method: "POST", body });
          response.end(await verdict.text());
        };
      });
      const apiEnv = { FACILITATOR_TIMEOUT_SECONDS: "4" };
      const { api, failure, moved, payments } = await ourPair(t, { url, apiEnv });
      const text = await failure("Tokyo");
      assert.match(text, /Outcome unknown/);
      assert.doesNotMatch(text, /failed|Nothing was paid/);
      await finish();
      await moved(1000n);
      const [{ state, nonce }] = payments();
      assert.equal(state, "unknown");
      await api.printed(new RegExp(`${nonce}.*settlement: .*"success":true`));
    },
  );
});

test("the one command runs everything, and takes it all down again", async (t) => {
  const args = [path.join(local, "main.mjs"), "--port", "0"];
  const all = start(process.execPath, args, { env: { CHAPPLIN: cli } });
  t.after(() => all.stop());
  const [, url] = await all.printed(/MCP (http:\S+\/mcp)\s/, BUILD_TIMEOUT);
  const status = async () => (await fetch(new URL("/api/server/status", url))).json();
  await waitFor("the MCP server", async () => (await status()).generation > 0, BUILD_TIMEOUT);

  const client = await connectHttp(t, url);
  const result = await client.callTool({ name: "get_weather", arguments: { city: "Tokyo" } });
  assert.match(result.content[0].text, /^Tokyo: sunny.*\nPaid \$0\.001/);
  await all.printed(/Balances buyer \$9\.999, seller \$0\.001/);

  // Every child holds the script's stderr or stdout, so this returns only when all have ended.
  assert.equal(await all.stop(), 0);
});

test("the scripts of the local chain pass tsc", async () => {
  const tsc = path.join(repository, "node_modules/typescript/bin/tsc");
  assert.equal((await run(process.execPath, [tsc, "-p", local])).stdout, "");
});
