// Under `dev` the compilers of Solid and Tailwind stay loaded, and must never serve anything stale.

import { test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { waitFor } from "../../support/process.mjs";
import { viewProject } from "./support.mjs";

test("edits, an error, and a Tailwind plugin of the project's own all come through", async (t) => {
  const project = await viewProject("views-dev", { ui: "solid", flags: ["--tailwind"] });
  const dev = await startDev(project);
  t.after(() => dev.stop());
  const served = (text) =>
    waitFor(
      () => `${text} in the view; dev printed:\n${dev.stderr}`,
      async () =>
        (await (await fetch(new URL("/iframe/tools/palette", dev.url))).text()).includes(text),
    );
  await served("Around hue");

  project.edit("tools/palette.tsx", "grid gap-3.5", "grid z-41");
  await served(".z-41{");
  project.edit("tools/palette.tsx", "</main>", "</mian>");
  await dev.printed(/tools\/palette\.tsx:\d+:\d+/);
  project.edit("tools/palette.tsx", "</mian>", "<b>mended</b></main>");
  await served("mended");

  const plugin = (order) =>
    `console.log("noise"); module.exports = ({ addBase }) => addBase({ b: { order: "${order}" } });`;
  project.write("tools/plugin.cjs", plugin(771));
  project.edit("tools/palette.css", "@utility", '@plugin "./plugin.cjs";\n@utility');
  await served("order:771");
  project.write("tools/plugin.cjs", plugin(772));
  await served("order:772");
});
