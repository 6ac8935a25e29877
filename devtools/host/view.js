// One load of a view: the handshake, the input and result, and the teardown.

/** @import { Tool } from "@modelcontextprotocol/client" */
/** @import { McpUiDisplayMode, McpUiHostContext } from "@modelcontextprotocol/ext-apps" */
/** @import { Cell } from "../lib/cell.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Call, Outcome, Progress } from "../server/call.js" */
/** @import { JsonObject } from "../types.js" */
/** @import { Traffic } from "./bridge.js" */
/** @import { Script, Update } from "./development.js" */
/** @import { Content, Frames, ViewResource } from "./frames.js" */
import { isObject, member, messageOf, same } from "../lib/values.js";
import { CLIENT_INFO, RpcError } from "../server/mcp.js";
import { paragraph } from "../ui/text.js";
import { Bridge } from "./bridge.js";
import { partials } from "./partial.js";
import { refusedDomains } from "./policy.js";
import { reportException, reportViolation } from "./problems.js";
import { CAPABILITIES, invalid, serve } from "./requests.js";
import { MODES, settings } from "./settings.js";

/**
 * @typedef {object} Host What a view can see and change of the preview around it.
 * @property {Tool} tool
 * @property {() => string} source The Rust file that declares the view.
 * @property {() => boolean} isBundled Whether the view is made from a `.tsx` file.
 * @property {() => void} reload
 * @property {Cell<McpUiHostContext>} context
 * @property {Cell<McpUiDisplayMode>} mode
 * @property {Cell<McpUiDisplayMode[]>} modes Those that the view supports.
 * @property {Cell<JsonObject | undefined>} modelContext
 * @property {Cell<JsonObject | null>} viewState
 * @property {Promise<void> | undefined} teardown Of the view before this one, which may still save its state.
 * @property {(height: number) => void} resize
 * @property {(traffic: Traffic) => void} record
 * @property {(tone: "danger" | "warning" | "info", title: string, ...details: Child[]) => Element | undefined} report
 */

const PROTOCOL_VERSION = "2026-01-26";
const HANDSHAKE_TIMEOUT = 4000;
const MAX_EXCEPTIONS = 20;
/** The id of the call that opened the view, which is also the token of its progress. */
const CALL_ID = "tool-call";
const TEARDOWN_TIMEOUT = 500;
const PARTIALS = 24;
const PARTIAL_INTERVAL = 80;

export class View {
  #frames;
  #resource;
  #call;
  #host;
  #bridge;
  #life = new AbortController();
  /** @type {"loading" | "initializing" | "ready"} */
  #phase = "loading";
  /** The context as the view knows it. @type {McpUiHostContext} */
  #sentContext = {};
  /** @type {Element | undefined} */
  #notConnected;
  /** The development scripts that the frame has been given. @type {Script[]} */
  #scripts = [];
  /** Those that have been reported since the last update. */
  #exceptions = new Set();

  /**
   * @param {Frames} frames Made for such a resource, and not used yet.
   * @param {ViewResource} resource
   * @param {Content} content
   * @param {Call} call
   * @param {Host} host
   */
  constructor(frames, resource, content, call, host) {
    this.#frames = frames;
    this.#resource = resource;
    this.#call = call;
    this.#host = host;
    this.#bridge = new Bridge(frames, {
      request: (method, params, signal) => this.#request(method, params, signal),
      notification: (method, params) => this.#notification(method, params),
      report: (report) => this.#report(report),
      traffic: (traffic) => this.#alive && host.record(traffic),
    });
    frames.show(content);
    if (content.script) this.#scripts.push(content.script);

    for (const domain of refusedDomains(resource.meta.csp)) {
      host.report(
        "warning",
        `The declared domain \`${domain}\` is not an origin, so it is ignored`,
      );
    }
    setTimeout(() => this.#reportNotConnected(), HANDSHAKE_TIMEOUT);
  }

  get #alive() {
    return !this.#life.signal.aborted;
  }

  /** @param {Update} update */
  update(update) {
    if (update.script) {
      this.#scripts.push(update.script);
      this.#exceptions.clear();
    }
    if (!this.#alive || !this.#frames.update(update, this.#host.reload)) this.#host.reload();
  }

  /** Hides the frame at once, and removes it when the view has had its chance to tidy up. */
  async close() {
    if (!this.#alive) return;
    this.#life.abort();
    Object.assign(this.#frames.element, { hidden: true, title: "Closing" });
    if (this.#phase === "ready") {
      await Promise.race([this.#bridge.request("ui/resource-teardown"), pause(TEARDOWN_TIMEOUT)]);
    }
    this.#bridge.close();
  }

  /**
   * @param {string} method
   * @param {JsonObject} params
   * @param {AbortSignal} signal
   */
  async #request(method, params, signal) {
    try {
      if (method === "ping") return {};
      if (method === "ui/initialize") {
        await this.#host.teardown;
        return this.#initialize(params);
      }
      if (this.#phase !== "ready") {
        throw new RpcError(-32600, "the view has not finished the `ui/initialize` handshake");
      }
      const token = member(params._meta, "progressToken");
      /** @param {Progress | undefined} progress */
      const onProgress = (progress) => this.#sendProgress(token, progress);
      return await serve(this.#host, method, params, { signal, onProgress });
    } catch (error) {
      if (this.#alive && !signal.aborted) {
        this.#host.report("warning", `The view's \`${method}\` failed: ${messageOf(error)}`);
      }
      throw error;
    }
  }

  /** @param {JsonObject} params */
  #initialize({ appInfo, appCapabilities, protocolVersion }) {
    if (!isObject(appInfo) || !isObject(appCapabilities) || typeof protocolVersion !== "string") {
      throw invalid("it needs `appInfo`, `appCapabilities` and `protocolVersion`");
    }
    const { tool, context, mode, modes, viewState } = this.#host;
    const { csp, permissions, availableDisplayModes } = this.#resource.meta;
    const declared = member(appCapabilities, "availableDisplayModes") ?? availableDisplayModes;
    modes.value = Array.isArray(declared) ? MODES.filter((one) => declared.includes(one)) : MODES;
    if (!modes.value.includes(mode.value)) mode.value = modes.value[0] ?? "inline";

    this.#phase = "initializing";
    this.#sentContext = context.value;
    return {
      protocolVersion: PROTOCOL_VERSION,
      hostInfo: CLIENT_INFO,
      hostCapabilities: { ...CAPABILITIES, sandbox: { csp, permissions } },
      hostContext: {
        ...context.value,
        toolInfo: { id: CALL_ID, tool },
        viewState: viewState.value,
      },
    };
  }

  /**
   * @param {string} method
   * @param {JsonObject} params
   */
  #notification(method, params) {
    if (!this.#alive) return;
    if (method === "ui/notifications/initialized" && this.#phase === "initializing") {
      this.#phase = "ready";
      this.#notConnected?.remove();
      this.#host.context.watch((context) => this.#sendChanges(context), this.#life.signal);
      this.#deliver();
    } else if (method === "ui/notifications/size-changed" && typeof params.height === "number") {
      this.#host.resize(params.height);
    } else if (method === "ui/notifications/request-teardown") {
      this.#host.report(
        "info",
        "The view asked to be closed",
        paragraph("Reload to see it again."),
      );
      this.#host.mode.value = "inline";
      this.close();
    }
  }

  /** @param {McpUiHostContext} context */
  #sendChanges(context) {
    const changed = Object.entries(context).filter(
      ([key, value]) => !same(value, this.#sentContext[key]),
    );
    this.#sentContext = context;
    if (changed.length === 0) return;
    this.#bridge.notify("ui/notifications/host-context-changed", Object.fromEntries(changed));
  }

  async #deliver() {
    const input = isObject(this.#call.params.arguments) ? this.#call.params.arguments : {};
    for (const partial of settings.input.value === "streamed" ? partials(input, PARTIALS) : []) {
      this.#bridge.notify("ui/notifications/tool-input-partial", { arguments: partial });
      await pause(PARTIAL_INTERVAL);
      if (!this.#alive) return;
    }
    this.#bridge.notify("ui/notifications/tool-input", { arguments: input });
    // The specification has no such message, and the official `App` takes it for an error.
    if (this.#host.isBundled() && !this.#call.outcome.value) {
      this.#call.progress.watch((it) => this.#sendProgress(CALL_ID, it), this.#life.signal);
    }
    const outcome = await this.#call.done;
    if (!this.#alive) return;
    if (outcome.kind === "result") {
      this.#bridge.notify("ui/notifications/tool-result", outcome.result);
    } else {
      this.#bridge.notify("ui/notifications/tool-cancelled", { reason: reasonFor(outcome) });
    }
  }

  /** @param {JsonObject} report */
  #report(report) {
    if (!this.#alive) return;
    if (report.chapplin === "violation") {
      reportViolation(this.#host, report, this.#resource.meta.csp);
    } else if (report.chapplin === "reload") {
      if (this.#scripts.length > 1) this.#host.reload();
    } else {
      const key = `${report.text}\n${report.stack}`;
      if (this.#exceptions.has(key) || this.#exceptions.size >= MAX_EXCEPTIONS) return;
      this.#exceptions.add(key);
      reportException(this.#host, report, this.#scripts);
    }
  }

  /**
   * @param {unknown} progressToken
   * @param {Progress | undefined} progress
   */
  #sendProgress(progressToken, progress) {
    if (progressToken === undefined || !progress) return;
    this.#bridge.notify("notifications/progress", { ...progress, progressToken });
  }

  #reportNotConnected() {
    if (!this.#alive || this.#phase === "ready") return;
    const why =
      "A host sends it nothing until it has sent `ui/initialize` and then `ui/notifications/initialized`.";
    this.#notConnected = this.#host.report("warning", "The view has not connected", paragraph(why));
  }
}

/** @param {Outcome} outcome */
function reasonFor(outcome) {
  return outcome.kind === "error" ? messageOf(outcome.error) : "The user cancelled the call.";
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
