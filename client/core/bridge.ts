// The `Bridge` interface, which carries messages between a view and its host, and the default
// bridge: JSON-RPC over `postMessage`. `../ext-apps.ts` implements it with the official `App`.

import type { Implementation, Progress } from "@modelcontextprotocol/client";
import type { McpUiAppCapabilities, McpUiInitializeResult } from "@modelcontextprotocol/ext-apps";
import type { RequestOptions } from "./types.ts";

export type Params = Record<string, unknown>;
export type RequestHandler = (params: Params, signal: AbortSignal) => unknown;

/** The host's answer to `ui/initialize`. */
export type Handshake = {
  [Key in "hostInfo" | "hostCapabilities" | "hostContext"]: McpUiInitializeResult[Key] | undefined;
};

/** The view's side of a connection. */
export interface Endpoint {
  appInfo: Implementation;
  appCapabilities: McpUiAppCapabilities;
  /** By method. */
  requests: Map<string, RequestHandler>;
  notifications: Map<string, (params: Params) => void>;
  initialized(host: Handshake): void;
}

export interface Connection {
  request(method: string, params: Params, options?: RequestOptions): Promise<unknown>;
  notify(method: string, params: Params): void | Promise<void>;
}

/** Connects `endpoint` to the host, and resolves when the handshake has ended. */
export type Bridge = (endpoint: Endpoint) => Promise<Connection>;

type Id = string | number;

interface Message {
  jsonrpc?: string;
  id?: Id;
  method?: string;
  params?: Params;
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
}

interface Outgoing {
  answer(message: Message): void;
  progress(progress: Progress): void;
}

const PROTOCOL_VERSION = "2026-01-26";
const DEFAULT_TIMEOUT = 60_000;
/** The longest timer. A host may not answer the handshake until the frame scrolls into sight. */
export const FOREVER = 2 ** 31 - 1;

export const ownBridge: Bridge = async (endpoint) => {
  const outgoing = new Map<unknown, Outgoing>();
  const incoming = new Map<unknown, AbortController>();
  let lastId = 0;

  // A sandboxed frame cannot know its parent's origin.
  const post = (message: Message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const notify = (method: string, params: Params) => post({ method, params });

  function request(method: string, params: Params, options: RequestOptions = {}) {
    const { signal, onprogress, timeout = DEFAULT_TIMEOUT } = options;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const id = ++lastId;
      let timer: ReturnType<typeof setTimeout> | undefined;
      const finish = () => {
        outgoing.delete(id);
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      };
      const cancel = (reason: unknown) => {
        finish();
        notify("notifications/cancelled", { requestId: id, reason: String(reason) });
        reject(reason);
      };
      const abort = () => cancel(signal?.reason);
      const wait = () => {
        clearTimeout(timer);
        const expire = () => cancel(new Error(`The request \`${method}\` timed out`));
        timer = setTimeout(expire, Math.min(timeout, FOREVER));
      };
      outgoing.set(id, {
        answer({ result, error }) {
          finish();
          if (error) reject(Object.assign(new Error(error.message), error));
          else resolve(result);
        },
        progress(progress) {
          wait();
          onprogress?.(progress);
        },
      });
      signal?.addEventListener("abort", abort);
      wait();
      const _meta = { ...(params._meta as Params | undefined), progressToken: id };
      post({ id, method, params: onprogress ? { ...params, _meta } : params });
    });
  }

  async function serve(id: Id, method: string, params: Params) {
    const handler = method === "ping" ? () => ({}) : endpoint.requests.get(method);
    if (!handler) return post({ id, error: { code: -32601, message: "Method not found" } });
    const controller = new AbortController();
    incoming.set(id, controller);
    let reply: Message;
    try {
      reply = { result: await handler(params, controller.signal) };
    } catch (thrown) {
      const { code, message } = Object(thrown);
      reply = {
        error: { code: Number.isInteger(code) ? code : -32603, message: String(message ?? thrown) },
      };
    }
    incoming.delete(id);
    if (!controller.signal.aborted) post({ id, ...reply });
  }

  addEventListener("message", ({ source, data }: MessageEvent<Message | null>) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method } = data;
    const params = data.params ?? {};
    if (method === undefined) outgoing.get(id)?.answer(data);
    else if (id !== undefined) serve(id, method, params);
    else if (method === "notifications/cancelled") incoming.get(params.requestId)?.abort();
    else if (method === "notifications/progress") {
      const { progressToken, ...progress } = params;
      outgoing.get(progressToken)?.progress(progress as Progress);
    } else endpoint.notifications.get(method)?.(params);
  });

  const { appInfo, appCapabilities } = endpoint;
  const params = { appInfo, appCapabilities, protocolVersion: PROTOCOL_VERSION };
  const host = await request("ui/initialize", params, { timeout: FOREVER });
  endpoint.initialized(host as Handshake);
  notify("ui/notifications/initialized", {});
  return { request, notify };
};
