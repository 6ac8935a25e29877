// One run of a tool, resource or prompt, through its input requests and its task, to its outcome.

/** @import { JsonObject, Message, Schema } from "../types.js" */
import { append, Cell } from "../lib/cell.js";
import { isObject, member, messageOf } from "../lib/values.js";
import { RpcError, request } from "./mcp.js";
import { status } from "./status.js";

/**
 * @typedef {{ kind: "result", result: JsonObject }
 *   | { kind: "error", error: unknown }
 *   | { kind: "cancelled" }} Outcome
 * @typedef {{ at: number, level: string, logger?: string, data: unknown }} LogLine
 * @typedef {{ progress: number, total?: number, message?: string }} Progress
 * @typedef {{ run: string | undefined, generation: number }} Server A build, in one run of `dev`.
 * @typedef {{ taskId: string, createdAt: string, server: Server }} Task
 * @typedef {(request: Message, signal: AbortSignal, refused?: JsonObject) => Promise<JsonObject | undefined>} Ask
 *   Gives the user's answer, or `undefined` to give the call up. `refused` is the answer before.
 */

/** A server that never stops asking is stopped here. */
const MAX_ROUNDS = 32;
/** The server is on this machine, so the page asks more often than it suggests. */
const POLL_INTERVAL = 400;
const INVALID_PARAMS = -32602;

/** The calls that became tasks, oldest first. */
export const tasks = new Cell(/** @type {Call[]} */ ([]));

export class Call {
  outcome = new Cell(/** @type {Outcome | undefined} */ (undefined));
  progress = new Cell(/** @type {Progress | undefined} */ (undefined));
  logs = new Cell(/** @type {LogLine[]} */ ([]));
  started = performance.now();
  /** Milliseconds spent waiting for the server, without those spent waiting for the user. */
  elapsed = 0;
  /** The build that answered. @type {Server} */
  server = { run: undefined, generation: 0 };
  /** @type {Task | undefined} */
  task;
  #ask;
  #abort = new AbortController();
  /** The answers so far, by key. @type {Map<string, JsonObject>} */
  #answers = new Map();

  /**
   * @param {string} method
   * @param {JsonObject} params
   * @param {Ask} ask
   * @param {{ schema?: Schema, task?: Task }} [options] With `task`, the call was made earlier.
   */
  constructor(method, params, ask, { schema, task } = {}) {
    this.params = params;
    this.#ask = ask;
    /** @type {Promise<Outcome>} */
    this.done = (task ? this.#follow(task) : this.#run(method, schema))
      .catch(
        /** @returns {Outcome} */
        (error) => (this.#abort.signal.aborted ? { kind: "cancelled" } : { kind: "error", error }),
      )
      .then((outcome) => {
        this.outcome.value = outcome;
        return outcome;
      });
  }

  cancel() {
    if (this.task && !this.outcome.value) {
      request("tasks/cancel", { taskId: this.task.taskId }).catch(console.warn);
    }
    this.#abort.abort();
  }

  /** Whether the code that answered is no longer the code that runs. */
  get isStale() {
    const { sandboxUrl, generation = 0 } = status.value ?? {};
    return this.server.run !== sandboxUrl || this.server.generation < generation;
  }

  /**
   * @param {string} method
   * @param {Schema | undefined} schema
   * @returns {Promise<Outcome>}
   */
  async #run(method, schema) {
    /** @param {number} generation */
    const onServer = (generation) => {
      // Each run of `dev` has a sandbox port of its own.
      this.server = { run: status.value?.sandboxUrl, generation };
    };
    const { signal } = this.#abort;
    const options = { signal, schema, onServer, onNotification: this.#note.bind(this) };
    let params = this.params;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const sent = performance.now();
      const result = await request(method, params, options).finally(() => {
        this.elapsed += performance.now() - sent;
      });
      if (result.resultType === "task") {
        const [taskId, createdAt] = [String(result.taskId), String(result.createdAt)];
        return this.#follow({ taskId, createdAt, server: this.server });
      }
      if (result.resultType !== "input_required") return { kind: "result", result };
      const inputResponses = await this.#answer(result.inputRequests);
      params = { ...this.params, inputResponses, requestState: result.requestState };
    }
    throw new Error(`The server was still asking for input after ${MAX_ROUNDS} rounds.`);
  }

  /**
   * @param {Task} task
   * @returns {Promise<Outcome>}
   */
  async #follow(task) {
    const { taskId } = task;
    const { signal } = this.#abort;
    Object.assign(this, { task, server: task.server });
    tasks.value = [...tasks.value, this];
    for (let polls = 1; ; polls++) {
      /** @type {JsonObject} */
      const state = await request("tasks/get", { taskId }, { signal }).catch((error) => {
        // A task outlasts a server that is down, but not one that has forgotten it.
        if (signal.aborted || member(error, "code") === INVALID_PARAMS) throw error;
        return { statusMessage: messageOf(error) };
      });
      this.elapsed = Date.parse(String(state.lastUpdatedAt)) - Date.parse(task.createdAt) || 0;
      if (state.status === "completed") return { kind: "result", result: Object(state.result) };
      if (state.status === "cancelled") return { kind: "cancelled" };
      if (state.status === "failed") {
        const { code, message, data } = Object(state.error);
        throw new RpcError(code, message, data);
      }
      // Each poll counts as progress, which keeps a view's request from timing out.
      const reported = member(state._meta, "chapplin/progress");
      this.progress.value = { progress: 0, message: state.statusMessage, ...Object(reported) };
      const open = Object.entries(state.inputRequests ?? {}).filter(
        ([key]) => !this.#answers.has(key),
      );
      if (open.length > 0) {
        const inputResponses = await this.#answer(Object.fromEntries(open));
        await request("tasks/update", { taskId, inputResponses }, { signal });
      }
      await new Promise((resolve) => setTimeout(resolve, Math.min(polls * 50, POLL_INTERVAL)));
    }
  }

  /** @param {unknown} requests */
  async #answer(requests) {
    const answers = [];
    for (const [key, input] of Object.entries(requests ?? {})) {
      const answer = await this.#ask(input, this.#abort.signal, this.#answers.get(key));
      if (!answer) {
        this.cancel();
        throw this.#abort.signal.reason;
      }
      this.#answers.set(key, answer);
      answers.push([key, answer]);
    }
    return Object.fromEntries(answers);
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
