// One run of a tool, resource or prompt, through all its questions to its outcome.

/** @import { JsonObject, Message, Schema } from "../types.js" */
import { append, Cell } from "../lib/cell.js";
import { isObject } from "../lib/values.js";
import { request } from "./mcp.js";
import { status } from "./status.js";

/**
 * @typedef {{ kind: "result", result: JsonObject }
 *   | { kind: "error", error: unknown }
 *   | { kind: "cancelled" }} Outcome
 * @typedef {{ at: number, level: string, logger?: string, data: unknown }} LogLine
 * @typedef {{ progress: number, total?: number, message?: string }} Progress
 * @typedef {(question: Message, signal: AbortSignal) => Promise<JsonObject | undefined>} Ask
 *   Gives the user's answer, or `undefined` to give the call up.
 */

/** A server that never stops asking is stopped here. */
const MAX_ROUNDS = 32;

export class Call {
  outcome = new Cell(/** @type {Outcome | undefined} */ (undefined));
  progress = new Cell(/** @type {Progress | undefined} */ (undefined));
  logs = new Cell(/** @type {LogLine[]} */ ([]));
  started = performance.now();
  /** Milliseconds spent waiting for the server, without those spent waiting for the user. */
  elapsed = 0;
  /** The build that answered. */
  generation = 0;
  #abort = new AbortController();

  /**
   * @param {string} method
   * @param {JsonObject} params
   * @param {Ask} ask
   * @param {Schema} [schema]
   */
  constructor(method, params, ask, schema) {
    const held = status.value?.status === "building";
    this.params = params;
    /** @type {Promise<Outcome>} */
    this.done = this.#run(method, ask, schema).then((outcome) => {
      // A call that waited for a build can be answered before the page hears that the build is done.
      const ahead = held && status.value?.status === "building";
      this.generation = (status.value?.generation ?? 0) + (ahead ? 1 : 0);
      this.outcome.value = outcome;
      return outcome;
    });
  }

  cancel() {
    this.#abort.abort();
  }

  /**
   * @param {string} method
   * @param {Ask} ask
   * @param {Schema | undefined} schema
   * @returns {Promise<Outcome>}
   */
  async #run(method, ask, schema) {
    const { signal } = this.#abort;
    const options = { signal, schema, onNotification: this.#note.bind(this) };
    let params = this.params;
    try {
      for (let round = 0; round < MAX_ROUNDS; round++) {
        const sent = performance.now();
        const result = await request(method, params, options).finally(() => {
          this.elapsed += performance.now() - sent;
        });
        if (result.resultType !== "input_required") return { kind: "result", result };

        const answers = [];
        for (const [key, question] of Object.entries(result.inputRequests ?? {})) {
          const answer = await ask(question, signal);
          if (!answer) return { kind: "cancelled" };
          answers.push([key, answer]);
        }
        const inputResponses = Object.fromEntries(answers);
        params = { ...this.params, inputResponses, requestState: result.requestState };
      }
      throw new Error(`The server was still asking questions after ${MAX_ROUNDS} rounds.`);
    } catch (error) {
      return signal.aborted ? { kind: "cancelled" } : { kind: "error", error };
    }
  }

  /** @param {Message} notification */
  #note({ method, params }) {
    if (!isObject(params)) return;
    if (method === "notifications/progress") {
      this.progress.value = /** @type {Progress} */ (params);
    } else if (method === "notifications/message") {
      append(this.logs, /** @type {LogLine} */ ({ ...params, at: performance.now() }));
    }
  }
}
