// Chromium and Firefox, driven by Playwright.

import { existsSync } from "node:fs";
import path from "node:path";
import { chromium, firefox as playwrightFirefox } from "playwright-core";
import { scratchFolder } from "./project.mjs";
import { firefox } from "./tools.mjs";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** `CHROMIUM`, else a browser on the `PATH`, else Playwright's own. */
export function findChromium() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  return [process.env.CHROMIUM, ...onPath, chromium.executablePath()].find(
    (file) => file && existsSync(file),
  );
}

export function launchBrowser() {
  const executablePath = findChromium();
  if (!executablePath)
    throw new Error("no Chromium found: install it, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * A stock Firefox, which Playwright drives through WebDriver BiDi. From 1.65 on, Playwright opens no page
 * without `emulation.setMediaFeaturesOverride`, which ESR 153 lacks.
 */
export async function launchFirefox() {
  const home = scratchFolder();
  const env = { ...process.env, HOME: home, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: home };
  return playwrightFirefox.launch({ channel: "moz-firefox", executablePath: await firefox(), env });
}
