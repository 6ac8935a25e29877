// Habits from Vite: each works in the frame, or stops `gen` at its line.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser, viewOf, viewProject } from "./support.mjs";

const open = await startBrowser();
const LEAF = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>';

// Solid's views take the other way through the bundler, under Node.
for (const ui of ["preact", "solid"]) {
  test(`constants and import suffixes work (${ui})`, async (t) => {
    const project = await viewProject("habits", { ui });
    project.write("assets/leaf.svg", LEAF);
    project.write("assets/notes.md", "# 天気");
    const prelude = `import url from "../assets/leaf.svg?url";
      import raw from "../assets/leaf.svg?raw";
      import notes from "../assets/notes.md?raw";
      if (import.meta.hot) throw new Error("hot");
      window.found = [raw, notes, import.meta.env.DEV, import.meta.env.MODE, process.env.DEBUG];`;
    project.addView("habits", viewOf("<img src={url} />", prelude));
    await project.chapplin("gen", "--deny-warnings");
    const view = await open(t, project.html("habits"));
    assert.deepEqual(await view.frame.evaluate(() => found), [
      LEAF,
      "# 天気",
      false,
      "production",
      undefined,
    ]);
    await view.frame.waitForFunction(() => document.images[0]?.naturalWidth === 8);

    project.write("assets/notes.md", "changed");
    assert.match((await project.chapplin("gen")).stderr, /Bundled habits/);
  });

  test(`what cannot work is an error at its line, or in the first edition a warning (${ui})`, async () => {
    const project = await viewProject("refused", { ui });
    project.write("assets/double.ts", "export default 2;");
    const habits = [
      ['new Worker(new URL("../assets/double.ts", import.meta.url));', "cannot start a worker"],
      ['window.a = new URL("../assets/leaf.svg", import.meta.url);', "leads to no file"],
      ["window.b = import.meta.env.VITE_API;", "has only `DEV`"],
      ['window.c = import.meta.glob("./*.ts");', "Vite's own"],
      ['import Double from "../assets/double.ts?worker"; window.d = Double;', "with `\\?worker`"],
    ];
    const harmless = '// import.meta.url\nwindow.e = "import.meta.glob";';
    project.addView(
      "refused",
      viewOf("<p />", [...habits.map(([code]) => code), harmless].join("\n")),
    );
    const check = (printed, level) => {
      for (const [index, [, message]] of habits.entries()) {
        assert.match(
          printed,
          new RegExp(`${level}: .*${message}.*\\n +--> tools/refused.tsx:${index + 2}:`),
        );
      }
      assert.equal(printed.match(/-->/g).length, habits.length);
      return true;
    };
    await assert.rejects(project.chapplin("gen"), (error) => check(error.message, "error"));
    project.edit("chapplin.toml", /^edition.*$/m, "");
    check((await project.chapplin("gen", "--deny-warnings")).stderr, "warning");
  });
}
