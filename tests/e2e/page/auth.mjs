// A server that answers 401. The fixture's does so while `token` is among the signals.

import assert from "node:assert/strict";
import { it } from "node:test";
import { open, world } from "./harness.mjs";

function requireToken(t) {
  world.signals.write("token", "sesame");
  t.after(() => world.signals.remove("token"));
}

export function auth() {
  it("asks for a token, and opens what was asked for once it is right", async (t) => {
    requireToken(t);
    const { page, field, press, run, view, link } = await open(t, "tools/card");
    await page.getByText("The server asks for a token").waitFor();
    await page.getByText("WWW-Authenticate: Bearer").waitFor();
    await field("Token").fill("wrong");
    await press("Save");
    await page.getByText("The server refused this token").waitFor();
    await field("Token").fill("sesame");
    await press("Save");
    await run();
    await view.getByText("Hello, Ada").waitFor();

    await page.reload();
    await run();
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /sesame/);
    await page.getByRole("link", { name: "Authorization" }).click();
    await press("Forget");
    await page.getByText("The server asks for a token").waitFor();
    await link("card").click();
    await field("Token").waitFor();
  });

  it("sends any other header", async (t) => {
    requireToken(t);
    const { field, press, link } = await open(t);
    await field("Header").fill("X-API-Key");
    await field("Token").fill("sesame");
    await press("Save");
    await link("Open echo").waitFor();
  });
}
