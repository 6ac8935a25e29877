// The official x402 facilitator for the local chain, behind its three HTTP routes.

import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { x402Facilitator } from "@x402/core/facilitator";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme } from "@x402/evm/exact/facilitator";
import { NETWORK } from "./chain.mjs";

/** @import { AddressInfo } from "node:net" */
/** @import { VerifyRequest } from "@x402/core/types" */
/** @import { Chain } from "./chain.mjs" */

/**
 * @param {Chain} chain
 * @param {() => Promise<void>} [onSettled] runs after each payment that went through
 */
export async function startFacilitator(chain, onSettled) {
  const client = await chain.newClient();
  // The library takes a viem client, but declares looser parameters than viem's generics accept.
  const wallet = /** @type {Parameters<typeof toFacilitatorEvmSigner>[0]} */ (
    /** @type {unknown} */ ({ ...client, address: client.account.address })
  );
  const scheme = new ExactEvmScheme(toFacilitatorEvmSigner(wallet));
  const facilitator = new x402Facilitator().register(NETWORK, scheme);

  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /**
   * One account sends every transaction, and they must be numbered in turn.
   * @param {VerifyRequest} body
   */
  function settle({ paymentPayload, paymentRequirements }) {
    const settled = queue.then(() => facilitator.settle(paymentPayload, paymentRequirements));
    queue = settled.then(({ success }) => (success ? onSettled?.() : undefined)).catch(() => {});
    return settled;
  }

  /** @param {http.IncomingMessage} request */
  async function answer(request) {
    const route = `${request.method} ${request.url}`;
    if (route === "GET /supported") return facilitator.getSupported();
    if (route !== "POST /verify" && route !== "POST /settle") throw new Error("no such route");
    const body = /** @type {VerifyRequest} */ (await json(request));
    if (route === "POST /settle") return settle(body);
    return facilitator.verify(body.paymentPayload, body.paymentRequirements);
  }

  const server = http.createServer(async (request, response) => {
    /**
     * @param {number} status
     * @param {unknown} body
     */
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.headers.host !== host || request.headers.origin) {
      return send(403, { error: "this facilitator serves local programs only" });
    }
    try {
      send(200, await answer(request));
    } catch (error) {
      send(400, { error: String(error) });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`;

  return {
    url: `http://${host}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
