// The code in the docs compiles. Each block is a whole file, named by the comment on its first line.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { runtimeFeatures, withClippy, writeExamplesFeatures } from "../../support/cargo.mjs";
import { repository } from "../../support/paths.mjs";
import { scaffold } from "../../support/project.mjs";

const inside = (folder) =>
  fs.readdirSync(path.join(repository, folder)).map((name) => `${folder}/${name}`);
const pages = ["README.md", ...inside("docs"), ...inside("examples").map((it) => `${it}/README.md`)]
  .filter((page) => page.endsWith(".md") && fs.existsSync(path.join(repository, page)))
  .map((page) => ({ page, text: fs.readFileSync(path.join(repository, page), "utf8") }));

test("every Rust and TypeScript block passes `gen`, clippy and `tsc`", async () => {
  const project = await scaffold("docs");
  const features = `default-features = false, features = ${JSON.stringify(await runtimeFeatures())}`;
  project.edit("Cargo.toml", "default-features = false", features);
  // All pages share one project, so each binary leaves something of the others unused.
  const tables = '[lints.rust]\ndead_code = "allow"\n[workspace]\nmembers = ["features"]\n';
  project.write("Cargo.toml", project.read("Cargo.toml") + tables);
  await writeExamplesFeatures(project.path("features"));
  const written = new Map();
  // That page starts from an rmcp crate, and has a test of its own.
  for (const { page, text } of pages.filter((it) => it.page !== "docs/from-rmcp.md")) {
    for (const [, code] of text.matchAll(/^```(?:rust|tsx?|css)\n(.*?)^```$/gms)) {
      let file = code.match(/^(?:\/\/|\/\*) (\S+\.(?:rs|tsx?|css))\b/)?.[1];
      assert.ok(file, `${page} has a block that names no file:\n${code}`);
      // Beside `main.rs`, so that its `#[path]` holds.
      if (file === "src/main.rs") {
        const name = `main_${written.size}`;
        file = `src/${name}.rs`;
        project.write(
          "Cargo.toml",
          `${project.read("Cargo.toml")}\n[[bin]]\nname = "${name}"\npath = "${file}"\n`,
        );
      }
      assert.ok(!written.has(file), `${page} and ${written.get(file)} both show ${file}`);
      written.set(file, page);
      project.write(file, code);
    }
  }
  assert.ok(written.size > 0);
  await project.chapplin("gen", "--deny-warnings");
  await project.tsc();
  const { code, stdout, stderr } = await withClippy(project.root, "test", "--workspace", "--bins");
  assert.equal(code, 0, stderr + stdout);
});

test("every link within the repository leads somewhere", () => {
  for (const { page, text } of pages) {
    const prose = text.replace(/```.*?```|`[^`\n]*`/gs, "");
    for (const [, target] of prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      const file = path.join(repository, path.dirname(page), target);
      assert.ok(fs.existsSync(file), `${page} links to ${target}`);
    }
  }
});
