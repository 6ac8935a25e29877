// A new user's whole path, with nothing shared but the target folder: a real npm install, the
// project's own copy of the runtime, and a release build.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { withClippy } from "../../support/cargo.mjs";
import { connectHttp, connectStdio } from "../../support/client.mjs";
import { startDev } from "../../support/dev.mjs";
import { showTool } from "../../support/host.mjs";
import { cli, exe } from "../../support/paths.mjs";
import { run, start, waitFor } from "../../support/process.mjs";
import { projectAt, scaffold, scratchFolder } from "../../support/project.mjs";

const project = projectAt(path.join(scratchFolder(), "my projects", "ünï 天気", "demo"));
let browser;

before(async () => {
  await run(cli, ["new", project.root]);
  project.seedLockFile();
  browser = await launchBrowser();
});
after(() => browser?.close());

async function assertClean(project) {
  await project.run("cargo", "fmt", "--check");
  const { code, stdout, stderr } = await withClippy(project.root, "test");
  assert.equal(code, 0, stderr + stdout);
  assert.match(stdout, /ok\. 2 passed/);
  await project.chapplin("gen", "--check", "--deny-warnings");
}

async function greeting(client) {
  const result = await client.callTool({ name: "greet", arguments: { name: "Ada" } });
  return result.structuredContent.message;
}

async function assertServesEverything(client) {
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map((tool) => tool.name),
    ["greet", "make_palette"],
  );
  assert.equal(await greeting(client), "Hello, Ada!");
  const { contents } = await client.readResource({ uri: "about://server" });
  assert.deepEqual(JSON.parse(contents[0].text), { name: "demo", version: "0.1.0" });
  const { messages } = await client.getPrompt({ name: "welcome", arguments: { name: "Ada" } });
  assert.equal(messages[0].content.text, "Write Ada a short, warm welcome in English.");
}

/** The view shows the result for hue 0, and gets another by calling the tool itself. */
async function assertPaletteWorks(frame) {
  // hsl(0 65% 54%), then hsl(120 65% 68%).
  await frame.getByText("#d63d3d").waitFor();
  await frame.getByRole("button", { name: "triadic" }).click();
  await frame.getByText("#78e278").waitFor();
}

test("untouched, the project passes its own checks", async () => {
  await assertClean(project);
  await project.tsc();
  const { stdout } = await project.run("git", "status", "--porcelain", "--untracked-files=all");
  assert.match(stdout, /\.chapplin\/register\.rs/);
  assert.doesNotMatch(stdout, /node_modules|\.chapplin\/apps/);
});

test("so do the projects for React and for no views", async () => {
  const react = await scaffold("with-react", { ui: "react" });
  await assertClean(react);
  await react.tsc();
  await assertClean(await scaffold("without-views", { ui: "none" }));
});

test("`dev` serves the official client, its routes and its page, and follows an edit", async (t) => {
  const dev = await startDev(project);
  t.after(() => dev.stop());
  const client = await connectHttp(t, dev.mcpUrl);
  await assertServesEverything(client);

  const files = await (await fetch(`${dev.url}/api/files`)).json();
  assert.deepEqual(files.tools[1], {
    name: "palette",
    mcpName: "make_palette",
    path: project.path("tools/palette.rs"),
    relativePath: "tools/palette.rs",
    hasApp: true,
  });
  const html = await (await fetch(`${dev.url}/iframe/tools/palette`)).text();
  assert.equal(html, project.read(".chapplin/apps/palette.html"));
  const executed = await fetch(`${dev.url}/api/tools/greet/execute`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ arguments: { name: "Grace" } }),
  });
  const { success, result } = await executed.json();
  assert.deepEqual([success, result.structuredContent], [true, { message: "Hello, Grace!" }]);

  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(dev.url);
  await page.getByRole("link", { name: "make_palette", exact: true }).click();
  await page.getByLabel("hue", { exact: true }).fill("0");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await assertPaletteWorks(page.frameLocator('iframe[title="View"]').frameLocator("iframe"));
  await page.close();

  project.edit("tools/greet.rs", "Hello", "Welcome");
  await waitFor("the edit", async () => (await greeting(client)) === "Welcome, Ada!");
  await dev.stop();
  project.edit("tools/greet.rs", "Welcome", "Hello");
});

test("`build` leaves one binary that needs neither Node nor the project", async (t) => {
  // The release profile, less the minutes that optimizing the dependencies would add.
  await run(cli, ["build"], { cwd: project.root, env: { CARGO_PROFILE_RELEASE_OPT_LEVEL: "0" } });
  assert.deepEqual(fs.readdirSync(project.path("dist")), [`demo${exe}`]);
  const elsewhere = { cwd: scratchFolder(), env: { PATH: "" } };
  const binary = path.join(elsewhere.cwd, `demo${exe}`);
  fs.renameSync(project.path(`dist/demo${exe}`), binary);
  fs.rmSync(project.root, { recursive: true });

  const server = start(binary, ["--port", "0"], elsewhere);
  t.after(() => server.stop());
  const [url] = await server.printed(/http:\/\/127\.0\.0\.1:\d+\/mcp/);
  for (const client of [await connectStdio(t, binary, elsewhere), await connectHttp(t, url)]) {
    await assertServesEverything(client);
    const view = await showTool(browser, client, "make_palette", { hue: 0 });
    await assertPaletteWorks(view.frame);
    assert.deepEqual(view.errors, []);
  }
});
