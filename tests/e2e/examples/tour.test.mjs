// examples/tour, through the official client and the official host.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { connectStdio } from "../../support/client.mjs";
import { showTool } from "../../support/host.mjs";
import { buildExample } from "../../support/project.mjs";

const binary = await buildExample("tour");

test("the tools, the resource and the prompt", async (t) => {
  const client = await connectStdio(t, binary);
  const { tools } = await client.listTools();
  const weather = tools.find((tool) => tool.name === "get_weather").inputSchema;
  assert.deepEqual([weather.required, weather.properties.unit.default], [["city"], "celsius"]);

  const nested = await client.callTool({ name: "nested_deep" });
  assert.equal(nested.content[0].text, "tour::register::tools::nested::deep");
  const { contents } = await client.readResource({ uri: "config://app/settings" });
  assert.equal(JSON.parse(contents[0].text).language, "en");

  const review = async (args) =>
    (await client.getPrompt({ name: "code-review", arguments: args })).messages[0].content.text;
  assert.match(await review({ code: "x = 1" }), /^Review this code\..*x = 1$/s);
  assert.match(await review({ code: "x = 1", language: "Lua" }), /^Review this Lua code\./);
});

test("the chart's view draws each kind from `_meta`", async (t) => {
  const client = await connectStdio(t, binary);
  const { contents } = await client.readResource({ uri: "ui://show_chart/app.html" });
  assert.deepEqual(contents[0]._meta.ui, {
    csp: { connectDomains: ["https://api.example.com"] },
    prefersBorder: true,
  });

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const data = [1, 3].map((value) => ({ label: `<b>${value}`, value }));
  const shapes = [
    ["bar", "rect", "height", ["56", "168"]],
    ["line", "circle", "cy", ["134", "22"]],
    ["pie", "circle", "stroke-dasharray", ["25 100", "75 100"]],
  ];
  for (const [kind, shape, attribute, expected] of shapes) {
    const { frame, errors } = await showTool(browser, client, "show_chart", { kind, data });
    await frame.getByText("Total 4, highest <b>3").waitFor();
    const drawn = await frame.locator(shape).all();
    assert.deepEqual(await Promise.all(drawn.map((it) => it.getAttribute(attribute))), expected);
    assert.deepEqual(errors, []);
  }

  const months = Array.from({ length: 12 }, (_, month) => ({
    label: new Date(2026, month).toLocaleString("en", { month: "long" }),
    value: 1200.5 + month,
  }));
  for (const [kind, width] of [
    ["bar", 320],
    ["line", 320],
    ["bar", 720],
  ]) {
    const options = { width, hostContext: { locale: "de-DE" } };
    const { frame } = await showTool(
      browser,
      client,
      "show_chart",
      { kind, data: months },
      options,
    );
    await frame.getByText("Total 14.472").waitFor();
    const boxes = await frame
      .locator("li span")
      .evaluateAll((labels) => labels.map((it) => it.getBoundingClientRect().toJSON()));
    assert.equal(boxes.length, 12);
    for (const [index, { top, right, height }] of boxes.entries()) {
      assert.ok(height >= 13 && right <= width && top >= (boxes[index - 1]?.bottom ?? 0));
    }
  }

  const loss = { kind: "pie", data: [{ label: "loss", value: -1 }] };
  const refused = await showTool(browser, client, "show_chart", loss);
  await refused.frame.getByText("`loss` is negative").waitFor();
});
