// The two frames around a view, as the page sees them. `../sandbox.js` runs in the outer one.
//
// Making them takes far longer than loading a view into them, so they can be made ahead of the view.
// A pair is used once: no view sees what another has left behind.

/** @import { McpUiResourceMeta } from "@modelcontextprotocol/ext-apps" */
/** @import { JsonObject } from "../types.js" */
/** @import { Script, Update } from "./development.js" */
import { h } from "../lib/dom.js";
import { member, same } from "../lib/values.js";
import { frameRights, policyFor } from "./policy.js";
import { settings } from "./settings.js";

/** @typedef {{ html: string, meta: McpUiResourceMeta, sandboxUrl: string }} ViewResource */

/** @typedef {{ html: string, script?: Script }} Content */

/** The start of the methods between the page and the outer frame, which the view never hears. */
export const RESERVED = "ui/notifications/sandbox-";

export class Frames {
  #setup;
  #origin;
  #life = new AbortController();
  /** Leads to the inner frame, once that waits for its HTML. @type {MessagePort | undefined} */
  #port;
  /** @type {Content | undefined} */
  #content;
  /** Called if the view reloads itself once `#content` is out of date. @type {(() => void) | undefined} */
  #onOutdated;

  /**
   * The element is inert, and so unseen, until `show`.
   * @param {ViewResource} resource Its HTML does not count.
   */
  constructor(resource) {
    this.#setup = setupFor(resource);
    this.#origin = new URL(resource.sandboxUrl, location.href).origin;
    this.element = h("iframe", {
      title: "Spare",
      inert: true,
      src: resource.sandboxUrl,
      sandbox: "allow-scripts allow-same-origin allow-forms",
      allow: this.#setup.allow,
    });
    this.listen(({ data, ports }) => {
      const method = member(data, "method");
      if (method === `${RESERVED}proxy-ready`) this.#prepare();
      if (method === `${RESERVED}vacant`) {
        this.#port = ports[0];
        if (this.#onOutdated) this.#onOutdated();
        else this.#deliver();
      }
    });
  }

  /**
   * Whether they have loaded, and give exactly the rights that `resource` declares.
   * @param {ViewResource} resource
   */
  fit(resource) {
    return this.#port !== undefined && same(setupFor(resource), this.#setup);
  }

  /** @param {Content} content */
  show({ html, script }) {
    this.#content = { html, script };
    this.#deliver();
    Object.assign(this.element, { title: "View", inert: false });
  }

  /**
   * False if the view has not been delivered yet.
   * @param {Update} update
   * @param {() => void} reload
   */
  update({ script, styles, needs }, reload) {
    this.#onOutdated = reload;
    this.#port?.postMessage({ script, styles, needs });
    return this.#port !== undefined;
  }

  /** @param {(event: MessageEvent<unknown>) => void} listener Hears the outer frame, until `remove`. */
  listen(listener) {
    /** @param {MessageEvent} event */
    const receive = (event) => {
      const { source, origin } = event;
      if (source === this.element.contentWindow && origin === this.#origin) listener(event);
    };
    addEventListener("message", receive, { signal: this.#life.signal });
  }

  /** @param {unknown} message */
  post(message) {
    this.element.contentWindow?.postMessage(message, this.#origin);
  }

  remove() {
    this.#life.abort();
    this.#port?.close();
    this.element.remove();
  }

  #prepare() {
    settings.theme.watch((theme) => this.#tell("theme", { theme }), this.#life.signal);
    this.#tell("prepare", this.#setup);
  }

  #deliver() {
    if (this.#content) this.#port?.postMessage(this.#content);
  }

  /**
   * @param {string} name
   * @param {JsonObject} params
   */
  #tell(name, params) {
    this.post({ jsonrpc: "2.0", method: RESERVED + name, params });
  }
}

/**
 * All that cannot change once the frames exist.
 * @param {ViewResource} resource
 */
function setupFor({ meta, sandboxUrl }) {
  return { sandboxUrl, policy: policyFor(meta.csp), ...frameRights(meta) };
}
