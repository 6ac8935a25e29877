// One load of a view: the handshake, the input and result, and the teardown.

/** @import { Tool } from "@modelcontextprotocol/client" */
/** @import { McpUiDisplayMode, McpUiHostContext } from "@modelcontextprotocol/ext-apps" */
/** @import { Cell } from "../lib/cell.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Call, Outcome } from "../server/call.js" */
/** @import { JsonObject } from "../types.js" */
/** @import { Traffic } from "./bridge.js" */
/** @import { Frames, ViewResource } from "./frames.js" */
import { isObject, member, messageOf, same } from "../lib/values.js";
import { CLIENT_INFO, RpcError } from "../server/mcp.js";
import { codeBlock, paragraph } from "../ui/text.js";
import { Bridge } from "./bridge.js";
import { partials } from "./partial.js";
import { explainViolation, refusedDomains } from "./policy.js";
import { CAPABILITIES, invalid, serve } from "./requests.js";
import { MODES, settings } from "./settings.js";

/**
 * @typedef {object} Host What a view can see and change of the preview around it.
 * @property {Tool} tool
 * @property {() => string} source The Rust file that declares the view.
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
const HANDSHAKE_PATIENCE = 4000;
const TEARDOWN_PATIENCE = 500;
const PARTIALS = 24;
const PARTIAL_INTERVAL = 80;

export class View {
  #frames;
  #resource;
  #call;
  #host;
  #bridge;
  #life = new AbortController();
  /** @type {"loading" | "greeted" | "ready"} */
  #phase = "loading";
  /** The context as the view knows it. @type {McpUiHostContext} */
  #told = {};
  /** @type {Element | undefined} */
  #silence;

  /**
   * @param {Frames} frames Made for such a resource, and not used yet.
   * @param {ViewResource} resource
   * @param {Call} call
   * @param {Host} host
   */
  constructor(frames, resource, call, host) {
    this.#frames = frames;
    this.#resource = resource;
    this.#call = call;
    this.#host = host;
    this.#bridge = new Bridge(frames, {
      request: (method, params, signal) => this.#request(method, params, signal),
      notification: (method, params) => this.#notification(method, params),
      fault: (report) => this.#fault(report),
      traffic: (traffic) => this.#alive && host.record(traffic),
    });
    frames.show(resource.html);

    for (const domain of refusedDomains(resource.meta.csp)) {
      host.report(
        "warning",
        `The declared domain \`${domain}\` is not an origin, so it is ignored`,
      );
    }
    setTimeout(() => this.#reportSilence(), HANDSHAKE_PATIENCE);
  }

  get #alive() {
    return !this.#life.signal.aborted;
  }

  /** Hides the frame at once, and removes it when the view has had its chance to tidy up. */
  async close() {
    if (!this.#alive) return;
    this.#life.abort();
    Object.assign(this.#frames.element, { hidden: true, title: "Closing" });
    if (this.#phase === "ready") {
      await Promise.race([this.#bridge.request("ui/resource-teardown"), pause(TEARDOWN_PATIENCE)]);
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
      return await serve(this.#host, method, params, signal);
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

    this.#phase = "greeted";
    this.#told = context.value;
    return {
      protocolVersion: PROTOCOL_VERSION,
      hostInfo: CLIENT_INFO,
      hostCapabilities: { ...CAPABILITIES, sandbox: { csp, permissions } },
      hostContext: { ...context.value, toolInfo: { tool }, viewState: viewState.value },
    };
  }

  /**
   * @param {string} method
   * @param {JsonObject} params
   */
  #notification(method, params) {
    if (!this.#alive) return;
    if (method === "ui/notifications/initialized" && this.#phase === "greeted") {
      this.#phase = "ready";
      this.#silence?.remove();
      this.#host.context.watch((context) => this.#tellChanges(context), this.#life.signal);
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
  #tellChanges(context) {
    const changed = Object.entries(context).filter(([key, value]) => !same(value, this.#told[key]));
    this.#told = context;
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
    const outcome = await this.#call.done;
    if (!this.#alive) return;
    if (outcome.kind === "result") {
      this.#bridge.notify("ui/notifications/tool-result", outcome.result);
    } else {
      this.#bridge.notify("ui/notifications/tool-cancelled", { reason: reasonFor(outcome) });
    }
  }

  /** @param {JsonObject} report */
  #fault({ chapplin: kind, directive, blocked, text }) {
    if (!this.#alive) return;
    if (kind !== "violation") {
      this.#host.report("danger", `The view threw \`${text}\``);
      return;
    }
    const { title, rust } = explainViolation(String(directive), String(blocked));
    const advice = rust
      ? `To allow it, declare it in \`app()\` of \`${this.#host.source()}\`:`
      : blocked === "eval"
        ? "No declaration allows this. It is harmless if a library only tests for it, as zod does."
        : "No declaration allows this, so the view must do without it.";
    this.#host.report("warning", title, paragraph(advice), rust && codeBlock(rust));
  }

  #reportSilence() {
    if (!this.#alive || this.#phase === "ready") return;
    const why =
      "A host sends it nothing until it has sent `ui/initialize` and then `ui/notifications/initialized`.";
    this.#silence = this.#host.report("warning", "The view has not connected", paragraph(why));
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
