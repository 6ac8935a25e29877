// Starts a view, and shows any exception in the frame, which a host would leave blank.
//
// The generated entry imports this before the view, so it also sees a module that fails to load.

import { reportSize, reportSizes } from "./resize.ts";
import { connect, hasHost, notify } from "./session.ts";
import { followTheme } from "./theme.ts";
import type { AppConfig } from "./types.ts";

let started = false;
let banner: HTMLElement | undefined;

followTheme();
// An event without an error is the browser's `ResizeObserver` loop warning, not an exception.
addEventListener("error", ({ error }) => error != null && fail(error));
addEventListener("unhandledrejection", ({ reason }) => fail(reason));

/** Connects to the host, and returns the element to mount on. */
export function start(config: AppConfig = {}): HTMLElement {
  if (!started) {
    started = true;
    const { autoResize = true, height } = config.options ?? {};
    connect(config).then(
      () => {
        if (height !== undefined) reportSize({ height });
        else if (autoResize) reportSizes();
      },
      (error) => hasHost && fail(error),
    );
  }
  return document.getElementById("root") as HTMLElement;
}

function fail(error: unknown): void {
  // Hosts keep a frame hidden until its handshake has ended.
  const root = start();
  if (!banner) {
    banner = document.createElement("pre");
    banner.id = "chapplin-error";
    banner.title = "Click to dismiss";
    banner.setAttribute("role", "alert");
    banner.style.cssText =
      "margin:8px;padding:12px;border:1px solid;border-radius:8px;white-space:pre-wrap;" +
      "overflow-wrap:anywhere;font:13px/1.5 var(--font-mono);color:var(--color-text-danger)";
    banner.onclick = () => getSelection()?.isCollapsed !== false && banner?.remove();
  }
  const text = describe(error);
  banner.textContent = `This view failed. ${text}`;
  root.before(banner);
  if (hasHost) {
    // An unhandled rejection would call this function again.
    notify("notifications/message", { level: "error", logger: "view", data: text }).catch(() => {});
  }
}

function describe(error: unknown): string {
  try {
    return error instanceof Error || typeof error !== "object"
      ? String(error)
      : JSON.stringify(error);
  } catch {
    return "Unknown error";
  }
}
