// What a view may do: the policy that its declaration earns, and the Rust that would widen it.

/** @import { McpUiResourceCsp, McpUiResourceMeta } from "@modelcontextprotocol/ext-apps" */

/** An origin, with a wildcard or a path at most. Anything else could add a keyword or a directive. */
const SOURCE = /^((https?|wss?):\/\/)?(\*\.)?[\w.-]+(:(\d+|\*))?(\/[\w./~%@+-]*)?$/i;

/** The method of `define_app()` that opens each directive. */
const METHODS = new Map([
  ["connect-src", "connect_domains"],
  ["script-src", "resource_domains"],
  ["style-src", "resource_domains"],
  ["img-src", "resource_domains"],
  ["font-src", "resource_domains"],
  ["media-src", "resource_domains"],
  ["frame-src", "frame_domains"],
  ["base-uri", "base_uri_domains"],
]);

const FEATURES = new Map([
  ["camera", "camera"],
  ["microphone", "microphone"],
  ["geolocation", "geolocation"],
  ["clipboardWrite", "clipboard-write"],
]);

/**
 * The Content Security Policy that the MCP Apps specification gives a view, and no more.
 * @param {McpUiResourceCsp} [csp]
 */
export function policyFor(csp = {}) {
  /** @param {string[] | undefined} domains */
  const sources = (domains = []) => domains.filter((domain) => SOURCE.test(domain)).join(" ");
  const resources = sources(csp.resourceDomains);
  return [
    "default-src 'none'",
    `script-src 'self' 'unsafe-inline' ${resources}`,
    `style-src 'self' 'unsafe-inline' ${resources}`,
    `img-src 'self' data: ${resources}`,
    `media-src 'self' data: ${resources}`,
    `font-src 'self' ${resources}`,
    `connect-src ${sources(csp.connectDomains) || "'none'"}`,
    `frame-src ${sources(csp.frameDomains) || "'none'"}`,
    `base-uri ${sources(csp.baseUriDomains) || "'self'"}`,
    "form-action 'none'",
  ].join("; ");
}

/**
 * The declared domains that `policyFor` leaves out.
 * @param {McpUiResourceCsp} [csp]
 */
export function refusedDomains(csp = {}) {
  return Object.values(csp)
    .flat()
    .filter((domain) => !SOURCE.test(domain));
}

/**
 * The `sandbox` and `allow` attributes of the view's frame. Hosts promise a view an origin (and so
 * storage) only if it names a domain, but a browser grants no device to a frame without one.
 * @param {McpUiResourceMeta} meta
 */
export function frameRights({ permissions = {}, domain }) {
  const features = Object.keys(permissions).flatMap((name) => FEATURES.get(name) ?? []);
  const needsOrigin = domain || features.some((name) => name !== "clipboard-write");
  return {
    sandbox: `allow-scripts allow-forms${needsOrigin ? " allow-same-origin" : ""}`,
    allow: features.map((name) => `${name} *`).join("; "),
  };
}

/**
 * Says what was blocked, and gives the line of Rust that would allow it, if there is one.
 * @param {string} reported The directive, as the browser names it.
 * @param {string} blocked A URL, or a word such as `eval` or `data`.
 * @returns {{ title: string, rust?: string }}
 */
export function explainViolation(reported, blocked) {
  const directive = reported.replace(/-(elem|attr)$/, "");
  const method = METHODS.get(directive);
  const origin = /^\w+:\/\/[^/?#]+/.exec(blocked)?.[0];
  const title = `Blocked \`${origin ?? (blocked || "a load")}\` by \`${directive}\``;
  if (!method || !origin || !SOURCE.test(origin)) return { title };
  return { title, rust: `define_app().${method}(["${origin}"])` };
}
