// The controls above the preview.

/** @import { Host } from "./view.js" */
import { h } from "../lib/dom.js";
import { files } from "../server/status.js";
import { iconButton, picker, segmented } from "../ui/controls.js";
import { LOCALES, PLATFORMS, settings, WIDTHS } from "./settings.js";

/**
 * @param {Pick<Host, "mode" | "modes" | "isBundled">} host
 * @param {() => void} reload
 * @param {AbortSignal} signal
 */
export function toolbar(host, reload, signal) {
  const themes = segmented(
    "View theme",
    settings.theme,
    [
      { value: "light", label: "Light", icon: "light" },
      { value: "dark", label: "Dark", icon: "dark" },
    ],
    signal,
  );
  const modes = segmented("Display mode", host.mode, [
    { value: "inline", label: "Inline", icon: "inline" },
    { value: "fullscreen", label: "Fullscreen", icon: "fullscreen" },
    { value: "pip", label: "Picture in picture", icon: "pip" },
  ]);
  host.modes.watch((supported) => {
    for (const input of modes.querySelectorAll("input")) {
      input.disabled = !supported.some((mode) => mode === input.value);
    }
  });

  const stream = iconButton("stream", "Stream the input", () => {
    settings.input.value = settings.input.value === "whole" ? "streamed" : "whole";
    reload();
  });
  settings.input.watch((input) => {
    stream.ariaPressed = String(input === "streamed");
  }, signal);

  const build = picker("Build", settings.build, ["development", "production"], capitalized);
  build.addEventListener("change", reload);
  files.watch(() => {
    build.hidden = !host.isBundled();
  }, signal);

  return h(
    "header",
    { class: "toolbar" },
    h("h2", {}, "View"),
    h(
      "div",
      {},
      picker("Width", settings.width, WIDTHS, (width) =>
        width === "fill" ? "Full width" : `${width} px`,
      ),
      picker("Platform", settings.platform, PLATFORMS, capitalized),
      picker("Locale", settings.locale, LOCALES),
      build,
    ),
    h("div", {}, modes, themes, stream, iconButton("reload", "Reload the view", reload)),
  );
}

/** @param {string} word */
function capitalized(word) {
  return word.replace(/^./, (letter) => letter.toUpperCase());
}
