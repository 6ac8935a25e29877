// Whatever `gen` accepts, and whatever `add` writes, passes rustfmt, clippy and tsc.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { withClippy } from "../../support/cargo.mjs";
import { attempt } from "../../support/process.mjs";
import { scaffold } from "../../support/project.mjs";
import { typeErrors } from "./claims.mjs";

const NAMES = [
  ...[
    "code-review",
    "type",
    "2fa",
    "天気",
    "self",
    "GetWeather",
    "a.b",
    "tools",
    "main",
    "v2",
    "v10",
  ],
  ...["a_b_c", "ab", "_a", "it's `$x`", "my shop/order", "gen/try", "天気/明日", "same/same"],
  "a-name-that-is-long-enough-for-rustfmt-to-break-the-call-over-lines",
  // These two folders declare their own modules.
  ...["billing/refund", "billing/deep/er", "shop", "shop/find-order"],
];

const main = (body) => `#[path = "../.chapplin/register.rs"]
mod register;
use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let server = register(chapplin::Server::new("layout", "1.0.0"));
    ${body}
    Ok(())
}
`;

async function lint(project) {
  await project.run("cargo", "fmt", "--check");
  const { code, stderr } = await withClippy(project.root, "build");
  assert.equal(code, 0, stderr);
}

test("no definitions at all, then odd file names and conditions", async () => {
  const project = await scaffold("odd-layout");
  for (const folder of ["tools", "resources", "prompts"]) project.remove(folder);
  fs.mkdirSync(project.path("tools"));
  project.write("src/main.rs", main('println!("{}", server.test_client().listing().await?);'));
  await project.chapplin("gen", "--no-bundle");
  await lint(project);

  project.write("tools/billing/mod.rs", "//! Money.\n");
  for (const name of NAMES) await project.chapplin("add", "tool", name);
  await project.chapplin("add", "tool", "my view", "--ui");
  await project.chapplin("add", "resource", "docs/a-rather-long-read-me");
  await project.chapplin("add", "resource", "short");
  await project.chapplin("add", "prompt", "match");
  project.edit("tools/v2.rs", "use ", "#![cfg(not(debug_assertions))]\n\nuse ");
  const app = "#[cfg(not(debug_assertions))]\npub fn app() -> App {\n    define_app()\n}\n\n";
  project.edit("tools/my view.rs", "async fn", `${app}async fn`);
  await project.chapplin("gen", "--deny-warnings");

  await lint(project);
  await project.run("rustfmt", "--check", "--edition", "2021", ".chapplin/register.rs");
  await project.tsc();
  project.write("nothing.ts", "");
  assert.deepEqual(await typeErrors(project, "nothing.ts"), []);
  const listing = JSON.parse((await project.run("cargo", "run", "--quiet")).stdout);
  const names = listing.tools.map((tool) => tool.name);
  assert.equal(names.length, NAMES.length, "one more has a view, and one is for release builds");
  assert.ok(names.includes("my_view") && !names.includes("v2"));

  // rustfmt must reach the user's files through `register.rs`.
  project.edit("tools/天気/明日.rs", "pub fn", "pub   fn");
  assert.equal((await attempt("cargo", ["fmt", "--check"], { cwd: project.root })).code, 1);
});
