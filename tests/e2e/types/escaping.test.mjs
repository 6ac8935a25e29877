// Any text in a name, a URI or a comment reaches TypeScript as that text and as nothing else.

import assert from "node:assert/strict";
import { test } from "node:test";
import { projectAt, scratchFolder } from "../../support/project.mjs";
import { typeErrors } from "./claims.mjs";
import { randomFrom, seed } from "./random.mjs";

const PIECES = [
  ...[
    "*/",
    "/*",
    "//",
    "*",
    "/",
    "\\",
    '"',
    "'",
    "`",
    "$",
    "«x»",
    "%",
    "@ts-expect-error",
    "@ts-ignore",
  ],
  ...[
    "\n",
    "\r",
    "\t",
    "\0",
    "\u2028",
    "\ufeff",
    " ",
    "é",
    "天",
    "🦀",
    "a",
    "1",
    "new",
    "__proto__",
  ],
];

const rust = (text) =>
  `"${[...text].map((it) => `\\u{${it.codePointAt(0).toString(16)}}`).join("")}"`;

test(`random texts from the seed ${seed}`, async () => {
  const random = randomFrom(seed);
  const text = () => random.some(1, 5, () => random.pick(PIECES)).join("");
  const project = projectAt(scratchFolder());
  project.write("chapplin.toml", 'ui = "preact"');
  project.write("Cargo.toml", '[package]\nname = "escaping"');
  const lines = ['import type { Resources } from "chapplin:resources";'];
  for (let index = 0; index < 200; index++) {
    const [name, key, variant, start, end] = [
      `${text()}:${index}`,
      text(),
      text(),
      `a${index}:${text()}`,
      text(),
    ];
    project.write(
      `resources/r${index}.rs`,
      `use chapplin::prelude::*;
      #[doc = ${rust(text())}] #[derive(Deserialize)]
      struct Variables { #[doc = ${rust(text())}] #[serde(rename = ${rust(key)})] only: Choice }
      #[derive(Deserialize)]
      enum Choice { #[doc = ${rust(text())}] #[serde(rename = ${rust(variant)})] First, Second }
      pub fn resource() -> Resource {
          define_resource(${rust(name)}, ${rust(`${start}{id}${end}`)}, run).description(${rust(text())})
      }
      async fn run(_: Variables, _: Ctx) -> Result<Contents> {}`,
    );
    const value = { uri: `${start}7${end}`, variables: Object.fromEntries([[key, variant]]) };
    lines.push(`const v${index}: Resources[${JSON.stringify(name)}] = ${JSON.stringify(value)};`);
  }
  await project.chapplin("gen", "--no-bundle", "--deny-warnings");
  project.write("texts.ts", lines.join("\n"));
  assert.deepEqual(await typeErrors(project, "texts.ts"), []);
});
