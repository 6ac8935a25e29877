// Forms made from schemas. `echo` answers with its input as serde has read it.

import assert from "node:assert/strict";
import { it } from "node:test";
import { open } from "./harness.mjs";

const UNTOUCHED = {
  count: null,
  pace: "slow",
  loud: false,
  tags: [],
  window: null,
  shape: null,
  scores: {},
  tree: null,
  extra: null,
};

const FILLED = {
  name: "Ada",
  count: 7,
  pace: "fast",
  loud: true,
  tags: ["b"],
  window: { from: 1, to: 2 },
  shape: { kind: "square", side: 2.5 },
  scores: { constructor: 3 },
  tree: { label: "root", children: [{ label: "leaf", children: [] }] },
  extra: [1, { two: null }],
};

export function forms() {
  it("starts from the defaults, and asks for what is required", async (t) => {
    const { page, field, press, run, json } = await open(t, "tools/echo");
    await page.getByRole("form").getByText("Who is calling.").waitFor();
    await press("Run");
    assert.equal(await field("name").evaluate((input) => input.matches(":focus:invalid")), true);
    await page.getByText("No result yet").first().waitFor();

    await field("name").fill("Ada");
    await run();
    assert.deepEqual(await json("The model sees"), { name: "Ada", ...UNTOUCHED });
  });

  it("has a control for each kind of value, and remembers them all", async (t) => {
    const { page, field, group, press, run, json } = await open(t, "tools/echo");
    await field("name").fill("Ada");
    await field("count").fill("7");
    await field("pace").selectOption("fast");
    await field("loud").check();
    for (const [index, tag] of ["a", "b"].entries()) {
      await press("Add to tags");
      await field(`tags ${index + 1}`).fill(tag);
    }
    await press("Remove tags 1");
    await press("Add to window");
    await field("from").fill("1");
    await field("to").fill("2");
    await field("shape variant").selectOption("square");
    await field("side").fill("2.5");
    await press("Add to scores");
    await field("scores 1 key").fill("constructor");
    await field("scores 1 value").fill("3");
    await press("Add to tree");
    await field("label").fill("root");
    await press("Add to children");
    await field("label", group("children 1")).fill("leaf");
    await field("extra").fill('[1, {"two": null}]');
    await run();
    assert.deepEqual(await json("The model sees"), FILLED);

    await page.reload();
    await run();
    assert.deepEqual(await json("The model sees"), FILLED);

    await press("Reset");
    await page.reload();
    assert.equal(await field("name").inputValue(), "");
  });

  it("carries values between the form and JSON, which can also send what the form cannot", async (t) => {
    const { page, field, pick, run, json, region } = await open(t, "tools/echo");
    const raw = field("Arguments as JSON");
    await field("name").fill("Grace");
    await pick("JSON");
    assert.equal(JSON.parse(await raw.inputValue()).name, "Grace");

    await raw.fill("[]");
    await page.getByRole("alert").getByText("must be a JSON object").waitFor();
    await raw.fill('{"name": "Ada", "count": "many"}');
    await run("Failed");
    await region("The model sees").getByText("count").waitFor();

    await raw.fill(JSON.stringify(FILLED));
    await raw.fill("{ half typed");
    await pick("Form");
    await run();
    assert.deepEqual(await json("The model sees"), FILLED);
  });

  it("shows one variant of an enum input, with maps of integer and enum keys", async (t) => {
    const { page, field, press, run, json } = await open(t, "tools/apply");
    await field("op variant").selectOption("plan");
    assert.equal(await field("id").count(), 0);
    for (const row of [1, 2]) {
      await press("Add to by_number");
      await field(`by_number ${row} key`).fill("7");
      await field(`by_number ${row} value`).fill(`row ${row}`);
    }
    await page.getByRole("alert").getByText('Another row has the key "7"').waitFor();
    await press("Run");
    assert.equal(
      await field("by_number 2 key").evaluate((it) => it.matches(":focus:invalid")),
      true,
    );
    await field("by_number 2 key").fill("8");
    await field("Friday").fill("5");
    assert.deepEqual(await field("repeat variant").locator("option").allTextContents(), [
      "Never",
      "Daily",
      "Every",
    ]);
    await field("repeat variant").selectOption("Daily");
    await run();
    assert.deepEqual(await json("The model sees"), {
      op: "plan",
      by_number: { 7: "row 1", 8: "row 2" },
      by_day: { Friday: 5 },
      repeat: "Daily",
    });
  });

  it("sends a large integer exactly, and an optional value as null or not at all", async (t) => {
    const { page, field, pick, press, region } = await open(t, "tools/apply");
    const answers = async (text) => {
      await press("Run");
      await region("The model sees").getByText(text).waitFor();
    };
    await field("id").fill("18446744073709551615");
    await field("limit").fill("3");
    await answers('"id": 18446744073709551615, "limit": 3');
    await field("Send limit as").selectOption("left out");
    await answers('"limit": 10');
    await field("Send limit as").selectOption("null");
    await page.reload();
    await answers('"id": 18446744073709551615, "limit": null');
    await pick("JSON");
    await field("Arguments as JSON").fill('{"op": "count", "id": 9007199254740993}');
    await answers('"id": 9007199254740993');
  });

  it("keeps half-typed JSON when the form is made anew", async (t) => {
    const { page, field } = await open(t, "tools/echo");
    await field("extra").fill('{"half": [');
    await page.reload();
    assert.equal(await field("extra").inputValue(), '{"half": [');
  });

  it("keeps an answer that the server refuses, and says why", async (t) => {
    const { page, field, press, region } = await open(t, "tools/confirm");
    await press("Run");
    await field("guests").fill("3");
    await field("name").fill("A");
    await press("Accept");
    await page.getByRole("dialog").getByRole("alert").getByText("name").waitFor();
    assert.equal(await field("guests").inputValue(), "3");
    await field("name").fill("Ada");
    await press("Accept");
    await region("The model sees").getByText("3 guests for Ada").waitFor();
  });

  it("runs once for a double click", async (t) => {
    const { page, verdict } = await open(t, "tools/card");
    const calls = [];
    page.on("request", (it) => it.headers()["mcp-method"] === "tools/call" && calls.push(it));
    await page.getByRole("button", { name: "Run", exact: true }).dblclick({ delay: 30 });
    await verdict("Done");
    assert.equal(calls.length, 1);
  });

  it("starts from an example, which stays away once it is removed", async (t) => {
    const { page, field } = await open(t, "tools/card");
    assert.equal(await field("name").inputValue(), "Ada");
    await field("name").fill("");
    await page.reload();
    assert.equal(await field("name").inputValue(), "");
  });
}
