// The view that `chapplin new` writes, in each framework, with and without Tailwind.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  eventually,
  FRAMEWORKS,
  PALETTE,
  startBrowser,
  structured,
  viewOf,
  viewProject,
} from "./support.mjs";

const open = await startBrowser();

for (const ui of FRAMEWORKS) {
  for (const flags of [[], ["--tailwind"]]) {
    test(`the palette works, and passes tsc: ${[ui, ...flags].join(" ")}`, async (t) => {
      const project = await viewProject("palette", { ui, flags });
      await project.chapplin("add", "tool", "nested/extra", "--ui");
      await project.chapplin("gen", "--deny-warnings");
      await project.tsc();

      const callTool = (call) =>
        call.arguments.harmony === "triadic"
          ? structured({ ...call.arguments, swatches: [{ hex: "#123456", dark: true }] })
          : { content: [{ type: "text", text: "Out of paint" }], isError: true };
      const view = await open(t, project.html("palette"), { input: { hue: 210 }, callTool });
      const { frame } = view;
      const colours = () => frame.getByRole("listitem").allTextContents();
      const alerts = () => frame.getByRole("alert").allTextContents();
      await frame.locator('[aria-busy="true"]').waitFor();
      await frame.getByText("Around hue 210°").waitFor();

      await view.bridge("sendToolCancelled", {});
      await eventually(alerts, ["The call was cancelled."]);
      await view.bridge("sendToolResult", { content: [] });
      await eventually(alerts, ["The host sent no colours."]);
      await view.bridge("sendToolResult", structured(PALETTE));
      await eventually(colours, ["#176d5f", "#c4c3ef"]);

      await frame.getByRole("button", { name: "complementary" }).click();
      await eventually(alerts, ["Out of paint"]);
      await frame.getByRole("button", { name: "triadic" }).click();
      await frame.getByRole("button", { name: "triadic", pressed: true }).waitFor();
      assert.deepEqual([await colours(), await alerts()], [["#123456"], []]);

      // The browser's own preference stays light.
      const brightness = () =>
        frame.locator("h1").evaluate((title) => {
          const context = new OffscreenCanvas(1, 1).getContext("2d");
          context.fillStyle = getComputedStyle(title).color;
          context.fillRect(0, 0, 1, 1);
          return context.getImageData(0, 0, 1, 1).data[0] > 128 ? "bright" : "dim";
        });
      assert.equal(await brightness(), "dim");
      await view.bridge("sendHostContextChange", { theme: "dark" });
      await eventually(brightness, "bright");
      assert.deepEqual(view.errors, []);

      const added = await open(t, project.html("nested/extra"), {
        result: structured({ greeting: "Hello there" }),
      });
      await added.frame.getByText("Hello there").waitFor();
    });
  }
}

test("Tailwind gives each view the classes of its own modules, and tracks its files", async () => {
  const project = await viewProject("classes", { flags: ["--tailwind"] });
  project.write("ui/theme.css", "@theme { --color-brand: #abcdef; }");
  project.write("ui/app.css", '@import "tailwindcss";\n@import "./theme.css";');
  project.write("ui/classes.ts", 'export const look = "bg-brand";');
  const imports = 'import "../ui/app.css";\nimport { look } from "../ui/classes";';
  project.addView("one", viewOf("<p class={look} />", imports));
  project.addView("two", viewOf('<p class="z-41" />', 'import "../ui/app.css";'));
  await project.chapplin("gen");
  const has = (name) => ["#abcdef", ".z-41"].map((it) => project.html(name).includes(it));
  assert.deepEqual(
    [has("one"), has("two")],
    [
      [true, false],
      [false, true],
    ],
  );

  project.edit("ui/theme.css", "#abcdef", "#fedcba");
  assert.match((await project.chapplin("gen")).stderr, /Fresh palette/);
  assert.ok(project.html("one").includes("#fedcba"));

  project.write("ui/app.css", '@import "tailwindcss";\np { @apply no-such-class; }');
  await assert.rejects(project.chapplin("gen"), /no-such-class[\s\S]*--> ui\/app\.css/);
});
