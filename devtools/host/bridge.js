// JSON-RPC with one view, over `postMessage`.

/** @import { JsonObject, Message } from "../types.js" */
/** @import { Frames } from "./frames.js" */
import { isObject, messageOf } from "../lib/values.js";
import { RpcError } from "../server/mcp.js";
import { RESERVED } from "./frames.js";

/**
 * @typedef {{ at: number, from: "host" | "view", method: string, message: Message }} Traffic
 * @typedef {object} Listener
 * @property {(method: string, params: JsonObject, signal: AbortSignal) => Promise<JsonObject>} request
 * @property {(method: string, params: JsonObject) => void} notification
 * @property {(report: JsonObject) => void} report One from the sandbox's probe.
 * @property {(traffic: Traffic) => void} traffic
 */

const INTERNAL_ERROR = -32603;

export class Bridge {
  #frames;
  #listener;
  #opened = performance.now();
  #lastId = 0;
  /** @type {Map<unknown, { method: string, resolve(): void }>} */
  #sent = new Map();
  /** @type {Map<unknown, AbortController>} */
  #answering = new Map();

  /**
   * @param {Frames} frames
   * @param {Listener} listener
   */
  constructor(frames, listener) {
    this.#frames = frames;
    this.#listener = listener;
    frames.listen(({ data }) => this.#receive(data));
  }

  /**
   * @param {string} method
   * @param {JsonObject} params
   */
  notify(method, params) {
    this.#send(method, { method, params });
  }

  /**
   * Resolves when the view answers, whatever it answers.
   * @param {string} method
   * @returns {Promise<void>}
   */
  request(method) {
    const id = ++this.#lastId;
    this.#send(method, { id, method, params: {} });
    return new Promise((resolve) => this.#sent.set(id, { method, resolve }));
  }

  close() {
    this.#frames.remove();
    for (const answering of this.#answering.values()) answering.abort();
  }

  /** @param {unknown} data */
  #receive(data) {
    if (!isObject(data)) return;
    if (data.chapplin) return this.#listener.report(data);
    if (data.jsonrpc !== "2.0") return;

    /** @type {Message} */
    const { id, method } = data;
    if (typeof method !== "string") {
      const sent = this.#sent.get(id);
      this.#record("view", sent?.method ?? "", data);
      return sent?.resolve();
    }
    if (method.startsWith(RESERVED)) return;
    this.#record("view", method, data);
    const params = isObject(data.params) ? data.params : {};
    if (id !== undefined) this.#answer(id, method, params);
    else if (method === "notifications/cancelled") this.#answering.get(params.requestId)?.abort();
    else this.#listener.notification(method, params);
  }

  /**
   * @param {string | number} id
   * @param {string} method
   * @param {JsonObject} params
   */
  async #answer(id, method, params) {
    const abort = new AbortController();
    this.#answering.set(id, abort);
    const reply = await this.#listener.request(method, params, abort.signal).then(
      (result) => ({ result }),
      (error) => {
        const { code = INTERNAL_ERROR, data = undefined } = error instanceof RpcError ? error : {};
        return { error: { code, message: messageOf(error), data } };
      },
    );
    this.#answering.delete(id);
    if (!abort.signal.aborted) this.#send(method, { id, ...reply });
  }

  /**
   * @param {string} method
   * @param {Message} body
   */
  #send(method, body) {
    const message = JSON.parse(JSON.stringify({ jsonrpc: "2.0", ...body }));
    this.#record("host", method, message);
    this.#frames.post(message);
  }

  /**
   * @param {Traffic["from"]} from
   * @param {string} method
   * @param {Message} message
   */
  #record(from, method, message) {
    this.#listener.traffic({ at: performance.now() - this.#opened, from, method, message });
  }
}
