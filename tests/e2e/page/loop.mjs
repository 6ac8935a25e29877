// The page's side of the dev loop.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { it } from "node:test";
import { finishFirstBuild, launchDev, open, world } from "./harness.mjs";

export function firstBuild() {
  it("shows the build's progress and the definitions, then opens what the URL names", async (t) => {
    const { page, link, field } = await open(t, "tools/echo", { built: false });
    await page.getByText("Building page-fixture").waitFor();
    await page
      .getByRole("main")
      .getByText(/^\d+ \/ \d+$/)
      .waitFor();
    await link("review").waitFor();
    await finishFirstBuild();
    await field("name").waitFor();
    await page.getByRole("status", { name: "Server" }).getByText("Running").waitFor();
  });
}

async function openCard(t) {
  const ui = await open(t, "tools/card");
  await ui.field("name").fill("Grace");
  await ui.run();
  await ui.view.getByText("Hello, Grace").waitFor();
  // The server counts its calls, so the same number means that it was not called again.
  return { ...ui, runs: await ui.view.getByText(/^Run \d+/).textContent() };
}

export function edits() {
  it("lists a tool that the running server adds, and leaves the open view alone", async (t) => {
    const { link, inView } = await openCard(t);
    await inView(() => Object.assign(globalThis, { untouched: true }).untouched);
    await fetch(`${world.dev.url}/api/tools/grow/execute`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ arguments: {} }),
    });
    await link("sprout").waitFor();
    assert.equal(await inView(() => globalThis.untouched), true);
  });

  it("reloads an edited view with the same input and result, and outlasts a broken one", async (t) => {
    const { view, runs, region } = await openCard(t);
    const { generation } = await world.dev.status();
    world.project.edit("tools/card.tsx", "For {", "For {{");
    await region("Build problems").getByText("tools/card.tsx").waitFor();
    await view.getByText("For Grace").waitFor();

    world.project.edit("tools/card.tsx", "For {{", "Made for {");
    await view.getByText("Made for Grace").waitFor();
    await view.getByText(runs).waitFor();
    await region("Build problems").waitFor({ state: "hidden" });
    assert.equal((await world.dev.status()).generation, generation);
  });

  it("shows a compile error while the last good build answers, and clears it", async (t) => {
    const { field, run, region } = await openCard(t);
    world.project.edit("tools/card.rs", "    name: Option<String>,", "    name: Option<Strng>,");
    await region("Build problems").getByText("cannot find type `Strng`").first().waitFor();
    await region("Build problems").getByText("The last good build still answers").waitFor();
    await run();

    world.project.edit("tools/card.rs", "Option<Strng>,", "Option<String>,\n    _age: Option<u8>,");
    await field("_age").waitFor();
    await region("Build problems").waitFor({ state: "hidden" });
    assert.equal(await field("name").inputValue(), "Grace");
  });

  it("blocks an undeclared origin until the line of Rust that it shows is pasted in", async (t) => {
    let requests = 0;
    const api = http.createServer((_, response) => {
      requests++;
      response.writeHead(200, { "Access-Control-Allow-Origin": "*" }).end("allowed");
    });
    await once(api.listen(0, "127.0.0.1"), "listening");
    t.after(() => api.close().closeAllConnections());
    const origin = `http://127.0.0.1:${api.address().port}`;
    const { page, view, runs, notices, inView, verdict } = await openCard(t);
    // These are made under the old policy, and so must not be used.
    await page.frameLocator("iframe[inert]").locator("iframe").waitFor({ state: "attached" });
    const get = () => inView((url) => fetch(url).then((response) => response.text()), origin);

    await assert.rejects(get(), /Failed to fetch/);
    await notices.getByText("tools/card.rs").waitFor();
    assert.equal(requests, 0);

    world.project.edit("tools/card.rs", "define_app()", await notices.locator("pre").textContent());
    await notices.waitFor({ state: "hidden" });
    await view.getByText(runs).waitFor();
    await verdict("From an earlier build");
    assert.equal(await get(), "allowed");
  });

  it("marks the result of a call that spanned a rebuild, and keeps a build error in sight", async (t) => {
    const { page, field, press, verdict, region } = await open(t, "tools/slow", {
      viewport: { width: 390, height: 400 },
    });
    await field("until").fill("rebuilt");
    await press("Run");
    await page.getByText("Warming up").waitFor();
    world.project.edit("tools/slow.rs", 'Warming up"', 'Warming" up');
    const error = region("Build problems").getByText("The build failed");
    await error.waitFor();
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    const { y } = await error.boundingBox();
    assert.ok(y > 0 && y < 400 && (await page.evaluate(() => scrollY)) > 100, `at ${y}`);

    world.project.edit("tools/slow.rs", 'Warming" up', 'Warming"');
    await world.dev.settled();
    world.signals.write("rebuilt", "");
    await verdict("From an earlier build");
  });

  it("shows the output of a server that has crashed", async (t) => {
    const { run, region } = await open(t, "tools/crash");
    await run("Failed");
    await region("Build problems").getByText("last words").first().waitFor();
  });

  it("says so when dev has stopped, and carries on when it is back", async (t) => {
    const { page, region, view, runs, verdict } = await openCard(t);
    await world.dev.stop();
    await page.getByText("chapplin dev has stopped").waitFor();

    world.project.edit("tools/card.tsx", "Mode {", "Shown {");
    await launchDev("--port", new URL(world.dev.url).port);
    await view.getByText("Shown inline").waitFor();
    await verdict("From an earlier build");
    await view.getByText(runs).waitFor();
    await region("Build problems").waitFor({ state: "hidden" });
  });
}
