// What `chapplin dev` does when a build breaks or a server crashes.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { waitFor } from "../../support/process.mjs";
import { bareDev, connect, execute, times, tool, view } from "./support.mjs";

let project;
let dev;
const html = async () => (await fetch(`${dev.url}/iframe/tools/card`)).text();

/** Breaks `file`, checks that the last good server answers, mends it, and returns the first error. */
async function breakAndMend(file, broken) {
  const good = project.read(file);
  project.write(file, broken);
  const { status, diagnostics } = await dev.settled();
  assert.equal(status, "error");
  assert.equal(await execute(dev, "word"), "one");
  assert.match(await html(), /good card/);
  project.write(file, good);
  const mended = await dev.settled();
  assert.deepEqual([mended.status, mended.diagnostics], ["running", []]);
  return diagnostics[0];
}

before(async () => {
  ({ project, dev } = await bareDev("dev-failures", {
    ".env": "",
    "tools/card.rs": tool("card", '"card"'),
    "tools/card.tsx": view("good card"),
    "tools/crash.rs": tool(
      "crash",
      'eprintln!("last words"); Some(0).map(|_| std::process::exit(3)).unwrap_or(0)',
    ),
  }));
});
after(() => dev?.stop());

test("a compiler error is located, printed once, and clears itself", async () => {
  const good = project.read("tools/word.rs");
  const error = await breakAndMend("tools/word.rs", tool("word", "missing_value"));
  assert.deepEqual([error.severity, error.file, error.line], ["error", "tools/word.rs", 9]);
  assert.match(error.rendered, /^error\[E0425\].*\n *--> tools\/word\.rs:9:10/);

  project.write("tools/word.rs", tool("word", "other_value"));
  await dev.settled();
  project.write("src/unused.rs", "");
  await dev.settled();
  project.write("tools/word.rs", good);
  await dev.settled();
  await waitFor("the last build's line", () => times(dev, "Ready") === 3);
  assert.equal(times(dev, "cannot find value `missing_value`"), 1);
  assert.equal(times(dev, "cannot find value `other_value`"), 1);
});

test("so is an error in any other kind of file", async () => {
  for (const [file, broken, message] of [
    ["tools/word.rs", "pub fn tool( {", /./],
    ["tools/card.rs", tool("word", "1"), /two tools/],
    ["tools/card.tsx", "export const app = <p>", /./],
    ["chapplin.toml", "colour = 1", /colour/],
    ["Cargo.toml", "[package", /./],
    [".env", "KEY=two words", /not valid/],
  ]) {
    const error = await breakAndMend(file, broken);
    assert.equal(error.file, file);
    assert.match(error.message, message);
  }
});

test("the last good server keeps a view whose source went in a build that failed", async () => {
  project.remove("tools/card.tsx");
  project.write("tools/word.rs", tool("word", "missing_value"));
  assert.equal((await dev.settled()).status, "error");
  assert.match(project.read(".chapplin/apps/card.html"), /good card/);
  project.write("tools/card.tsx", view("good card"));
  project.say("one");
  assert.equal((await dev.settled()).status, "running");
});

test("a server that fails as it starts leaves the last good one in place", async () => {
  const main = project.read("src/main.rs");
  const failing = main.replace("Ok(server()", 'anyhow::ensure!(false, "no database");\n    $&');
  project.write("src/main.rs", failing);
  const { status, output, diagnostics } = await dev.settled();
  assert.equal(status, "error");
  assert.match(output, /no database/);
  assert.match(diagnostics[0].message, /stopped before it listened \(exit status: 1\)/);
  assert.equal(await execute(dev, "word"), "one");
  project.write("src/main.rs", main);
  assert.equal((await dev.settled()).output, null);
});

test("a crash is reported with the output, and only a request starts the server again", async (t) => {
  const client = await connect(dev.mcpUrl, "2026");
  t.after(() => client.close());
  const { generation } = await dev.settled();
  await assert.rejects(client.ask("crash"), /stopped before it answered/);
  const crashed = await waitFor("the crash", async () => {
    const status = await dev.status();
    return status.status === "error" && status;
  });
  assert.match(crashed.output, /last words/);
  assert.match(crashed.diagnostics[0].message, /exit status: 3/);
  assert.equal(crashed.generation, generation);
  await dev.printed(/last words/);

  assert.equal(await client.ask("word"), "one");
  await waitFor("a notice", () => client.heard("tools/list_changed").length === 1);
  assert.equal((await dev.settled()).status, "running");

  // Requests that keep crashing it are soon turned away instead.
  await waitFor("a refusal", async () => /because it crashed/.test(await execute(dev, "crash")));
  project.say("two");
  assert.equal(await client.ask("word"), "two");
});
