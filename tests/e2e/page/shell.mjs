// The list of definitions, the URL, the keyboard, the themes and the instructions for hosts.

import assert from "node:assert/strict";
import { it } from "node:test";
import { open, world } from "./harness.mjs";

export function shell() {
  it("lists every definition but the views' resources, and names what is open in the URL", async (t) => {
    const { page, link } = await open(t);
    await link("Open echo").waitFor();
    const listed = page.getByRole("navigation", { name: "Definitions" }).locator("a > span");
    assert.deepEqual((await listed.allTextContents()).sort(), [
      ...["apply", "bare", "cancel_task", "card", "confirm", "consult", "crash", "echo", "export"],
      ...["grow", "logo", "markup", "note 天", "official", "review", "secret", "slow"],
      "wait_for_task",
    ]);

    await link("note 天").click();
    assert.equal(new URL(page.url()).hash, "#/resources/note%20%E5%A4%A9");
    await page.reload();
    await page.getByRole("heading", { name: "note 天" }).waitFor();
    await page.getByText("resources/note.rs").waitFor();
    await page.goto(`${world.dev.url}/#/tools/100%`);
    await page.getByText("The server has no 100%").waitFor();
  });

  it("finds, fills and runs a tool by keyboard alone", async (t) => {
    const { page, link, field, json, verdict } = await open(t);
    await link("Open echo").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("ech");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await field("name").waitFor();
    for (
      let stops = 0;
      !(await field("name").evaluate((input) => input.matches(":focus")));
      stops++
    ) {
      assert.ok(stops < 5, "the first field is a few tab stops from the list");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.type("a/b");
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("c");
    await page.keyboard.press("Control+Enter");
    await verdict("Done");
    assert.equal((await json("The model sees")).name, "a/b\nc");

    await page.getByRole("tab", { name: "Result" }).press("ArrowLeft");
    await page.getByRole("tabpanel", { name: "Definition" }).getByText('"inputSchema"').waitFor();
  });

  it("shows the server's text as text", async (t) => {
    const ui = await open(t, "tools/markup");
    await ui.run("Failed");
    const markup = "<b>bold</b><img src=x>";
    await ui.page.getByRole("heading", { name: markup }).waitFor();
    await ui.region("The model sees").getByText(markup).waitFor();
    await ui.tab("Logs");
    await ui.page.getByRole("list", { name: "Logs" }).getByText(markup).waitFor();
    assert.equal(await ui.page.locator("b, img[src=x]").count(), 0);
    // The browser itself keeps it so.
    const write = () => {
      document.body.innerHTML = "<b></b>";
    };
    await assert.rejects(ui.page.evaluate(write), /TrustedHTML/);
  });

  it("follows the system's theme until one is picked, and keeps that", async (t) => {
    const { page, link } = await open(t, "", { colorScheme: "dark" });
    const isDark = async () => {
      await link("Open echo").waitFor();
      const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      return Number(colour.match(/\d+/)[0]) < 128;
    };
    assert.equal(await isDark(), true);
    await page.getByRole("radio", { name: "Light" }).check();
    await page.reload();
    assert.equal(await isDark(), false);
  });

  it("fits a phone", async (t) => {
    const ui = await open(t, "", { viewport: { width: 360, height: 700 } });
    await ui.press("Menu");
    await ui.link("card").click();
    await ui.run();
    await ui.view.getByText("Hello, Ada").waitFor();
    assert.equal(await ui.link("card").isVisible(), false);
    assert.equal(await ui.page.evaluate(() => document.documentElement.scrollWidth), 360);
  });

  it("says how to connect each host to this server", async (t) => {
    const { page } = await open(t, "connect");
    const url = world.dev.mcpUrl;
    const code = async (name) => {
      await page.getByRole("tab", { name, exact: true }).click();
      return page.getByRole("tabpanel").locator("pre").allTextContents();
    };
    const [command, remote, , stdio] = await code("VS Code");
    assert.equal(command, `chapplin install vscode --url ${url}`);
    assert.deepEqual(JSON.parse(remote), { servers: { "page-fixture": { type: "http", url } } });
    assert.deepEqual(JSON.parse(stdio).servers["page-fixture"].args, ["--stdio"]);
    assert.equal((await code("Codex"))[1], `[mcp_servers.page-fixture]\nurl = "${url}"`);
    for (const cloud of ["Claude Desktop", "ChatGPT"])
      assert.equal((await code(cloud))[0], "chapplin dev --tunnel");

    await page.evaluate(async () => {
      const { credential } = await import("/devtools/server/credential.js");
      credential.value = { header: "X-Api-Key", value: "sesame" };
    });
    await page.reload();
    const [withKey, entry] = await code("Cursor");
    assert.match(withKey, /--header 'X-Api-Key: \$\{MCP_KEY\}'$/);
    assert.match(entry, /"X-Api-Key": "\$\{env:MCP_KEY\}"/);
  });
}
