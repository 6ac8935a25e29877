// What a view may do: the policy that its declaration asks for, and the Rust that would widen it.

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
 * @param {McpUiResourceCsp} [csp]
 * @returns {{ title: string, rust?: string, redirected?: boolean }}
 */
export function explainViolation(reported, blocked, csp = {}) {
  const directive = reported.replace(/-(elem|attr)$/, "");
  const method = METHODS.get(directive);
  const origin = /^\w+:\/\/[^/?#]+/.exec(blocked)?.[0];
  const title = `Blocked \`${origin ?? (blocked || "a load")}\` by \`${directive}\``;
  if (!method || !origin || !SOURCE.test(origin)) return { title };
  // After a redirect, a browser reports the URL that was asked for, and not the one that it blocked.
  const key = method.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const declared = csp[/** @type {keyof McpUiResourceCsp} */ (key)] ?? [];
  if (declared.some((source) => allows(source, blocked))) {
    return { title: `Blocked a redirect from \`${origin}\` by \`${directive}\``, redirected: true };
  }
  return { title, rust: `define_app().${method}(["${origin}"])` };
}

/**
 * Whether a source of a policy matches a URL.
 * @param {string} source
 * @param {string} address
 */
function allows(source, address) {
  const url = URL.parse(address);
  const parts = /^(?:(\w+):\/\/)?([^:/]+)(?::(\d+|\*))?(\/.*)?$/.exec(source);
  if (!url || !parts || !SOURCE.test(source)) return false;
  const [, scheme = "http", name = "", port, path = "/"] = parts;
  const host = name.toLowerCase();
  const defaultPort = url.protocol.endsWith("s:") && url.protocol !== "ws:" ? "443" : "80";
  return (
    [`${scheme}:`, `${scheme}s:`].includes(url.protocol) &&
    (host.startsWith("*.") ? url.hostname.endsWith(host.slice(1)) : url.hostname === host) &&
    (port === "*" || (port ?? defaultPort) === (url.port || defaultPort)) &&
    (path.endsWith("/") ? url.pathname.startsWith(path) : url.pathname === path)
  );
}
