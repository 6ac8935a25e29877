// `chapplin/testing`: renders a view under a stand-in host, for Vitest with a DOM environment.

/// <reference path="./core/framework.d.ts" />

import { init } from "chapplin:framework";
import type { McpUiHostCapabilities } from "@modelcontextprotocol/ext-apps";
import { within } from "@testing-library/dom";
import type { Params } from "./core/bridge.ts";
import { props } from "./core/events.ts";
import { asJson, endpoint, reconnect } from "./core/session.ts";
import type * as View from "./core/types.ts";

export { fireEvent, waitFor, within } from "@testing-library/dom";

/** What the host tells the view. The call is pending until `output`, `error` or `cancelled`. */
export interface HostUpdate<Tool extends View.ToolTypes> {
  input?: Tool["input"];
  output?: Output<Tool>;
  meta?: Tool["meta"];
  error?: string | ({ message: string } & View.ErrorDetails);
  cancelled?: { reason?: string };
  progress?: View.ViewProps["progress"];
  theme?: "light" | "dark";
  hostContext?: View.HostContext;
}

export interface RenderOptions<Tool extends View.ToolTypes> extends HostUpdate<Tool> {
  /** The tools that the view calls. One that throws fails, with the error's `code` and `data`. */
  tools?: { [Name in View.ToolName]?: Stub<View.ToolNamed<Name>> };
  /** Answers to other requests, by method. The default answer is `{}`. */
  answers?: Record<string, (params: Params) => unknown>;
  viewState?: Params;
  capabilities?: McpUiHostCapabilities;
}

/** A tool without structured output gives text. */
type Output<Tool extends View.ToolTypes> = Tool["output"] extends undefined
  ? string | undefined
  : Tool["output"];
type Stub<Tool extends View.ToolTypes> = (
  input: Tool["input"],
) => Output<Tool> | Promise<Output<Tool>>;
type Call = {
  [Name in View.ToolName]: { name: Name; arguments: View.ToolNamed<Name>["input"] };
}[View.ToolName];

const FEATURES =
  "openLinks downloadFile serverTools serverResources logging message updateModelContext viewState";
const CAPABILITIES = Object.fromEntries(FEATURES.split(" ").map((name) => [name, {}]));
const INITIAL_PROPS = props.get();
let unmount: (() => void) | undefined;

// Node has no `reportError`. An uncaught exception fails the test run.
globalThis.reportError ??= (error) => void Promise.reject(error);

/** Replaces the view of any earlier call. The result has Testing Library's queries too. */
export async function renderView<Tool extends View.ToolTypes>(
  app: View.AppDefinition<Tool>,
  options: RenderOptions<NoInfer<Tool>> = {},
) {
  const { tools = {}, answers = {}, viewState = null, capabilities = CAPABILITIES } = options;
  const sent: { method: string; params: Params }[] = [];
  const calls: Call[] = [];

  async function request(method: string, params: Params) {
    sent.push({ method, params });
    if (method === "ui/request-display-mode" && !answers[method]) return params;
    if (method !== "tools/call") return (await answers[method]?.(params)) ?? {};
    const call = { name: String(params.name), arguments: params.arguments ?? {} };
    calls.push(call as Call);
    const stub = (tools as Record<string, (input: unknown) => unknown>)[call.name];
    if (stub) return Promise.resolve(call.arguments).then(stub).then(success, failure);
    const missing = new Error(`The view called \`${call.name}\`, which is not among \`tools\``);
    reportError(missing);
    throw missing;
  }

  unmount?.();
  props.set(INITIAL_PROPS);
  const root = Object.assign(document.createElement("div"), { id: "root" });
  document.body.replaceChildren(root);
  await reconnect(async () => {
    const hostInfo = { name: "chapplin/testing", version: "1" };
    const hostContext = { theme: "light" as const, displayMode: "inline" as const, viewState };
    endpoint.initialized({ hostInfo, hostCapabilities: capabilities, hostContext });
    return { request, notify: (method, params) => void sent.push({ method, params }) };
  }, app.config);
  tell(options);
  const stop = init({ ...app, config: { ...app.config, options: { autoResize: false } } });
  unmount = () => {
    unmount = undefined;
    stop();
  };
  await rendered();

  return {
    ...within(root),
    root,
    /** The view's tool calls so far. */
    calls,
    /** The parameters of every request or notification of one method, such as `ui/open-link`. */
    sent: (method: string) => sent.filter((it) => it.method === method).map((it) => it.params),
    /** Tells the view more, and resolves once it has rendered. */
    async update(change: HostUpdate<Tool>) {
      tell(change);
      await rendered();
    },
    unmount: () => unmount?.(),
  };
}

function tell<Tool extends View.ToolTypes>(change: HostUpdate<Tool>): void {
  const { input, output, meta, error, cancelled, progress, theme, hostContext } = change;
  const send = (name: string, params: object) =>
    endpoint.notifications.get(`ui/notifications/${name}`)?.(asJson(params));
  if (theme || hostContext) send("host-context-changed", { theme, ...hostContext });
  if (input) send("tool-input", { arguments: input });
  if (progress) props.set({ ...props.get(), progress });
  if (output !== undefined) send("tool-result", { ...success(output), _meta: meta });
  if (error !== undefined) send("tool-result", failure(error));
  if (cancelled) send("tool-cancelled", cancelled);
}

function success(output: unknown): Params {
  if (output === undefined) return { content: [] };
  if (typeof output === "string") return { content: [{ type: "text", text: output }] };
  return asJson({ ...success(JSON.stringify(output)), structuredContent: output });
}

function failure(error: unknown): Params {
  const { message = String(error), code, data } = Object(error);
  const _meta = (code ?? data) === undefined ? undefined : { "chapplin/error": { code, data } };
  return asJson({ ...success(message), isError: true, _meta });
}

/** React renders in one later task, and runs effects in the next. */
async function rendered(): Promise<void> {
  for (let task = 0; task < 3; task++) await new Promise((resolve) => setTimeout(resolve));
}
