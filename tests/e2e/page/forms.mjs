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

  it("starts from an example, which stays away once it is removed", async (t) => {
    const { page, field } = await open(t, "tools/card");
    assert.equal(await field("name").inputValue(), "Ada");
    await field("name").fill("");
    await page.reload();
    assert.equal(await field("name").inputValue(), "");
  });
}
