// What a call shows while it runs and when it ends, for tools, resources and prompts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { it } from "node:test";
import { waitFor } from "../../support/process.mjs";
import { open, world } from "./harness.mjs";

export function results() {
  it("keeps what the model sees apart from what only the view sees", async (t) => {
    const { page, run, json, region, link, view } = await open(t, "tools/card");
    await run();
    assert.equal((await json("The model sees")).greeting, "Hello, Ada");
    await region("The model sees").getByText("Card shown").waitFor();
    assert.deepEqual(await json("Only the view sees"), { colour: "teal" });
    assert.match(
      await page.getByRole("status", { name: "Call" }).textContent(),
      /^Done[\d.]+ m?s$/,
    );

    const shown = await view.getByText(/^Run \d+/).textContent();
    await link("echo").click();
    await page.goBack();
    await view.getByText(shown).waitFor();
  });

  it("shows progress and logs while a call runs", async (t) => {
    const { page, field, press, tab, verdict } = await open(t, "tools/slow");
    await field("until").fill("finished");
    await press("Run");
    await page.getByText("Warming up").waitFor();
    assert.equal(await field("Progress").evaluate((bar) => bar.position), 0.25);
    await tab("Logs");
    await page.getByRole("list", { name: "Logs" }).getByText("waiting for finished").waitFor();
    await verdict("Running");
    world.signals.write("finished", "");
    await verdict("Done");
  });

  it("cancels a call, in the server too", async (t) => {
    const { page, field, press, verdict } = await open(t, "tools/slow");
    await field("until").fill("never");
    await press("Run");
    await page.getByText("Warming up").waitFor();
    await press("Cancel");
    await verdict("Cancelled");
    await waitFor("the handler to end", () => fs.existsSync(world.signals.path("never.ended")));
  });

  it("answers, declines and dismisses an elicitation", async (t) => {
    const { page, field, press, region } = await open(t, "tools/confirm");
    const dialog = page.getByRole("dialog", { name: "The server asks" });
    const said = (text) => region("The model sees").getByText(text).waitFor();
    await press("Run");
    await dialog.getByText("Book a table?").waitFor();
    await field("guests").fill("4");
    await field("outside").check();
    await press("Accept");
    await said("4 guests, outside: true");

    await press("Run");
    await press("Decline");
    await said("declined");

    await press("Run");
    await dialog.press("Escape");
    await said("dismissed");
  });

  it("lets the user stand in for the model, and give roots", async (t) => {
    const { page, field, press, region } = await open(t, "tools/consult");
    await press("Run");
    await page.getByRole("dialog").getByText("Name a colour").waitFor();
    await field("reply").fill("Teal");
    await press("Accept");
    await press("Add to roots");
    await field("roots 1").fill("file:///notes");
    await press("Accept");
    await region("The model sees").getByText("Teal in file:///notes").waitFor();
  });

  it("reads a template of resources, and shows its errors", async (t) => {
    const { field, run, region } = await open(t, "resources/note 天");
    await field("title").fill("a/b 天");
    await field("lang").fill("ja");
    await run();
    await region("Result").getByText("Note a/b 天 in ja", { exact: true }).waitFor();

    await field("title").fill("missing");
    await run("Failed");
    await region("Result").getByRole("tabpanel").getByText("no such note").waitFor();
  });

  it("shows an image", async (t) => {
    const { page, run } = await open(t, "resources/logo");
    await run();
    const image = page.getByRole("img", { name: "art://logo" });
    assert.equal(await image.evaluate((img) => img.decode().then(() => img.naturalWidth)), 24);
  });

  it("gets a prompt, with the server's completions", async (t) => {
    const { page, field, run, region } = await open(t, "prompts/review");
    await page.getByRole("form").getByText("The code to review.").waitFor();
    await field("code").fill("fn main() {}");
    await field("language").fill("ru");
    await page.getByRole("button", { name: "rust" }).click();
    await run();
    await region("User").getByText("Review this rust: fn main() {}").waitFor();
    await region("Assistant").getByText("Gladly.").waitFor();
  });
}
