// Long calls on the page and in a view.

import assert from "node:assert/strict";
import { it } from "node:test";
import { open, world } from "./harness.mjs";

export function tasks() {
  it("shows a task's progress in its view, and finds the task again after a reload", async (t) => {
    const { page, field, press, view, verdict, link } = await open(t, "tools/export");
    const calls = [];
    page.on("request", (it) => it.headers()["mcp-method"] === "tools/call" && calls.push(it));
    for (const until of ["never", "exported"]) {
      await field("until").fill(until);
      await press("Run");
      await verdict("Task");
    }
    await view.getByText("Collating").waitFor();

    await page.reload();
    await view.getByText("Collating").waitFor();
    world.signals.write("exported", "");
    await view.getByText("4 pages").waitFor();
    await verdict("Done");
    assert.equal(calls.length, 2);

    await link("Tasks 2").click();
    const first = page.getByRole("listitem").filter({ hasText: "never" });
    await first.getByText("Collating").waitFor();
    await first.getByRole("button", { name: "Cancel" }).click();
    await first.getByText("Cancelled").waitFor();
    await page.reload();
    await first.getByText("Cancelled").waitFor();
    await page.getByRole("listitem").getByText("Done").waitFor();
    await press("Clear finished");
    await page.getByText("No tasks yet").waitFor();
  });

  it("has the view wait by itself where the host has no tasks", async (t) => {
    const { page, field, run, view, link, region } = await open(t, "tasks");
    await field("Tasks extension").selectOption("undeclared");
    await link("export").click();
    await field("until").fill("waited");
    await run();
    await region("The model sees").getByText("wait_for_task").first().waitFor();
    await view.getByText("Collating").waitFor();
    world.signals.write("waited", "");
    await view.getByText("4 pages").waitFor();
    await page.getByRole("link", { name: "Tasks", exact: true }).waitFor();
  });

  it("relays the progress of a view's own call", async (t) => {
    const { field, run, view } = await open(t, "tools/export");
    world.signals.write("at once", "");
    await field("until").fill("at once");
    await run();
    await view.getByRole("button", { name: "Call" }).click();
    await view.getByRole("button", { name: "Warming up" }).waitFor();
    world.signals.write("own call", "");
    await view.getByRole("button", { name: "Finished" }).waitFor();
  });
}
