// The host that the preview plays, as the user has set it, and the context that a view gets from it.

/** @import { McpUiDisplayMode, McpUiHostContext } from "@modelcontextprotocol/ext-apps" */
import { Cell } from "../lib/cell.js";
import { setting } from "../lib/storage.js";
import { theme as pageTheme } from "../lib/theme.js";
import { CLIENT_INFO } from "../server/mcp.js";
import { styleVariables } from "./styles.js";

/** @type {McpUiDisplayMode[]} */
export const MODES = ["inline", "fullscreen", "pip"];
export const WIDTHS = /** @type {const} */ (["fill", "768", "480", "375", "320"]);
export const PLATFORMS = /** @type {const} */ (["web", "desktop", "mobile"]);
export const LOCALES = /** @type {[string, ...string[]]} */ ([
  ...new Set([
    navigator.language,
    ...["en-US", "en-GB", "de-DE", "es-ES", "fr-FR", "pt-BR"],
    ...["ar-EG", "he-IL", "hi-IN", "ja-JP", "ko-KR", "zh-CN"],
  ]),
]);

/** An inline view that is taller than this scrolls. */
export const MAX_INLINE_HEIGHT = 1200;

export const settings = {
  /** Follows the page's theme, and can then be switched by itself. */
  theme: new Cell(pageTheme.value),
  width: setting("width", WIDTHS),
  locale: setting("locale", LOCALES),
  platform: setting("platform", PLATFORMS),
  build: setting("build", ["development", "production"]),
  input: setting("input", ["whole", "streamed"]),
};
pageTheme.onChange((theme) => {
  settings.theme.value = theme;
});

/**
 * @param {McpUiDisplayMode} displayMode
 * @param {HTMLElement} container
 * @returns {McpUiHostContext}
 */
export function hostContext(displayMode, { clientWidth: width, clientHeight: height }) {
  const theme = settings.theme.value;
  const mobile = settings.platform.value === "mobile";
  const notched = mobile && displayMode === "fullscreen";
  return {
    theme,
    styles: { variables: styleVariables(theme) },
    displayMode,
    availableDisplayModes: MODES,
    containerDimensions:
      displayMode === "inline" ? { width, maxHeight: MAX_INLINE_HEIGHT } : { width, height },
    locale: settings.locale.value,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    userAgent: CLIENT_INFO.name,
    platform: settings.platform.value,
    deviceCapabilities: { touch: mobile, hover: !mobile },
    safeAreaInsets: { top: notched ? 47 : 0, right: 0, bottom: notched ? 34 : 0, left: 0 },
  };
}
