// The host of `chapplin call --screenshot`. The CLI loads it into a blank page, where it can import
// nothing, and calls the function that `open` returns until the view is at rest.

/** @import { McpUiResourceMeta } from "@modelcontextprotocol/ext-apps" */
/** @import { JsonObject, Message } from "./types.js" */

const HANDSHAKE_TIMEOUT = 30_000;
/** A view that never rests, as with a clock or polling, is taken as it is after this long. */
const REST_TIMEOUT = 15_000;
/** For a view that reports no height. */
const DEFAULT_HEIGHT = 480;
const IGNORED = ["ping", "ui/update-model-context", "ui/set-view-state"];

/**
 * @param {typeof import("./host/policy.js") & typeof import("./host/styles.js")} helpers
 * @param {{ html: string, meta: McpUiResourceMeta | null, maxHeight: number }} view
 * @param {{ tool: JsonObject, input: JsonObject, result: JsonObject, theme: "light" | "dark", width: number }} scene
 */
export function open(helpers, { html, meta, maxHeight }, { tool, input, result, theme, width }) {
  const variables = helpers.styleVariables(theme);
  const frame = document.createElement("iframe");
  /** The view's requests for the server. @type {Message[]} */
  const requests = [];
  const [exceptions, violations] = [new Set(), new Set()];
  let [height, isConnected, isAtRest] = [DEFAULT_HEIGHT, false, false];
  let deadline = performance.now() + HANDSHAKE_TIMEOUT;

  /** @param {Message} message */
  function post(message) {
    isAtRest = false;
    frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }

  const handshake = {
    protocolVersion: "2026-01-26",
    hostInfo: { name: "chapplin-screenshot", version: "1" },
    hostCapabilities: { serverTools: {}, serverResources: {}, logging: {} },
    hostContext: {
      theme,
      styles: { variables },
      displayMode: "inline",
      availableDisplayModes: ["inline"],
      containerDimensions: { width, maxHeight },
      locale: navigator.language,
      timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      toolInfo: { tool },
    },
  };

  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    const { id, method, params = {}, chapplin: report, text } = Object(data);
    isAtRest = report === "rest";
    if (report === "error") exceptions.add(text);
    else if (report === "violation") violations.add(text);
    else if (method === "ui/initialize") post({ id, result: handshake });
    else if (method === "ui/request-display-mode") post({ id, result: { mode: "inline" } });
    else if (IGNORED.includes(method)) post({ id, result: {} });
    else if (method && id !== undefined) requests.push({ id, method, params });
    else if (method === "ui/notifications/size-changed" && params.height >= 0) {
      height = Math.min(Math.ceil(params.height), maxHeight);
      frame.style.height = `${height}px`;
    } else if (method === "ui/notifications/initialized") {
      [isConnected, deadline] = [true, performance.now() + REST_TIMEOUT];
      post({ method: "ui/notifications/tool-input", params: { arguments: input } });
      post({ method: "ui/notifications/tool-result", params: result });
    }
  });

  const policy = document.createElement("meta");
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = helpers.policyFor(meta?.csp);
  document.head.append(policy);
  document.documentElement.style.colorScheme = theme;
  document.body.style.cssText = `margin:0;background:${variables["--color-background-primary"]}`;
  frame.style.cssText = `display:block;border:0;width:${width}px;height:${height}px`;
  frame.setAttribute("sandbox", "allow-scripts allow-forms");
  frame.srcdoc = `<script>(${watch})()</script>${html}`;
  document.body.append(frame);

  /**
   * Takes the answer to the last request, and gives the next one, or else what the view came to.
   * @param {Message | null} reply
   */
  return async function next(reply) {
    if (reply) post(reply);
    while (!(isConnected && isAtRest && requests.length === 0) && performance.now() < deadline) {
      if (requests.length > 0) return requests.shift();
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    if (!isConnected)
      throw new Error(["the view did not connect to its host", ...exceptions].join(": "));
    return { height, exceptions: [...exceptions], violations: [...violations] };
  };
}

/** Runs inside the view, ahead of its own code. It reports problems, and when nothing changes any more. */
function watch() {
  /** @param {string} chapplin @param {unknown} [text] */
  const report = (chapplin, text) => parent.postMessage({ chapplin, text: String(text) }, "*");
  let changes = 0;
  async function changed() {
    const change = ++changes;
    await new Promise((resolve) => setTimeout(resolve, 400));
    const animations = document
      .getAnimations()
      .filter((it) => it.effect?.getTiming().iterations !== Infinity);
    const images = [...document.images].filter((it) => it.loading !== "lazy");
    await Promise.allSettled([
      document.fonts.ready,
      ...images.map((it) => it.decode()),
      ...animations.map((it) => it.finished),
    ]);
    if (change === changes) report("rest");
  }
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(changed).observe(document, everything);
  for (const name of ["message", "resize"]) addEventListener(name, changed);
  addEventListener("error", ({ error }) => error != null && report("error", error));
  addEventListener("unhandledrejection", ({ reason }) => report("error", reason));
  addEventListener("securitypolicyviolation", ({ blockedURI, effectiveDirective }) => {
    report("violation", `the view's \`${effectiveDirective}\` blocked \`${blockedURI}\``);
    changed();
  });
}
