// `chapplin/ext-apps`: the official `App` class as the bridge. Importing this module selects it,
// which the generated entry does under `bridge = "ext-apps"`.

import { App, type StandardSchemaV1 } from "@modelcontextprotocol/ext-apps";
import { FOREVER, type Params } from "./core/bridge.ts";
import { selectBridge, whenConnected } from "./core/session.ts";

/** The requests for which the class has a method, which checks the answer. */
const METHODS = {
  "tools/call": "callServerTool",
  "resources/read": "readServerResource",
  "resources/list": "listServerResources",
  "sampling/createMessage": "createSamplingMessage",
  "ui/message": "sendMessage",
  "ui/open-link": "openLink",
  "ui/download-file": "downloadFile",
  "ui/update-model-context": "updateModelContext",
  "ui/request-display-mode": "requestDisplayMode",
  "ui/set-view-state": "setViewState",
} as const;

/** The class wants a schema for every other message. Importing zod for it would double the size. */
const anyObject: StandardSchemaV1<Params> = {
  "~standard": { version: 1, vendor: "chapplin", validate: (value) => ({ value: Object(value) }) },
};

let official: App;

/** The official `App`, once it is connected, for what `useApp()` does not offer. */
export async function getOfficialApp(): Promise<App> {
  await whenConnected();
  return official;
}

selectBridge(async (endpoint) => {
  // Sizes are reported by `core/resize.ts`, which also stops feedback loops.
  const app = new App(endpoint.appInfo, endpoint.appCapabilities, { autoResize: false });
  official = app;

  for (const [method, handler] of endpoint.requests) {
    if (method.startsWith("tools/") && !endpoint.appCapabilities.tools) continue;
    app.setRequestHandler(method, { params: anyObject }, async (params, context) =>
      Object(await handler(params, context.mcpReq.signal)),
    );
  }
  const notified = (method: string, params = {}) => endpoint.notifications.get(method)?.(params);
  const relay = (name: string) => (params: object) => notified(`ui/notifications/${name}`, params);
  app.addEventListener("toolinputpartial", relay("tool-input-partial"));
  app.addEventListener("toolinput", relay("tool-input"));
  app.addEventListener("toolresult", relay("tool-result"));
  app.addEventListener("toolcancelled", relay("tool-cancelled"));
  app.addEventListener("hostcontextchanged", relay("host-context-changed"));
  app.fallbackNotificationHandler = async ({ method, params }) => notified(method, params);

  await app.connect(undefined, { timeout: FOREVER });
  endpoint.initialized({
    hostInfo: app.getHostVersion(),
    hostCapabilities: app.getHostCapabilities(),
    hostContext: app.getHostContext(),
  });

  return {
    request(method, params, options) {
      const settings = { resetTimeoutOnProgress: true, ...options };
      if (!(method in METHODS)) return app.request({ method, params }, anyObject, settings);
      const name = METHODS[method as keyof typeof METHODS];
      const send: (params: never, options: typeof settings) => Promise<unknown> = app[name];
      return send.call(app, (name === "setViewState" ? params.state : params) as never, settings);
    },
    notify: (method, params) => app.notification({ method, params }),
  };
});
