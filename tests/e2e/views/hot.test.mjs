// Edits and exceptions on the dev page, in each framework, and screenshots. One server serves them
// all, since a change of `ui` compiles nothing.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { PNG } from "pngjs";
import { launchBrowser, launchFirefox } from "../../support/browser.mjs";
import { startDev } from "../../support/dev.mjs";
import { waitFor } from "../../support/process.mjs";
import { eventually, viewProject } from "./support.mjs";

const project = await viewProject("views-hot");
project.edit("tools/palette.rs", "prefers_border(true)", "content_hash(true)");
project.remove("tools/palette.test.ts");
const dev = await startDev(project);
after(() => dev.stop());

const STATE = {
  preact: ['import { useState } from "preact/hooks";', "useState", ""],
  react: ['import { useState } from "react";', "useState", ""],
  hono: ['import { useState } from "hono/jsx/dom";', "useState", ""],
  solid: ['import { createSignal } from "solid-js";', "createSignal", "()"],
};

function write(ui) {
  const [imports, state, read] = STATE[ui];
  project.write("chapplin.toml", `edition = 2\nui = "${ui}"\n`);
  project.write("tools/palette.css", "h1 { margin-left: 1px } ol { height: 40px; overflow: auto }");
  project.write("ui/look.module.css", ".wide { width: 101px }");
  project.write("ui/label.ts", 'export const label = "Count";');
  project.write("ui/once.ts", "document.title += '+';\nexport const ten = [...Array(10).keys()];");
  project.write(
    "ui/Counter.tsx",
    `${imports}
import { label } from "./label";
import look from "./look.module.css";

export function Counter() {
  const [count, setCount] = ${state}(0);
  return (
    <button type="button" className={look.wide} onClick={() => setCount(count${read} + 1)}>
      {label} is {count${read}}
    </button>
  );
}
`,
  );
  project.write(
    "tools/palette.tsx",
    `import { defineApp } from "chapplin";
${imports}
import { Counter } from "../ui/Counter";
import { ten } from "../ui/once";
import "./palette.css";

export const app = defineApp({
  ui: () => {
    const [text, setText] = ${state}("");
    return (
      <main>
        <h1>Title ${ui} {import.meta.env.MODE}</h1>
        <input aria-label="Bound" value={text${read}} onInput={(event) => setText(event.currentTarget.value)} />
        <input aria-label="Free" />
        <p>Typed {text${read}}</p>
        <ol>{ten.map((n) => <li key={n}>{n}</li>)}</ol>
        <Counter />
        <button type="button" onClick={() => explode()}>Throw</button>
      </main>
    );
  },
});

function explode(): never {
  throw new RangeError("out of paint in ${ui}");
}
`,
  );
}

async function open(t, browser, ui) {
  write(ui);
  await dev.settled();
  const page = await browser.newPage({ viewport: { width: 1360, height: 1000 } });
  t.after(() => page.close());
  page.setDefaultTimeout(40_000);
  await page.goto(`${dev.url}/#/tools/make_palette`);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  const view = page.frameLocator('iframe[title="View"]').frameLocator("iframe");
  await view.getByText(`Title ${ui} development`).waitFor();
  const style = (selector, name) => () =>
    view.locator(selector).evaluate((element, name) => getComputedStyle(element)[name], name);
  return { page, view, style, notices: page.getByRole("log", { name: "From the view" }) };
}

async function editsKeepState(t, browser, ui) {
  const { view, style, notices } = await open(t, browser, ui);
  await view.getByText("Count is 0").click();
  await view.getByLabel("Bound").fill("kept");
  await view.locator("ol").evaluate((list) => list.scrollTo(0, 30));
  await view.getByLabel("Free").fill("also kept");
  const state = () =>
    view.locator("main").evaluate((main) => ({
      values: [...main.querySelectorAll("input")].map((input) => input.value),
      typed: main.querySelector("p").textContent,
      focus: document.activeElement.ariaLabel,
      scroll: main.querySelector("ol").scrollTop,
      // A module that has not changed does not run again.
      title: document.title,
    }));
  const expected = await state();
  assert.deepEqual(
    [expected.focus, expected.scroll, expected.title],
    ["Free", 30, "make_palette+"],
  );

  project.edit("tools/palette.css", "1px", "7px");
  await eventually(style("h1", "marginLeft"), "7px");
  project.edit("ui/Counter.tsx", "} is {", "} was {");
  await view.getByText("Count was 1").waitFor();
  project.edit("ui/look.module.css", "101px", "202px");
  await eventually(style("ol + button", "width"), "202px");
  project.edit("ui/label.ts", "Count", "Tally");
  await view.getByText("Tally was").waitFor();
  project.edit("tools/palette.tsx", "<h1>Title", "<h1><h1>Title");
  await waitFor(
    () => "the syntax error",
    async () => (await dev.status()).status === "error",
  );
  project.edit("tools/palette.tsx", "<h1><h1>Title", "<h1>Heading");
  await view.getByText("Heading").waitFor();
  assert.deepEqual(await state(), expected);
  // Solid makes a component's signals anew when what it reads, or its parent's markup, is replaced.
  if (ui !== "solid") await view.getByText("Tally was 1").waitFor();
  assert.equal(await notices.locator(".notice").count(), 0);

  // The frame has read `config` once and for all.
  project.edit("tools/palette.tsx", "defineApp({", "defineApp({ config: {},");
  await eventually(() => view.getByLabel("Free").inputValue(), "");
}

async function exceptionsHaveALine(t, browser, ui) {
  const { page, view, notices } = await open(t, browser, ui);
  await view.getByText("Throw").click();
  await notices.getByText(/tools\/palette\.tsx:25:\d+.*throw new RangeError/s).waitFor();
  await dev.printed(new RegExp(`out of paint in ${ui}\\s+--> tools/palette.tsx:25:`));

  project.edit("tools/palette.tsx", "<h1>Title", "\n\n<h1>Moved");
  await view.getByText("Moved").waitFor();
  await view.getByText("Throw").click();
  await notices.getByText("tools/palette.tsx:27:").waitFor();

  await page.getByLabel("Build", { exact: true }).selectOption("production");
  await view.getByText(`Moved ${ui} production`).waitFor();
  assert.doesNotMatch(project.html("palette"), /chapplinHot|sourceMappingURL|prefresh|\$Refresh/i);
}

describe("in Chromium", () => {
  let browser;
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser.close());

  for (const ui of ["preact", "react", "solid"]) {
    test(`edits keep state: ${ui}`, (t) => editsKeepState(t, browser, ui));
  }
  for (const ui of Object.keys(STATE)) {
    test(`an exception has its file and line: ${ui}`, (t) => exceptionsHaveALine(t, browser, ui));
  }

  describe("a syntax error keeps the state", () => {
    const breakIt = () => project.edit("tools/palette.tsx", "<h1>Title", "<h1><h1>Title");
    const mendIt = () => project.edit("tools/palette.tsx", "<h1><h1>Title", "<h1>Mended");

    async function counted(t) {
      const opened = await open(t, browser, "preact");
      await opened.view.getByText("Count is 0").click();
      project.edit("ui/Counter.tsx", "} is {", "} was {");
      await opened.view.getByText("Count was 1").waitFor();
      await dev.settled();
      return opened;
    }

    async function assertKept({ view, notices }) {
      await view.getByText("Mended").waitFor();
      assert.match(await view.locator("ol + button").textContent(), /was 1$/);
      assert.equal(await notices.locator(".notice").count(), 0);
    }

    test("when the edit before it has been bundled, but not yet shown", async (t) => {
      const opened = await counted(t);
      let held;
      await opened.page.route("**/devtools/api/build", (route) => (held = route), { times: 1 });
      project.edit("ui/label.ts", "Count", "Tally");
      await waitFor("the page to ask for the edit", () => held);
      await dev.settled();
      breakIt();
      await dev.settled();
      let answers = 0;
      const both = (it) => it.url() === held.request().url() && ++answers === 2;
      await Promise.all([opened.page.waitForResponse(both), held.continue()]);
      mendIt();
      await assertKept(opened);
    });

    test("when the server restarts before it is mended", async (t) => {
      const opened = await counted(t);
      breakIt();
      await dev.settled();
      project.edit("tools/palette.rs", "< 14_000", "< 14_000 + 1");
      await opened.page.getByText("From an earlier build").waitFor();
      mendIt();
      await assertKept(opened);
    });
  });

  test("the production bundle stands in while only the development build fails", async (t) => {
    const { view, notices } = await open(t, browser, "preact");
    const broken = 'if (import.meta.env.DEV) import("./absent");\nexport const label = "Sum";';
    project.write("ui/label.ts", broken);
    await view.getByText("Title preact production").waitFor();
    await view.getByText("Sum is 0").waitFor();
    await notices.getByText("the development build failed").waitFor();
    await notices.getByText("./absent").waitFor();
    project.edit("ui/label.ts", "Sum", "Total");
    await view.getByText("Total is 0").waitFor();
    project.write("ui/label.ts", 'export const label = "Score";');
    await view.getByText("Title preact development").waitFor();
    await view.getByText("Score is 0").waitFor();
    assert.equal(await notices.locator(".notice").count(), 0);
  });

  test("Hono takes a stylesheet in place, and reloads for a component", async (t) => {
    const { view, style } = await open(t, browser, "hono");
    await view.getByText("Count is 0").click();
    project.edit("tools/palette.css", "1px", "7px");
    await eventually(style("h1", "marginLeft"), "7px");
    await view.getByText("Count is 1").waitFor();
    project.edit("ui/Counter.tsx", "} is {", "} was {");
    await view.getByText("Count was 0").waitFor();
  });

  test("React's own error is in words, at the component, and the next edit recovers", async (t) => {
    const { view, notices } = await open(t, browser, "react");
    project.edit("ui/Counter.tsx", "{label} is", "{{ label }} is");
    await notices.getByText("Objects are not valid as a React child").first().waitFor();
    await notices.getByText("ui/Counter.tsx:").first().waitFor();
    project.edit("ui/Counter.tsx", "{{ label }} is", "{label} stays");
    await view.getByText("Count stays 0").waitFor();
    await notices.waitFor({ state: "hidden" });
  });

  test("a type error is reported, and the view is served all the same", async (t) => {
    const { page, view } = await open(t, browser, "preact");
    const problems = page.getByRole("region", { name: "Build problems" });
    project.write("ui/label.ts", 'export const label: number = "Wrong";');
    await view.getByText("Wrong is 0").waitFor();
    await problems.getByText("ui/label.ts:1:14").waitFor();
    await dev.printed(/type error: Type 'string' is not assignable to type 'number'/);
    assert.equal((await dev.status()).status, "running");
    project.edit("ui/label.ts", "number", "string");
    await problems.waitFor({ state: "hidden" });
  });
});

describe("in Firefox", () => {
  let browser;
  before(async () => {
    browser = await launchFirefox();
  });
  after(() => browser.close());

  test("edits keep state", (t) => editsKeepState(t, browser, "preact"));
  test("an exception has its file and line", (t) => exceptionsHaveALine(t, browser, "react"));
});

describe("`call --screenshot`", () => {
  const call = (...args) => project.chapplin("call", "--url", dev.mcpUrl, ...args);
  const pixel = ({ data, width }, x, y) => [...data.subarray((y * width + x) * 4).subarray(0, 3)];

  test("shows the real result and what a query fetches, at a width and in a theme", async () => {
    write("preact");
    project.write(
      "tools/palette.tsx",
      `import { defineApp, getApp } from "chapplin";
       import { useToolQuery } from "chapplin/preact";
       getApp().callServerTool({ name: "writes" }).catch(() => {});
       const Band = ({ palette }) => <div style={{ height: "50px", width: "50%", background: palette?.swatches[0].hex }} />;
       export const app = defineApp({
         ui: ({ output }) => <><Band palette={output?.structuredContent} /><Band palette={useToolQuery("make_palette", { hue: 40 }).data} /></>,
       });`,
    );
    const flags = ["--screenshot", "my shots/a.png", "--width", "300", "--theme", "dark", "--json"];
    const { stdout, stderr } = await call("make_palette", "hue=210", ...flags);
    assert.match(stderr, /no tool `writes`.*Saved my shots\/a\.png \(300 × 100\)/s);
    const image = PNG.sync.read(fs.readFileSync(project.path("my shots/a.png")));
    const first = JSON.parse(stdout).structuredContent.swatches[0].hex;
    assert.deepEqual([image.width, image.height], [300, 100]);
    assert.deepEqual(pixel(image, 10, 10), [...Buffer.from(first.slice(1), "hex")]);
    assert.deepEqual(pixel(image, 10, 60), [0x6d, 0x17, 0x17]);
    assert.ok(pixel(image, 290, 10).every((channel) => channel < 64));
  });

  test("fails for a view that throws, and for a tool that has none", async () => {
    project.write(
      "tools/palette.tsx",
      'export const app = { ui() { throw new Error("no paint"); } };',
    );
    await assert.rejects(
      call("make_palette", "hue=1", "--screenshot", "b.png"),
      /the view threw Error: no paint/,
    );
    await assert.rejects(call("greet", "name=Ada", "--screenshot", "c.png"), /`greet` has no view/);
    assert.deepEqual(
      ["b.png", "c.png"].map((it) => fs.existsSync(project.path(it))),
      [true, false],
    );
  });
});
