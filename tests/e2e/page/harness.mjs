// The project in `fixture/` under `chapplin dev`, and the dev page opened on it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import esbuild from "esbuild";
import { launchBrowser } from "../../support/browser.mjs";
import { startDev } from "../../support/dev.mjs";
import { projectAt, scaffold, scratchFolder } from "../../support/project.mjs";

const fixture = fileURLToPath(new URL("fixture", import.meta.url));

/** `signals` is a folder whose files the tests and the server use to wait for each other. */
export const world = { project: undefined, dev: undefined, browser: undefined, signals: undefined };

export async function setUp() {
  const project = await scaffold("page-fixture");
  for (const old of ["tools", "resources", "prompts", "src"]) project.remove(old);
  fs.cpSync(fixture, project.root, { recursive: true });

  const [script] = esbuild.buildSync({
    entryPoints: [path.join(fixture, "views/official.js")],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  }).outputFiles;
  project.write(
    "views/official.html",
    `<!doctype html><body><script type="module">${script.text}</script>`,
  );

  // The first build cannot end until a test lets it.
  const signals = projectAt(scratchFolder());
  const wait = `while !std::path::Path::new(${JSON.stringify(signals.path("build"))}).exists() {
    std::thread::sleep(std::time::Duration::from_millis(20));
  }`;
  project.edit("build.rs", "fn main() {", `fn main() {\n${wait}`);

  Object.assign(world, { project, signals, browser: await launchBrowser() });
  await launchDev();
}

export async function launchDev(...args) {
  const env = { SIGNALS: world.signals.root, CHAPPLIN_INLINE_SECONDS: "1" };
  world.dev = await startDev(world.project, args, { ready: false, env });
}

export async function tearDown() {
  await world.browser?.close();
  await world.dev?.stop();
}

export async function finishFirstBuild() {
  world.signals.write("build", "");
  const { generation } = await world.dev.settled();
  assert.ok(generation > 0, world.dev.stderr);
}

/** Opens `#/where` in a new profile. An exception in the page's own code fails the test. */
export async function open(t, where = "", { built = true, ...options } = {}) {
  if (built) await finishFirstBuild();
  const page = await world.browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  page.setDefaultTimeout(120_000);
  const errors = [];
  page.on("pageerror", (error) => error.stack?.includes("/devtools/") && errors.push(error.stack));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(`${world.dev.url}/#/${where}`);

  const exact = { exact: true };
  const ui = {
    page,
    field: (name, within = page) => within.getByLabel(name, exact),
    group: (name) => page.getByRole("group", { name, ...exact }),
    region: (name) => page.getByRole("region", { name, ...exact }),
    link: (name) => page.getByRole("link", { name, ...exact }),
    press: (name) => page.getByRole("button", { name, ...exact }).click(),
    pick: (name) => page.getByRole("radio", { name, ...exact }).check(),
    tab: (name) => page.getByRole("tab", { name }).click(),
    verdict: (word) => page.getByRole("status", { name: "Call" }).getByText(word).waitFor(),
    view: page.frameLocator('iframe[title="View"]').frameLocator("iframe"),
    notices: page.getByRole("log", { name: "From the view" }),
    /** Runs `script` inside the view. */
    async inView(script, value) {
      const frame = await (await ui.view.locator("html").elementHandle()).ownerFrame();
      return frame.evaluate(script, value);
    },
    async run(word = "Done") {
      await ui.press("Run");
      await ui.verdict(word);
    },
    /** The JSON that a part of the result shows. */
    json: async (name) => JSON.parse(await ui.region(name).locator("pre").last().textContent()),
  };
  return ui;
}
