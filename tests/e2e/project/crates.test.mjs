// Definitions in a crate of their own, under `dev`, `build` and plain cargo, and in a second server.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { connectHttp, connectStdio } from "../../support/client.mjs";
import { startDev } from "../../support/dev.mjs";
import { exe } from "../../support/paths.mjs";
import { waitFor } from "../../support/process.mjs";
import { scaffold } from "../../support/project.mjs";

const tool = (name, text) => `use chapplin::prelude::*;

#[derive(Serialize, JsonSchema)]
struct Output {
    text: &'static str,
}

pub fn tool() -> Tool {
    define_tool("${name}", run).description("A tool")
}

async fn run(_: (), _cx: Ctx) -> Result<Output> {
    Ok(Output { text: "${text}" })
}
`;
const view = (name, label, field = "text") => `import { defineApp } from "chapplin";
import type { tool } from "./${name}.rs";

export const app = defineApp<typeof tool>({
  ui: (props) => <p>${label} {props.output?.structuredContent?.${field}}</p>,
});
`;
const said = async (client, name) => (await client.callTool({ name })).structuredContent.text;
const html = async (client, name) =>
  (await client.readResource({ uri: `ui://${name}/app.html` })).contents[0].text;

let shop;
let admin;

before(async () => {
  shop = await scaffold("crates-shop");
  await shop.chapplin("add", "crate", "shop-billing");
  await shop.chapplin("add", "resource", "terms", "--crate", "shop-billing");
  await shop.chapplin("add", "prompt", "dun", "--crate", "shop-billing");
  // The server has a `palette` too, with another type and another view.
  shop.write("crates/shop-billing/tools/palette.rs", tool("invoice", "first"));
  shop.write("crates/shop-billing/tools/palette.tsx", view("palette", "Invoice view"));
  await shop.chapplin("gen", "--deny-warnings");
  admin = await scaffold("crates-admin");
  await admin.chapplin("add", "crate", shop.path("crates/shop-billing"));
});

test("both servers type the crate's views from its Rust", async () => {
  for (const project of [shop, admin]) await project.tsc();
  shop.write("crates/shop-billing/tools/palette.tsx", view("palette", "Invoice view", "missing"));
  for (const project of [shop, admin]) await assert.rejects(project.tsc(), /'missing' does not/);
  shop.write("crates/shop-billing/tools/palette.tsx", view("palette", "Invoice view"));
  await shop.run("cargo", "fmt", "--check", "-p", "crates-shop", "-p", "shop-billing");
});

test("a built server holds the crate's definitions and views", async (t) => {
  await shop.chapplin("build", "--", "--profile", "dev");
  shop.remove(".chapplin/apps");
  const client = await connectStdio(t, shop.path(`dist/crates-shop${exe}`));
  assert.equal(await said(client, "invoice"), "first");
  assert.match(await html(client, "invoice"), /Invoice view/);
  assert.ok((await client.listResources()).resources.some((it) => it.name === "terms"));
  assert.ok((await client.listPrompts()).prompts.some((it) => it.name === "dun"));
});

test("plain cargo asks for `gen` after a file is added to the crate", async () => {
  shop.write("crates/shop-billing/tools/late.rs", tool("late", "late"));
  await assert.rejects(shop.run("cargo", "build"), /tools\/late.rs` is new: run `chapplin gen`/);
  shop.remove("crates/shop-billing/tools/late.rs");
});

test("`dev` follows a crate outside the project, and one that is added meanwhile", async (t) => {
  const dev = await startDev(admin);
  t.after(() => dev.stop());
  const client = await connectHttp(t, dev.mcpUrl);
  const until = (what, check) => waitFor(what, () => check().catch(() => false), 120_000);
  assert.equal(await said(client, "invoice"), "first");

  shop.write("crates/shop-billing/tools/palette.rs", tool("invoice", "second"));
  await until("the edit", async () => (await said(client, "invoice")) === "second");
  shop.write("crates/shop-billing/tools/refund.rs", tool("refund", "back"));
  await until("the new tool", async () => (await said(client, "refund")) === "back");
  shop.write("crates/shop-billing/tools/refund.tsx", view("refund", "Refund view"));
  await until("its view", async () => /Refund view/.test(await html(client, "refund")));
  shop.write("crates/shop-billing/tools/refund.tsx", view("refund", "Edited view"));
  await until("the view's edit", async () => /Edited view/.test(await html(client, "refund")));
  assert.match(await (await fetch(`${dev.url}/iframe/tools/refund`)).text(), /Edited view/);

  await admin.chapplin("add", "crate", "admin-stock");
  admin.write("crates/admin-stock/tools/count.rs", tool("count", "seven"));
  await until("the new crate", async () => (await said(client, "count")) === "seven");
  assert.equal((await dev.settled()).status, "running");
  assert.doesNotMatch(dev.stderr, /warning/);
});
