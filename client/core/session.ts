// The frame's one connection to its host. It lives outside any framework, so no message depends on
// when a component mounts, and whatever is sent before the handshake ends waits for it.

import {
  type Bridge,
  type Connection,
  type Endpoint,
  type Handshake,
  ownBridge,
  type Params,
} from "./bridge.ts";
import { createStore } from "./store.ts";
import type { AppConfig, RequestOptions } from "./types.ts";

export const handshake = createStore<Handshake | undefined>(undefined);

/** Other modules add their handlers and capabilities here. */
export const endpoint: Endpoint = {
  appInfo: { name: document.title, version: "0.0.0" },
  appCapabilities: {},
  requests: new Map([["ui/resource-teardown", () => ({})]]),
  notifications: new Map(),
  initialized: handshake.set,
};

/** False where the HTML was opened by itself, as a page. */
export let hasHost = parent !== window;

let bridge = ownBridge;
let connection: Promise<Connection> | undefined;

export function selectBridge(selected: Bridge): void {
  bridge = selected;
}

/** For tests: drops the connection, and connects to a stand-in host. */
export function reconnect(host: Bridge, config?: AppConfig): Promise<Connection> {
  [hasHost, bridge, connection] = [true, host, undefined];
  return connect(config);
}

export function hasStarted(): boolean {
  return connection !== undefined;
}

/** Starts the handshake, unless it has been started. */
export function connect(config: AppConfig = {}): Promise<Connection> {
  if (!connection) {
    endpoint.appInfo = config.appInfo ?? endpoint.appInfo;
    const capabilities = Object.assign(endpoint.appCapabilities, config.capabilities);
    // Components add and remove tools as they come and go.
    capabilities.tools &&= { listChanged: true };
    connection = hasHost
      ? bridge(endpoint)
      : Promise.reject(new Error("This view is not inside an MCP Apps host"));
  }
  return connection;
}

/**
 * Waits one task, so that `init` can connect first, with the view's configuration. `init` never runs
 * if the view's module throws or awaits a request at its top level; this then connects without it.
 */
export async function whenConnected(): Promise<Connection> {
  if (!connection) await new Promise((resolve) => setTimeout(resolve));
  return connect();
}

export async function request<Result>(
  method: string,
  params: object = {},
  options?: RequestOptions,
): Promise<Result> {
  const copy = asJson(params);
  return (await whenConnected()).request(method, copy, options) as Promise<Result>;
}

export async function notify(method: string, params: object = {}): Promise<void> {
  const copy = asJson(params);
  return (await whenConnected()).notify(method, copy);
}

/** `postMessage` would refuse a proxy, and would pass on what JSON lacks, such as a `Date`. */
export function asJson(value: object): Params {
  return JSON.parse(JSON.stringify(value));
}
