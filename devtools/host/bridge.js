// JSON-RPC with one sandbox frame, over `postMessage`.

/** @import { JsonObject, Message } from "../types.js" */
import { isObject, messageOf } from "../lib/values.js";
import { RpcError } from "../server/mcp.js";

/**
 * @typedef {{ at: number, from: "host" | "view", method: string, message: Message }} Traffic
 * @typedef {object} Listener
 * @property {(method: string, params: JsonObject, signal: AbortSignal) => Promise<JsonObject>} request
 * @property {(method: string, params: JsonObject) => void} notification
 * @property {(report: JsonObject) => void} fault A report from the sandbox's probe.
 * @property {(traffic: Traffic) => void} traffic
 */

const INTERNAL_ERROR = -32603;

export class Bridge {
  #frame;
  #origin;
  #listener;
  #opened = performance.now();
  #closed = new AbortController();
  #lastId = 0;
  /** @type {Map<unknown, { method: string, resolve(): void }>} */
  #sent = new Map();
  /** @type {Map<unknown, AbortController>} */
  #answering = new Map();

  /**
   * @param {HTMLIFrameElement} frame
   * @param {Listener} listener
   */
  constructor(frame, listener) {
    this.#frame = frame;
    this.#origin = new URL(frame.src).origin;
    this.#listener = listener;
    addEventListener("message", (event) => this.#receive(event), { signal: this.#closed.signal });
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

  /**
   * Speaks to the outer frame, which the view does not hear and the log does not show.
   * @param {string} name
   * @param {JsonObject} params
   */
  tellSandbox(name, params) {
    this.#post({ jsonrpc: "2.0", method: `ui/notifications/sandbox-${name}`, params });
  }

  close() {
    this.#closed.abort();
    for (const answering of this.#answering.values()) answering.abort();
  }

  /** @param {MessageEvent} event */
  #receive({ source, origin, data }) {
    if (source !== this.#frame.contentWindow || origin !== this.#origin || !isObject(data)) return;
    if (data.chapplin) return this.#listener.fault(data);
    if (data.jsonrpc !== "2.0") return;

    /** @type {Message} */
    const { id, method } = data;
    if (typeof method !== "string") {
      const sent = this.#sent.get(id);
      this.#record("view", sent?.method ?? "", data);
      return sent?.resolve();
    }
    if (!method.startsWith("ui/notifications/sandbox-")) this.#record("view", method, data);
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
    this.#post(message);
  }

  /** @param {Message} message */
  #post(message) {
    this.#frame.contentWindow?.postMessage(message, this.#origin);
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
