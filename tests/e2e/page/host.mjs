// The preview as an MCP Apps host. Most of it is tried from a view built on the official `App`.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import { it } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { waitFor } from "../../support/process.mjs";
import { open, world } from "./harness.mjs";

const specification = createRequire(import.meta.url)("@modelcontextprotocol/ext-apps/schema.json");

async function openOfficial(t) {
  const ui = await open(t, "tools/official");
  await ui.run();
  await ui.view.getByText("Result: pong").waitFor();
  /** Waits until the view's `App` holds this in its context. */
  const told = (key, expected) =>
    waitFor(`the view to be told ${key}`, async () => {
      const value = await ui.inView((name) => app.getHostContext()[name], key);
      return typeof expected === "function" ? expected(value) : value === expected;
    });
  return { ...ui, told };
}

/** Shows `html` as the view of `bare`. */
async function openBare(t, html) {
  world.project.write("views/bare.html", html);
  const ui = await open(t, "tools/bare");
  await ui.run();
  return ui;
}

export function host() {
  it("greets the official App as the specification says, and logs every message", async (t) => {
    const { page, inView, tab } = await openOfficial(t);
    const [hello, ...later] = await inView(() => received);
    const ajv = new Ajv({ strict: false, logger: false });
    const schema = specification.$defs.McpUiInitializeResult;
    // The published schema closes each axis against the other, so no dimensions can pass it.
    const { containerDimensions, ...hostContext } = hello.result.hostContext;
    assert.deepEqual(Object.keys(containerDimensions), ["width", "maxHeight"]);
    assert.ok(ajv.validate(schema, { ...hello.result, hostContext }), ajv.errorsText());
    assert.deepEqual(
      Object.keys(hello.result.hostContext.styles.variables).sort(),
      specification.$defs.McpUiStyleVariableKey.anyOf.map((key) => key.const).sort(),
    );
    assert.deepEqual(
      later.map(({ method }) => method).filter((method) => method.includes("tool")),
      ["ui/notifications/tool-input", "ui/notifications/tool-result"],
    );

    await tab("Bridge");
    const log = page.getByRole("list", { name: "Bridge" });
    assert.deepEqual((await log.locator(".log-text").allTextContents()).slice(0, 3), [
      "ui/initialize",
      "ui/initialize (result)",
      "ui/notifications/initialized",
    ]);
    await log.getByText("ui/notifications/tool-result").click();
    await log.getByText('"pong"').waitFor();
  });

  it("keeps the view on another origin, from which the dev server is out of reach", async (t) => {
    const { page, inView } = await openOfficial(t);
    const sandbox = new URL(await page.getByTitle("View", { exact: true }).getAttribute("src"));
    assert.notEqual(sandbox.origin, world.dev.url);
    await assert.rejects(
      inView(() => parent.document.title),
      /SecurityError/,
    );
    await assert.rejects(
      inView(() => top.document.title),
      /SecurityError/,
    );
    await assert.rejects(
      inView((url) => fetch(`${url}/api/files`), world.dev.url),
      /Failed to fetch/,
    );
  });

  it("switches the theme, width, locale and platform without reloading the view", async (t) => {
    const { page, field, told, inView } = await openOfficial(t);
    await field("View theme").getByRole("radio", { name: "Dark" }).check();
    await told("theme", "dark");
    await field("Locale").selectOption("ja-JP");
    await told("locale", "ja-JP");
    assert.deepEqual(await inView(() => received.findLast((m) => m.params?.locale).params), {
      locale: "ja-JP",
    });
    await field("Platform").selectOption("mobile");
    await told("deviceCapabilities", ({ touch }) => touch);
    await field("Width").selectOption("375");
    await told("containerDimensions", ({ width }) => width === 375);

    await inView(() => Object.assign(document.body.style, { height: "333px", margin: 0 }) && 0);
    const frame = page.getByTitle("View", { exact: true });
    await waitFor(
      "the frame to fit the view",
      async () => (await frame.boundingBox()).height === 333,
    );
    assert.equal((await frame.boundingBox()).width, 375);
  });

  it("changes the display mode for the user or the view, among those that the view has", async (t) => {
    const { page, pick, told, inView } = await openOfficial(t);
    const ask = (mode) => inView((wanted) => app.requestDisplayMode({ mode: wanted }), mode);
    await pick("Fullscreen");
    await told("containerDimensions", ({ width, height }) => width === 1360 && height > 500);
    await page.keyboard.press("Escape");
    await told("displayMode", "inline");
    assert.deepEqual(await ask("pip"), { mode: "inline" });
    assert.equal(await page.getByRole("radio", { name: "Picture in picture" }).isDisabled(), true);
    assert.deepEqual(await ask("fullscreen"), { mode: "fullscreen" });
    assert.equal(await page.getByRole("radio", { name: "Fullscreen" }).isChecked(), true);
  });

  it("floats a view in picture in picture", async (t) => {
    const { page, run, pick, view } = await open(t, "tools/card");
    await run();
    await view.getByText("Hello, Ada").waitFor();
    await pick("Picture in picture");
    await view.getByText("Mode pip").waitFor();
    const { width, height } = await page.getByTitle("View", { exact: true }).boundingBox();
    assert.deepEqual([width, height], [400, 300]);
  });

  it("streams partial input, after tearing the old view down", async (t) => {
    const { page, press, view, inView } = await openOfficial(t);
    const goodbye = page.waitForEvent("console", (line) => line.text() === "torn down");
    await press("Stream the input");
    await goodbye;
    await view.getByText("Result: pong").waitFor();
    const inputs = await inView(() => received.filter((m) => m.method?.includes("tool-input")));
    assert.deepEqual(
      inputs.map(({ method, params }) => [method.endsWith("partial"), params.arguments.word]),
      [...[undefined, "", "p", "po", "pon"].map((word) => [true, word]), [false, "pong"]],
    );
  });

  it("passes a view's calls on, but not to a tool that only the model may call", async (t) => {
    const { inView, notices } = await openOfficial(t);
    const call = (name) =>
      inView((tool) => app.callServerTool({ name: tool, arguments: {} }), name);
    assert.equal((await call("card")).structuredContent.greeting, "Hello, you");
    const { contents } = await inView(() => app.readServerResource({ uri: "notes://plan" }));
    assert.equal(contents[0].text, "Note plan in en");
    await assert.rejects(call("secret"), /visible only to the model/);
    await notices.getByText("visible only to the model").waitFor();
  });

  it("shows what a view asks of the chat, and keeps its state across a reload", async (t) => {
    const { page, inView, notices, region, press, view } = await openOfficial(t);
    const refused = await inView(async () => {
      const content = (text) => [{ type: "text", text }];
      await app.sendMessage({ role: "user", content: content("Tell me more") });
      await app.updateModelContext({ content: content("Row 3 is selected") });
      await app.openLink({ url: "https://example.test/docs" });
      const resource = { uri: "file:///rows.csv", mimeType: "text/csv", text: "a,天" };
      await app.downloadFile({ contents: [{ type: "resource", resource }] });
      await app.setViewState({ row: 3 });
      return app.openLink({ url: "javascript:void 0" });
    });
    assert.equal(refused.isError, true);
    await notices.getByText("Tell me more").waitFor();
    await region("The view tells the model").getByText("Row 3 is selected").waitFor();
    assert.deepEqual(await notices.getByRole("link").allTextContents(), [
      "https://example.test/docs",
      "Save rows.csv",
    ]);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      notices.getByText("Save rows.csv").click(),
    ]);
    assert.equal(fs.readFileSync(await download.path(), "utf8"), "a,天");

    await press("Reload the view");
    await view.getByText('State: {"row":3}').waitFor();

    await inView(() => {
      app.onteardown = () => app.setViewState({ row: 4 }).then(() => ({}));
    });
    await press("Reload the view");
    await view.getByText('State: {"row":4}').waitFor();
  });

  it("loads a view into frames that were made ahead, as into a new page", async (t) => {
    const { page, press, view, inView } = await openBare(
      t,
      `<body><script>
        const say = (text) => document.body.append(text, " ");
        say(document.compatMode);
        say(globalThis.mark ?? "unmarked");
        for (const type of ["DOMContentLoaded", "load"]) addEventListener(type, () => say(type));
      </script>`,
    );
    const shows = (mark) => view.getByText(`CSS1Compat ${mark} DOMContentLoaded load`).waitFor();
    await shows("unmarked");

    const spare = page.frameLocator("iframe[inert]").frameLocator("iframe");
    await spare.locator("script").waitFor({ state: "attached" });
    await spare.locator("html").evaluate(() => Object.assign(globalThis, { mark: "spare" }) && 0);
    await press("Reload the view");
    await shows("spare");

    await inView(() => setTimeout(() => location.reload()));
    await shows("unmarked");
    await waitFor("one spare, and no old frame", async () => {
      const titles = await page.locator("iframe").evaluateAll((all) => all.map((it) => it.title));
      return titles.join() === "View,Spare";
    });
  });

  it("tells the view when its call is cancelled", async (t) => {
    const { field, press, view, inView } = await open(t, "tools/official");
    await field("word").fill("wait");
    await press("Run");
    await view.getByText("Input: wait").waitFor();
    await press("Cancel");
    await view.getByText("Cancelled").waitFor();
    assert.equal(
      await inView(() => received.some((m) => m.method?.endsWith("tool-result"))),
      false,
    );
  });

  it("reports a view that throws, is blocked, calls too early or never connects", async (t) => {
    const { notices } = await openBare(
      t,
      `<img src="${world.dev.url}/devtools/icon.svg">
      <style>@font-face { font-family: x; src: url(data:font/woff2;base64,AAAA) }</style>
      <p style="font-family: x">Text</p>
      <script>
        parent.postMessage({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "card" } }, "*");
        throw new Error("no such element");
      </script>`,
    );
    await notices.getByText("The view threw Error: no such element").waitFor();
    await notices.getByText(`define_app().resource_domains(["${world.dev.url}"])`).waitFor();
    await notices.getByText("Blocked data by font-src").waitFor();
    await notices.getByText("has not finished the ui/initialize handshake").waitFor();
    await notices.getByText("The view has not connected").waitFor();
  });
}
