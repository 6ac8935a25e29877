// What `useApp()` returns: everything that a view can ask of its host, under ext-apps' names.

import type * as Mcp from "@modelcontextprotocol/client";
import type * as Ui from "@modelcontextprotocol/ext-apps";
import { addEventListener, emit, mergeHostContext, props, removeEventListener } from "./events.ts";
import { asJson, endpoint, handshake, notify, request, whenConnected } from "./session.ts";
import { finalResult } from "./task.ts";
import type { NeedsNoInput, RequestOptions, ToolName, ToolNamed, ToolResult } from "./types.ts";
import { registerTool } from "./view-tools.ts";

export type HostApp = typeof app;
export type Feature = keyof Ui.McpUiHostCapabilities;

type CallParams<Name extends ToolName> = {
  name: Name;
  _meta?: Record<string, unknown>;
} & (NeedsNoInput<Name> extends true
  ? { arguments?: NoInfer<ToolNamed<Name>["input"]> }
  : { arguments: NoInfer<ToolNamed<Name>["input"]> });

type Call<Request extends { params?: object }, Result> = (
  params: Request["params"],
  options?: RequestOptions,
) => Promise<Result>;

type List<Result> = (params?: { cursor?: string }, options?: RequestOptions) => Promise<Result>;

/** A tool may ask the user something, and the server waits ten minutes for the answer. */
const TOOL_TIMEOUT = 11 * 60_000;

/** Counts the saves of view state, so that a slow answer does not bring an older state back. */
let saves = 0;

const app = {
  /** Resolves to a result with `isError` if the tool fails, and rejects if the call itself does. */
  async callServerTool<Name extends ToolName>(
    params: CallParams<Name>,
    options?: RequestOptions,
  ): Promise<ToolResult<ToolNamed<Name>>> {
    // Progress restarts the timeout, so it is asked for even if nobody listens.
    const settings = { timeout: TOOL_TIMEOUT, onprogress() {}, ...options };
    const result = await request<ToolResult>("tools/call", params, settings);
    return (await finalResult(result, settings)) as ToolResult<ToolNamed<Name>>;
  },
  readServerResource: sender("resources/read") as Call<
    Mcp.ReadResourceRequest,
    Mcp.ReadResourceResult
  >,
  listServerResources: sender("resources/list") as List<Mcp.ListResourcesResult>,
  listServerResourceTemplates: sender(
    "resources/templates/list",
  ) as List<Mcp.ListResourceTemplatesResult>,
  listServerPrompts: sender("prompts/list") as List<Mcp.ListPromptsResult>,
  /** Adds a message to the conversation, as the user. */
  sendMessage: sender("ui/message") as Call<Ui.McpUiMessageRequest, Ui.McpUiMessageResult>,
  /** Replaces what the model knows of this view, from its next turn on. */
  updateModelContext: sender("ui/update-model-context") as Call<
    Ui.McpUiUpdateModelContextRequest,
    Mcp.EmptyResult
  >,
  openLink: sender("ui/open-link") as Call<Ui.McpUiOpenLinkRequest, Ui.McpUiOpenLinkResult>,
  downloadFile: sender("ui/download-file", "downloadFile") as Call<
    Ui.McpUiDownloadFileRequest,
    Ui.McpUiDownloadFileResult
  >,
  createSamplingMessage: sender("sampling/createMessage", "sampling") as Call<
    Mcp.CreateMessageRequest,
    Mcp.CreateMessageResultWithTools
  >,
  ping: (options?: RequestOptions) => request<Mcp.EmptyResult>("ping", {}, options),

  /** Resolves to the mode that the view is in afterwards, which need not be the one asked for. */
  async requestDisplayMode(
    params: Ui.McpUiRequestDisplayModeRequest["params"],
    options?: RequestOptions,
  ): Promise<Ui.McpUiRequestDisplayModeResult> {
    await whenConnected();
    const { availableDisplayModes, displayMode = "inline" } = app.getHostContext() ?? {};
    if (availableDisplayModes?.includes(params.mode) === false) return { mode: displayMode };
    const method = "ui/request-display-mode";
    const result = await request<Ui.McpUiRequestDisplayModeResult>(method, params, options);
    mergeHostContext({ displayMode: result.mode });
    return result;
  },

  /** Has the host keep `state`, and give it back as `hostContext.viewState` at the next opening. */
  async setViewState(
    state: Record<string, unknown> | null,
    options?: RequestOptions,
  ): Promise<Ui.McpUiSetViewStateResult> {
    const viewState = state && asJson(state);
    const save = ++saves;
    await need("viewState");
    if (app.getHostCapabilities()?.viewState?.readOnly) throw new Error("View state is read-only");
    const result = await request<Ui.McpUiSetViewStateResult>(
      "ui/set-view-state",
      { state: viewState },
      options,
    );
    if (save === saves) mergeHostContext({ viewState });
    return result;
  },

  sendLog: (params: Mcp.LoggingMessageNotification["params"]) =>
    notify("notifications/message", params),
  sendSizeChanged: (params: Ui.McpUiSizeChangedNotification["params"]) =>
    notify("ui/notifications/size-changed", params),
  /** Asks the host to close the view. */
  requestTeardown: () => notify("ui/notifications/request-teardown"),
  /** Runs before the host closes the view. The host waits for the promise, if there is one. */
  onteardown: undefined as (() => unknown) | undefined,

  registerTool,
  addEventListener,
  removeEventListener,

  getHostContext: () => props.get().hostContext,
  getHostCapabilities: () => handshake.get()?.hostCapabilities,
  getHostVersion: () => handshake.get()?.hostInfo,
  /** Whether the host has declared a capability. False until `props.hostContext` arrives. */
  supports: (feature: Feature): boolean => Boolean(handshake.get()?.hostCapabilities?.[feature]),
};

/** The same object as `useApp()` returns, for code outside a component. */
export function getApp(): HostApp {
  return app;
}

endpoint.requests.set("ui/resource-teardown", async () => {
  await app.onteardown?.();
  return {};
});

// Here, so that a view which cannot listen for these does not carry them.
for (const kind of ["tool", "resource", "prompt"] as const) {
  endpoint.notifications.set(`notifications/${kind}s/list_changed`, (params) =>
    emit(`${kind}listchanged`, params, {}),
  );
}

/**
 * Only later additions to the protocol name a `feature`: hosts answer the older requests without
 * always declaring them, while a host that does not know a newer one may never answer.
 */
function sender(method: string, feature?: Feature) {
  return async (params?: object, options?: RequestOptions): Promise<unknown> => {
    if (feature) await need(feature);
    return request(method, params, options);
  };
}

async function need(feature: Feature): Promise<void> {
  await whenConnected();
  if (!app.supports(feature)) throw new Error(`The host does not support \`${feature}\``);
}
