// The outer of the two frames around a view. It runs on an origin of its own, makes the inner frame
// under the view's policy, and passes messages between the view and the dev page.

const RESERVED = "ui/notifications/sandbox-";
const VACANT = { jsonrpc: "2.0", method: `${RESERVED}vacant` };
const view = document.createElement("iframe");
/** @type {string | undefined} */
let hostOrigin;

addEventListener("message", ({ source, origin, data, ports }) => {
  const reserved = String(data?.method).startsWith(RESERVED);
  if (source !== parent) {
    if (source !== view.contentWindow || !hostOrigin) return;
    if (!reserved) parent.postMessage(data, hostOrigin);
    else if (data.method === VACANT.method) parent.postMessage(VACANT, hostOrigin, [...ports]);
  } else if (!reserved) {
    view.contentWindow?.postMessage(data, "*");
  } else if (data.method === `${RESERVED}theme`) {
    // A frame is transparent only while its scheme is that of the element that holds it.
    document.documentElement.style.colorScheme = data.params.theme;
  } else if (data.method === `${RESERVED}prepare` && !hostOrigin) {
    hostOrigin = origin;
    prepare(data.params);
  }
});
parent.postMessage({ jsonrpc: "2.0", method: `${RESERVED}proxy-ready`, params: {} }, "*");

/** @param {{ policy: string, sandbox: string, allow: string }} rights */
function prepare({ policy, sandbox, allow }) {
  // A `srcdoc` frame inherits this document's policy, so nothing in the view's HTML can get ahead
  // of it, and `frame-src` keeps the view from navigating to a page without one.
  const meta = document.createElement("meta");
  meta.httpEquiv = "Content-Security-Policy";
  meta.content = policy;
  document.head.append(meta);

  view.title = "View content";
  view.setAttribute("sandbox", sandbox);
  view.allow = allow;
  view.srcdoc = `<script>(${awaitView})(${JSON.stringify(VACANT)}, ${reportProblems})</script>`;
  document.body.append(view);
}

/**
 * Runs in the inner frame while it is empty, as it is again if the view reloads itself. The view and
 * its updates come straight from the page, on a channel, since each frame in between adds a delay.
 * @param {object} vacant
 * @param {() => void} first
 */
function awaitView(vacant, first) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data: { html, script, styles, needs } }) => {
    if (html !== undefined) {
      // This removes every listener of the window, so it comes before `first`.
      document.open();
      first();
      document.write(html);
      document.close();
    } else if (script && !Reflect.get(window, "chapplinHot")?.begin(needs)) {
      return parent.postMessage({ chapplin: "reload" }, "*");
    } else {
      const sheet = document.querySelector("head > title + style");
      if (sheet && sheet.textContent !== styles) sheet.textContent = styles;
    }
    // The policy allows only inline scripts. One that is added like this has its own line numbers.
    const element = Object.assign(document.createElement("script"), { type: "module" });
    element.textContent = script?.code;
    if (script) document.head.append(element);
  };
  parent.postMessage(vacant, "*", [port2]);
}

/** Runs inside the view, ahead of its own code, and tells the page what a real host would hide. */
function reportProblems() {
  addEventListener("securitypolicyviolation", (event) => {
    const { effectiveDirective: directive, blockedURI: blocked } = event;
    parent.postMessage({ chapplin: "violation", directive, blocked }, "*");
  });
  /** @param {unknown} error */
  const report = (error) => {
    const stack = String(Object(error).stack ?? "");
    parent.postMessage({ chapplin: "error", text: String(error), stack }, "*");
  };
  addEventListener("error", ({ error, message, filename, lineno, colno }) => {
    // A thrown string has no stack, but the event knows where it was thrown.
    const stack = `${filename}:${lineno}:${colno}`;
    report(error?.stack ? error : { stack, toString: () => String(error ?? message) });
  });
  addEventListener("unhandledrejection", (event) => report(event.reason));
}
