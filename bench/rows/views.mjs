// @ts-check
// Views: an edit as seen on each framework's own dev page, and bundling.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { launchBrowser } from "../../tests/support/browser.mjs";
import { original } from "../contenders/original.mjs";
import { cli, ours } from "../contenders/ours.mjs";
import { range, remove } from "../support/files.mjs";
import { answers } from "../support/mcp.mjs";
import { run, withServer } from "../support/process.mjs";
import { inTurn } from "../support/results.mjs";

/** @typedef {import("playwright-core").Page} Page */

/** @type {import("../support/results.mjs").Row} */
export async function viewEdit() {
  const [us, peer] = [await ours(3, "preact"), await original(3, "preact")];
  await run(us.debugBuild);
  return async () => {
    const chapplin = await edits(us, async (page, url) => {
      await page.goto(`${url}/#/tools/add_0`);
      for (const field of ["a", "b", "unit"])
        await page.getByLabel(field, { exact: true }).fill("1");
      await page.getByRole("button", { name: "Run", exact: true }).click();
      return page.frameLocator('iframe[title="View"]').frameLocator("iframe");
    });
    const theirs = await edits(peer, async (page, url) => {
      await page.goto(url);
      await page.getByText("add_0").first().click();
      return page.frameLocator("#frame");
    });
    return [
      {
        work: "View edit to visible change, Preact",
        unit: "ms",
        samples: { chapplin, original: theirs },
        targets: [{ peer: "original", atMost: 0.35 }],
      },
    ];
  };
}

/**
 * @param {import("../contenders/project.mjs").ViewProject} project
 * @param {(page: Page, url: string) => Promise<import("playwright-core").FrameLocator>} open
 */
const edits = (project, open) =>
  withServer(project.dev, async (server) => {
    await answers(server);
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage({ viewport: { width: 1360, height: 1200 } });
      const view = await open(page, `http://127.0.0.1:${server.port}`);
      await view.getByText("view 0").waitFor();
      const times = [];
      for (const edit of range(8)) {
        await delay(700);
        const text = `edit ${edit}`;
        const shown = page.waitForEvent("console", (line) => line.text().startsWith(text));
        const began = Date.now();
        project.editView(text);
        times.push(Number((await shown).text().slice(text.length)) - began);
        await view.getByText(text).waitFor();
      }
      return times.slice(1);
    } finally {
      await browser.close();
    }
  });

/** @type {import("../support/results.mjs").Row} */
export async function bundle() {
  const views = 20;
  const [us, peer] = [await ours(views, "react"), await original(views, "react")];

  /**
   * @param {import("../support/process.mjs").Command} command
   * @param {string} output The folder that must come to hold every view.
   */
  const bundling = (command, output) => async () => {
    const folder = path.join(command.cwd, output);
    remove(folder);
    const { ms } = await run(command);
    const files = fs.readdirSync(folder).filter((file) => /\.(html|js)$/.test(file));
    const text = files.map((file) => fs.readFileSync(path.join(folder, file), "utf8")).join("");
    for (const index of range(views)) assert.ok(new RegExp(`view ${index}\\b`).test(text));
    assert.ok(text.length > views * 150_000, "the views do not each hold React");
    return ms;
  };
  return async () => [
    {
      work: `Bundling ${views} React views`,
      unit: "ms",
      samples: {
        ...(await inTurn(3, {
          chapplin: bundling({ argv: [cli, "gen"], cwd: us.root }, ".chapplin/apps"),
        })),
        ...(await inTurn(1, { original: bundling(peer.build, "dist") })),
      },
      targets: [{ peer: "original", atMost: 1 / 30 }],
    },
  ];
}
