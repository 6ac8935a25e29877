// Official clients of both eras, through rebuilds and restarts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, beforeEach, test } from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { waitFor } from "../../support/process.mjs";
import { taskClient } from "../tasks/support.mjs";
import { allGone, bareDev, connect, descendants, tool, view } from "./support.mjs";

/** Notes that it began, then waits for the file `release`. */
const SLOW = `
    use std::io::Write;
    let line = format!("{}\\n", std::process::id());
    std::fs::File::options().append(true).open("calls.log")?.write_all(line.as_bytes())?;
    cx.progress(1.0, None, "").await;
    while !std::fs::exists("release")? {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    std::process::id()`;

const ASK = `
    #[derive(Deserialize, JsonSchema)]
    struct Form { name: String }
    match cx.elicit::<Form>("who", "Who are you?").await? {
        Answer::Accepted(form) => form.name,
        _ => "nobody".to_owned(),
    }`;

const LOG = `
    cx.log(LogLevel::Info, "quiet").await;
    cx.log(LogLevel::Error, "loud").await;
    "logged"`;

const CARD = "ui://card/app.html";
let project;
let cargo;
let dev;
let clients;
let restarts = 0;

const begun = () => project.read("calls.log").split("\n").filter(Boolean);
const configure = (lines) => project.write("chapplin.toml", `ui = "preact"\n[dev]\n${lines}\n`);

/** The quickest way to a new server: nothing is compiled. */
async function restart() {
  const { generation } = await dev.settled();
  project.write(".env", `RESTART=${++restarts}\n`);
  await waitFor("a new server", async () => (await dev.status()).generation > generation);
}

before(async () => {
  ({ project, cargo, dev } = await bareDev("dev-clients", {
    "tools/slow.rs": tool("slow", SLOW),
    "tools/long.rs": tool("long", SLOW).replace(".description", ".long_running().description"),
    "tools/ask.rs": tool("ask", ASK),
    "tools/log.rs": tool("log", LOG),
    "tools/card.rs": tool("card", '"card"'),
    "tools/card.tsx": view("first card"),
  }));
  const options = { uris: [CARD], capabilities: { elicitation: {} } };
  clients = await Promise.all(["2025", "2026"].map((era) => connect(dev.mcpUrl, era, options)));
});
beforeEach(() => {
  project.write("calls.log", "");
  fs.rmSync(project.path("release"), { force: true });
});
after(async () => {
  for (const client of clients ?? []) await client.close();
  await dev?.stop();
});

test("each rebuild is announced, and a call made right after a save gets the new code", async () => {
  const lookups = cargo.runs("metadata");
  for (const [index, word] of ["two", "three"].entries()) {
    project.say(word);
    assert.deepEqual(await Promise.all(clients.map((it) => it.ask("word"))), [word, word]);
    for (const client of clients) {
      await waitFor("the notices", () => client.heard("resources/updated").length === index + 1);
      assert.equal(client.heard("tools/list_changed").length, index + 1);
      assert.equal(client.heard("resources/list_changed").length, index + 1);
    }
  }
  // The 2026 client did not ask about prompts.
  const prompts = clients.map((it) => it.heard("prompts/list_changed").length);
  assert.deepEqual(prompts, [2, 0]);
  assert.deepEqual(
    clients.flatMap((it) => it.errors),
    [],
  );
  assert.equal(cargo.runs("metadata"), lookups);
});

test("a view edit runs no cargo, and the next read has the new HTML", async () => {
  const [builds, { generation }] = [cargo.runs("build"), await dev.settled()];
  const updates = clients.map((it) => it.heard("resources/updated").length);
  const listings = clients.map((it) => it.heard("tools/list_changed").length);
  project.write("tools/card.tsx", view("second card"));
  for (const [index, client] of clients.entries()) {
    assert.match((await client.readResource({ uri: CARD })).contents[0].text, /second card/);
    await waitFor("a notice", () => client.heard("resources/updated").length > updates[index]);
    // Under `content_hash`, the tool's listing names another URI now.
    assert.ok(client.heard("tools/list_changed").length > listings[index]);
  }
  assert.equal((await dev.settled()).generation, generation);
  assert.equal(cargo.runs("build"), builds);
});

test("calls under way finish on the old server, once, and then it exits", async () => {
  const calls = clients.map((it) => it.ask("slow"));
  await waitFor("both calls", () => begun().length === 2);
  const [old] = begun();
  project.say("four");
  assert.equal(await clients[0].ask("word"), "four");
  project.write("release", "");
  assert.deepEqual(await Promise.all(calls), [old, old]);
  assert.equal(begun().length, 2);
  await allGone([{ pid: Number(old) }]);
});

test("a task outlasts restarts and the deadline for calls, and its result the old server", async () => {
  configure("hold-seconds = 900\ndrain-seconds = 0");
  await dev.settled();
  const client = taskClient({ url: dev.mcpUrl });
  const [kept, cancelled] = [await client.start("long", {}), await client.start("long", {})];
  await waitFor("both tasks", () => begun().length === 2);
  const [old] = begun();
  await restart();
  await restart();
  assert.equal((await client.get(kept)).status, "working");
  await client.cancel(cancelled);
  project.write("release", "");
  await allGone([{ pid: Number(old) }]);
  assert.equal((await client.get(kept)).result.content[0].text, old);
  assert.equal((await client.get(cancelled)).status, "cancelled");
  assert.equal(begun().length, 2);
});

test("a cancelled call lets its old server go", async () => {
  const stop = new AbortController();
  const calls = clients.map((it) => assert.rejects(it.ask("slow", { signal: stop.signal })));
  await waitFor("both calls", () => begun().length === 2);
  configure("hold-seconds = 900\ndrain-seconds = 900");
  await restart();
  stop.abort();
  await Promise.all(calls);
  await allGone([{ pid: Number(begun()[0]) }]);
});

test("a question asked before a restart can be answered after it", async () => {
  const answer = async () => {
    await restart();
    return { action: "accept", content: { name: "Ada" } };
  };
  clients[0].setRequestHandler(ElicitRequestSchema, answer);
  clients[1].setRequestHandler("elicitation/create", answer);
  for (const client of clients) assert.equal(await client.ask("ask"), "Ada");
});

test("a 2025 client's log level outlasts a restart", async () => {
  const [client] = clients;
  await client.setLoggingLevel("error");
  await restart();
  await client.ask("log");
  await waitFor("the log", () => client.heard("message").length > 0);
  assert.deepEqual(
    client.heard("message").map((it) => it.params.data),
    ["loud"],
  );
});

test("a call past the deadline gets an error, and is not sent again", async () => {
  configure("hold-seconds = 900\ndrain-seconds = 0");
  await dev.settled();
  // With a progress token the answer is a stream, and without one it is plain JSON.
  const calls = clients
    .flatMap((it) => [it.ask("slow"), it.ask("slow", { onprogress() {} })])
    .map((call) => assert.rejects(call, /stopped before it answered/));
  await waitFor("the calls", () => begun().length === 4);
  await restart();
  await Promise.all(calls);
  assert.equal(await clients[0].ask("word"), "four");
  assert.equal(begun().length, 4);
});

test("past the limit, a call takes the last good server", async (t) => {
  configure("hold-seconds = 1");
  await dev.settled();
  cargo.hold();
  t.after(cargo.release);
  project.say("five");
  assert.equal(await clients[1].ask("word"), "four");
  cargo.release();
  await dev.settled();
  assert.equal(await clients[1].ask("word"), "five");
});

test("with `exclusive`, two servers never run at once", async () => {
  configure("hold-seconds = 900\nexclusive = true");
  const { generation } = await dev.settled();
  const call = clients[0].ask("slow");
  await waitFor("the call", () => begun().length === 1);
  project.write(".env", "RESTART=alone\n");
  await waitFor("the build", async () => /Starting/.test((await dev.status()).progress?.message));
  const next = clients[1].ask("slow");
  assert.equal(descendants(dev.child.pid).filter((it) => it.name === "dev-clients").length, 1);
  project.write("release", "");
  assert.notEqual(await call, await next);
  assert.equal((await dev.settled()).generation, generation + 1);
});
