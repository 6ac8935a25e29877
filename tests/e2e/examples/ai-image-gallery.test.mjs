// The gallery of examples/ai-image, in the official host.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { showTool } from "../../support/host.mjs";
import { waitFor } from "../../support/process.mjs";
import { call, connect, generate, listed, readBytes, uriIn } from "./ai-image-support.mjs";

const browser = await launchBrowser();
after(() => browser.close());

/** Waits until the large image is the one at `uri`, and the browser has decoded it. */
async function waitForImage(frame, client, uri) {
  const source = `data:image/png;base64,${(await readBytes(client, uri)).toString("base64")}`;
  await frame.waitForFunction((source) => {
    const image = document.querySelector("figure img");
    return image?.src === source && image.naturalWidth > 0;
  }, source);
}

test("the new image is shown beside earlier ones, and can be varied and saved", async (t) => {
  const client = await connect(t);
  const earlier = uriIn(await generate(client, { prompt: "earlier", seed: 1 }));
  const input = { prompt: "<b>a fox</b>", width: 96, height: 64, seed: 2 };
  const { frame, errors, sent } = await showTool(browser, client, "generate_image", input);
  await waitForImage(frame, client, (await listed(client))[0]);
  await frame.getByRole("heading", { name: "<b>a fox</b>" }).waitFor();
  await frame.getByText("not by AI").waitFor();

  await frame.getByRole("button", { name: "earlier" }).click();
  await waitForImage(frame, client, earlier);
  await frame.getByRole("button", { name: "Download" }).click();
  const saved = await waitFor("the download", async () => (await sent("ui/download-file"))[0]);
  const { blob } = saved.params.contents[0].resource;
  assert.deepEqual(Buffer.from(blob, "base64"), await readBytes(client, earlier));

  await frame.getByRole("button", { name: "Make another" }).click();
  await frame.getByRole("listitem").nth(2).waitFor();
  const [varied] = (await call(client, "search_images", {})).structuredContent.images;
  await waitForImage(frame, client, varied.uri);
  assert.deepEqual([varied.prompt, varied.width], ["earlier", 96]);
  assert.notEqual(varied.settings.seed, 1);
  assert.deepEqual(errors, []);
});

test("a search shows what it found, or that it found nothing", async (t) => {
  const client = await connect(t);
  for (const prompt of ["one", "two", "three"]) await generate(client, { prompt });
  const { frame, errors } = await showTool(browser, client, "search_images", { limit: 2 });
  await waitForImage(frame, client, (await listed(client))[0]);
  await frame.getByText("The newest 2 of 3").waitFor();
  assert.equal(await frame.getByRole("listitem").count(), 2);
  assert.deepEqual(errors, []);

  const empty = await showTool(browser, client, "search_images", { query: "four" });
  await empty.frame.getByText("No image matches.").waitFor();
});

test("a failed call and a failed read are both told", async (t) => {
  const client = await connect(t);
  const failed = await showTool(browser, client, "generate_image", { prompt: "x", model: "y" });
  await failed.frame.getByRole("alert").getByText("there is no model `y`").waitFor();

  await generate(client);
  const handlers = { "resources/read": () => Promise.reject(new Error("not allowed")) };
  const unread = await showTool(browser, client, "search_images", {}, { handlers });
  await unread.frame.getByText("Cannot be read").waitFor();
});
