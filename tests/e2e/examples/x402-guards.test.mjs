// examples/x402-weather without a chain: settings, routes, and peers that misbehave.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { attempt, waitFor } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";
import { apiBinary, decode, mcpBinary, serve, startApi, startBuyer } from "./x402-support.mjs";

const USDC = "0x036CbD53842c5426634e7929541eC2318f3dCF7e";
const key = `0x${randomBytes(32).toString("hex")}`;
const address = `0x${randomBytes(20).toString("hex")}`;

const offer = {
  scheme: "exact",
  network: "eip155:84532",
  amount: "1000",
  asset: USDC,
  payTo: address,
  maxTimeoutSeconds: 300,
  extra: { name: "USDC", version: "2" },
};

/** A seller that makes a fair offer, and meets a payment with `paid`. */
function seller(t, paid) {
  const invoice = btoa(JSON.stringify({ x402Version: 2, accepts: [offer] }));
  return serve(t, (request, response) => {
    if (request.headers["payment-signature"]) paid(response);
    else response.writeHead(402, { "payment-required": invoice }).end();
  });
}

const TOKYO = { city: "Tokyo", condition: "sunny", temperatureCelsius: 22, humidityPercent: 45 };
const RECEIPT = { success: true, transaction: `0x${"ab".repeat(32)}` };

function sell(response) {
  const headers = { "payment-response": btoa(JSON.stringify(RECEIPT)) };
  response.writeHead(200, headers).end(JSON.stringify(TOKYO));
}

const bystander = (t) => serve(t, (_, response) => response.end());

test("a missing or malformed setting stops start-up with its name, never its value", async (t) => {
  const { url } = await bystander(t);
  const urls = ["", "weather", "http://weather.invalid", key];
  const programs = [
    [
      mcpBinary,
      { CLIENT_PRIVATE_KEY: key, X402_SERVER_URL: url, X402_LEDGER: `${scratchFolder()}/ledger` },
      {
        CLIENT_PRIVATE_KEY: [undefined, "", `${key}0`, `${key}zz`, `0x${"0".repeat(64)}`],
        X402_SERVER_URL: urls,
        X402_MAX_PRICE: ["0,05", key],
        X402_BUDGET: ["-1"],
        X402_MAX_DECLINED: ["many"],
        X402_LEDGER: [scratchFolder()],
        X402_TIMEOUT_SECONDS: ["0", "NaN"],
      },
    ],
    [
      apiBinary,
      { SERVER_WALLET_ADDRESS: address, FACILITATOR_URL: url },
      {
        SERVER_WALLET_ADDRESS: [undefined, key, USDC.replace("7e", "7f"), `0x${"0".repeat(40)}`],
        FACILITATOR_URL: urls,
        FACILITATOR_TIMEOUT_SECONDS: ["1e99"],
        PUBLIC_URL: ["weather"],
      },
    ],
  ];
  for (const [binary, good, bad] of programs) {
    for (const [name, values] of Object.entries(bad)) {
      for (const value of values) {
        const options = { env: { ...good, [name]: value }, timeout: 60_000 };
        const { code, stdout, stderr } = await attempt(binary, ["--port", "0"], options);
        assert.equal(code, 1, `${name}: ${stderr}`);
        assert.match(stderr, new RegExp(`${name} ${value ? "must be" : "is not set"}`));
        assert.ok(!`${stdout}${stderr}`.includes(key.slice(2, 18)), name);
      }
    }
    assert.match((await attempt(binary, ["--help"])).stdout, /--port/);
  }
  assert.match((await attempt(apiBinary, ["--port", "x"])).stderr, /--port must be/);
});

test("the MCP server: health, the tool's description, and CORS for ChatGPT alone", async (t) => {
  const { server, client } = await startBuyer(t, key, (await bystander(t)).url);
  const health = await fetch(new URL("/", server.url));
  assert.deepEqual(await health.json(), { status: "ok", service: "mcpserver" });

  const { tools } = await client.listTools();
  const [{ name, title, description, inputSchema, annotations }] = tools;
  assert.deepEqual([tools.length, name, title], [1, "get_weather", "Get the weather"]);
  assert.match(description, /paid API/);
  assert.deepEqual([inputSchema.required, inputSchema.properties.city.minLength], [["city"], 1]);
  assert.ok(!annotations.readOnlyHint && !annotations.idempotentHint);

  const preflight = (origin) =>
    fetch(server.url, {
      method: "OPTIONS",
      headers: { origin, "access-control-request-method": "POST" },
    });
  const { headers } = await preflight("https://chatgpt.com");
  assert.equal(headers.get("access-control-allow-origin"), "https://chatgpt.com");
  assert.equal((await preflight("https://example.test")).status, 403);
});

test("the API: free health, the invoice, Host and Origin, and a clean stop", async (t) => {
  const facilitator = await bystander(t);
  const api = await startApi(t, address, facilitator.url, { PUBLIC_URL: "https://shop.test" });
  assert.deepEqual(await (await fetch(api.url)).json(), { status: "ok", service: "x402server" });

  for (const headers of [{}, { "payment-signature": "not base64" }]) {
    const unpaid = await fetch(`${api.url}/weather?city=Tokyo`, { headers });
    assert.equal(unpaid.status, 402);
    const { x402Version, resource, accepts } = decode(unpaid.headers.get("payment-required"));
    assert.deepEqual([x402Version, resource.url], [2, "https://shop.test/weather?city=Tokyo"]);
    const extra = { ...offer.extra, assetTransferMethod: "eip3009" };
    const offers = accepts.map((it) => ({ ...it, payTo: it.payTo.toLowerCase() }));
    assert.deepEqual(offers, [{ ...offer, extra }]);
  }
  assert.deepEqual(facilitator.paths, []);

  const status = async (headers) => {
    const [response] = await once(http.get(api.url, { headers, agent: false }), "response");
    return response.resume().statusCode;
  };
  assert.equal(await status({ host: "shop.test" }), 200);
  assert.equal(await status({ host: "example.test" }), 403);
  assert.equal(await status({ origin: "https://example.test" }), 403);
  if (process.platform !== "win32") assert.equal(await api.stop(), 0);
});

test("an API that is down or silent is a connection error", async (t) => {
  const silent = await serve(t, () => {});
  const buyer = await startBuyer(t, key, silent.url, { X402_TIMEOUT_SECONDS: "0.2" });
  assert.match(await buyer.failure("Tokyo"), /^Connection error: .* in time\nNothing was paid/);

  const gone = await bystander(t);
  const other = await startBuyer(t, key, `${gone.url}/token`);
  gone.stop();
  const text = await other.failure("Tokyo");
  assert.match(text, /^Connection error: .*could not be reached.*\nNothing was paid/);
  assert.doesNotMatch(text, /token/);
});

test("a connection that fails after the payment says so, and is not paid for again", async (t) => {
  const cases = [
    [(response) => response.destroy(), "could not be reached"],
    [(response) => response.write("x".repeat(100_000)), "more than 65536 bytes"],
  ];
  for (const [paid, cause] of cases) {
    const api = await seller(t, paid);
    const text = await (await startBuyer(t, key, api.url)).failure("a&b=c #ü");
    assert.match(text, new RegExp(`^Connection error: .*${cause}.*\nA payment of .0.001 was sent`));
    assert.deepEqual(api.paths, Array(2).fill("/weather?city=a%26b%3Dc+%23%C3%BC"));
  }
});

test("the budget holds across two processes, and after a restart", async (t) => {
  const api = await seller(t, sell);
  const first = await startBuyer(t, key, api.url, { X402_BUDGET: "0.005" });
  const env = { X402_BUDGET: "0.005", X402_LEDGER: first.ledger };
  const buyers = [first, await startBuyer(t, key, api.url, env)];
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, n) => buyers[n % 2].ask("Tokyo")),
  );
  const prices = results.filter((it) => !it.isError).map((it) => it.structuredContent.price);
  assert.deepEqual(prices, Array(5).fill("$0.001"));
  const recorded = first.payments().map((it) => [it.state, it.amount, it.to, it.transaction]);
  assert.deepEqual(recorded, Array(5).fill(["paid", 1000, address, RECEIPT.transaction]));

  for (const { client, server } of buyers) await client.close().then(() => server.stop());
  const restarted = await startBuyer(t, key, api.url, env);
  assert.match(await restarted.failure("Tokyo"), /\$0\.00 is left of the budget/);
});

test("a receipt that comes after a timeout or a cancellation is recorded", async (t) => {
  for (const cancels of [false, true]) {
    let held;
    const api = await seller(t, (response) => {
      held = response;
    });
    const buyer = await startBuyer(t, key, api.url, {
      X402_TIMEOUT_SECONDS: cancels ? "600" : "2",
    });
    if (cancels) {
      const cancel = new AbortController();
      const request = { name: "get_weather", arguments: { city: "Tokyo" } };
      const call = buyer.client.callTool(request, undefined, { signal: cancel.signal });
      await waitFor("the payment", () => held);
      cancel.abort();
      await assert.rejects(call);
      await waitFor("the cancellation", () => /cancelled/i.test(buyer.server.stderr));
    } else {
      assert.match(await buyer.failure("Tokyo"), /in time\n.*Outcome unknown/);
    }
    assert.equal(buyer.payments()[0].state, "unknown");
    sell(held);
    await waitFor("the record", () => buyer.payments()[0].transaction === RECEIPT.transaction);
  }
});

test("a facilitator need not name the payer", async (t) => {
  const facilitator = await serve(t, (request, response) => {
    response.end(JSON.stringify(request.url === "/verify" ? { isValid: true } : RECEIPT));
  });
  const buyer = await startBuyer(t, key, (await startApi(t, address, facilitator.url)).url);
  assert.deepEqual((await buyer.ask("Tokyo")).structuredContent.weather, TOKYO);
});

test("neither program follows a redirect", async (t) => {
  const elsewhere = await bystander(t);
  const redirect = (response) => response.writeHead(307, { location: elsewhere.url }).end();
  const always = await serve(t, (_, response) => redirect(response));
  const cases = [
    [always, /307.*redirects are not followed.*\nNothing was paid/],
    [await seller(t, redirect), /307.*redirects are not followed.*\nA payment/],
    [await startApi(t, address, always.url), /^Payment failed: .*the facilitator answered 307/],
  ];
  for (const [api, expected] of cases) {
    assert.match(await (await startBuyer(t, key, api.url)).failure("Tokyo"), expected);
  }
  assert.deepEqual(elsewhere.paths, []);
});

test("a seller's error reaches the model as one short line", async (t) => {
  const message = `closed\n${"é".repeat(5000)}`;
  const api = await serve(t, (_, out) => out.writeHead(503).end(JSON.stringify({ message })));
  const text = await (await startBuyer(t, key, api.url)).failure("Tokyo");
  assert.match(text, /^The weather API answered 503 [\w ]+: closed é{293}\nNothing was paid\.$/);
});
