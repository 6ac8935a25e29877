// The outer of the two frames around a view. It runs on an origin of its own, loads the view under
// its policy, and passes messages between the view and the dev page.

const RESERVED = "ui/notifications/sandbox-";
const view = document.createElement("iframe");
/** @type {string | undefined} */
let hostOrigin;

addEventListener("message", ({ source, origin, data }) => {
  const reserved = String(data?.method).startsWith(RESERVED);
  if (source !== parent) {
    if (source === view.contentWindow && hostOrigin && !reserved) {
      parent.postMessage(data, hostOrigin);
    }
  } else if (!reserved) {
    view.contentWindow?.postMessage(data, "*");
  } else if (data.method === `${RESERVED}theme`) {
    // A frame is transparent only while its scheme is that of the element that holds it.
    document.documentElement.style.colorScheme = data.params.theme;
  } else if (data.method === `${RESERVED}resource-ready` && !hostOrigin) {
    hostOrigin = origin;
    load(data.params);
  }
});
parent.postMessage({ jsonrpc: "2.0", method: `${RESERVED}proxy-ready`, params: {} }, "*");

/** @param {{ html: string, policy: string, sandbox: string, allow: string }} resource */
function load({ html, policy, sandbox, allow }) {
  // A `srcdoc` frame inherits this document's policy, so nothing in the view's HTML can get ahead
  // of it, and `frame-src` keeps the view from navigating to a page without one.
  const meta = document.createElement("meta");
  meta.httpEquiv = "Content-Security-Policy";
  meta.content = policy;
  document.head.append(meta);

  view.title = "View content";
  view.setAttribute("sandbox", sandbox);
  view.allow = allow;
  view.srcdoc = `<script>(${reportFaults})()</script>${html}`;
  document.body.append(view);
}

/** Runs inside the view, ahead of its own code, and tells the page what a real host would hide. */
function reportFaults() {
  document.currentScript?.remove();
  addEventListener("securitypolicyviolation", (event) => {
    const { effectiveDirective: directive, blockedURI: blocked } = event;
    parent.postMessage({ chapplin: "violation", directive, blocked }, "*");
  });
  /** @param {unknown} error */
  const report = (error) => parent.postMessage({ chapplin: "error", text: String(error) }, "*");
  addEventListener("error", (event) => report(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => report(event.reason));
}
