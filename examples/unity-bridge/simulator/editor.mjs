// A simulated Unity Editor: uLoopMCP's two channels and its life cycle, with no Unity behind them.

import { once } from "node:events";
import net from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { createProject } from "./project.mjs";
import { STANDARD_TOOLS } from "./standard-tools.mjs";
import { bind } from "./tool.mjs";

/** @typedef {import("./tool.mjs").Tool} Tool */
/** @typedef {{ id?: unknown, method: string, params?: Record<string, unknown> }} Request */

const HOST = "127.0.0.1";
const CLIENT_INFO = { unityVersion: "simulated", projectPath: "/simulated/Harbour" };

/** @param {object} message */
export function frame(message) {
  const body = Buffer.from(JSON.stringify({ jsonrpc: "2.0", ...message }));
  return Buffer.concat([Buffer.from(`Content-Length: ${body.length}\r\n\r\n`), body]);
}

/**
 * @param {AsyncIterable<Buffer>} chunks
 * @returns {AsyncGenerator<Request>}
 */
async function* requests(chunks) {
  let buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    buffer = Buffer.concat([buffer, chunk]);
    while (buffer.includes("\r\n\r\n")) {
      const start = buffer.indexOf("\r\n\r\n") + 4;
      const header = buffer.subarray(0, start).toString();
      const end = start + Number(header.match(/^content-length: *(\d+)/im)?.[1]);
      if (buffer.length < end) break;
      yield JSON.parse(buffer.subarray(start, end).toString());
      buffer = buffer.subarray(end);
    }
  }
}

export class SimulatedEditor {
  project = createProject();
  tools = new Map(Object.entries(STANDARD_TOOLS));
  security = {
    enableTestsExecution: false,
    allowMenuItemExecution: false,
    allowThirdPartyTools: false,
  };
  clientName = "";
  /** The real one dials only as it loads, so a bridge that starts later gets no push until a reload. */
  dialsAtOnce = true;

  /** @type {net.Server | undefined} */
  #server;
  /** @type {Set<net.Socket>} */
  #clients = new Set();
  /** @type {net.Socket | undefined} */
  #pushSocket;
  #pushEndpoint = "";

  /**
   * @param {object} options
   * @param {number} [options.port] By default a free one, which it then keeps.
   * @param {"push" | "in-band"} [options.dialect] How it announces things.
   * @param {number} [options.reloadMs] How long a domain reload takes.
   */
  constructor({ port = 0, dialect = "push", reloadMs = 3000 } = {}) {
    this.port = port;
    this.dialect = dialect;
    this.reloadMs = reloadMs;
  }

  /** Starts the server, as opening the project or pressing its button does. */
  async start() {
    if (this.#server) return;
    const server = net.createServer({ noDelay: true }, (socket) => this.#serve(socket));
    this.#server = server;
    await once(server.listen(this.port, HOST), "listening");
    this.port = /** @type {net.AddressInfo} */ (server.address()).port;
  }

  /** Goes away without a word. */
  crash() {
    this.#server?.close();
    for (const socket of [this.#pushSocket, ...this.#clients]) socket?.destroySoon();
    this.#clients.clear();
    this.#server = undefined;
    this.#pushSocket = undefined;
  }

  /** The user stops the server. A released editor announces that just as it does quitting. */
  stop() {
    if (this.dialect === "in-band") this.quit();
    else this.crash();
  }

  quit() {
    this.announce("UNITY_SHUTDOWN", "notifications/server/shutdown", { reason: "EditorQuit" });
    this.crash();
  }

  beginReload() {
    this.announce("DOMAIN_RELOAD", "notifications/server/shutdown", { reason: "DomainReload" });
    this.crash();
  }

  async endReload() {
    await this.start();
    this.#dial("DOMAIN_RELOAD_RECOVERED");
  }

  async reload() {
    this.beginReload();
    await delay(this.reloadMs);
    await this.endReload();
  }

  toolsChanged() {
    this.announce("TOOLS_CHANGED", "notifications/tools/list_changed", {});
  }

  /**
   * Says one thing, in whichever dialect this editor speaks.
   * @param {string} type Of the push.
   * @param {string} method Of the notification.
   * @param {object} params
   */
  announce(type, method, params) {
    if (this.dialect === "push") this.push(type);
    else for (const socket of this.#clients) this.write(socket, frame({ method, params }));
  }

  /** @param {string} type */
  push(type) {
    const payload = { reason: { type, message: "Simulated" }, clientInfo: CLIENT_INFO };
    const timestamp = new Date().toISOString();
    this.#pushSocket?.write(`${JSON.stringify({ type, timestamp, payload })}\n`);
  }

  /**
   * @param {string} name
   * @param {string} pushEndpoint
   */
  attach(name, pushEndpoint) {
    this.clientName = name;
    if (!pushEndpoint || (this.#pushSocket && pushEndpoint === this.#pushEndpoint)) return;
    this.#pushEndpoint = pushEndpoint;
    if (this.dialsAtOnce) this.#dial("CONNECTION_ESTABLISHED");
  }

  /** @param {Tool} tool */
  blocks({ gate }) {
    return gate !== undefined && !this.security[gate];
  }

  /**
   * Every frame leaves through here, so a test can split or damage it.
   * @param {net.Socket} socket
   * @param {Buffer} bytes
   */
  write(socket, bytes) {
    if (socket.writable) socket.write(bytes);
  }

  /**
   * Gives the `result` or the `error` of a reply.
   * @param {Request} request
   */
  async answer({ method, params = {} }) {
    /** @type {(message: string, data: object) => object} */
    const failure = (message, data) => ({
      error: { code: -32603, message, data: { type: "internal_error", ...data } },
    });
    const tool = this.tools.get(method);
    if (!tool) return failure("Internal error", { message: `Unknown tool: ${method}` });
    if (this.blocks(tool)) {
      const data = { type: "security_blocked", command: method, reason: `${tool.gate} is off` };
      return failure("Tool blocked by security settings", data);
    }

    const args = bind(tool, params);
    const run = async () => ({ result: await tool.run(args, this) });
    const overrun = failure("Request timeout", { message: `${method} ran out of time` });
    return Promise.race([
      run().catch((error) => failure("Internal error", { message: error.message })),
      delay(Number(args.TimeoutSeconds) * 1000, overrun, { ref: false }),
    ]);
  }

  /**
   * Strictly in order, as the real one does: a ping waits behind a slow call.
   * @param {net.Socket} socket
   */
  async #serve(socket) {
    this.#clients.add(socket);
    try {
      for await (const request of requests(socket)) {
        if (!this.#clients.has(socket)) break;
        if (request.id === undefined) continue;
        this.write(socket, frame({ id: request.id, ...(await this.answer(request)) }));
      }
    } catch {
      // The client has gone, or sent nonsense. Either way the loop has closed its socket.
    }
    this.#clients.delete(socket);
  }

  /** @param {string} greeting */
  #dial(greeting) {
    const port = Number(this.#pushEndpoint.split(":")[1]);
    if (this.dialect !== "push" || !port) return;
    this.#pushSocket?.destroySoon();
    const socket = net.connect({ host: HOST, port, noDelay: true });
    // A bridge that has gone gives its new endpoint when it is back.
    socket.on("error", () => socket.destroy());
    socket.on("close", () => {
      if (this.#pushSocket === socket) this.#pushSocket = undefined;
    });
    this.#pushSocket = socket.resume();
    this.push(greeting);
  }
}
