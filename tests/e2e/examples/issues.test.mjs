// examples/issues, through the official clients and the official host.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { connectStdio } from "../../support/client.mjs";
import { ERA_2025, ERAS } from "../../support/eras.mjs";
import { showTool } from "../../support/host.mjs";
import { attempt } from "../../support/process.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";

const binary = await buildExample("issues");
const browser = await launchBrowser();
after(() => browser.close());

const KEYS = { ada: "a-key-that-may-write", guest: "a-key-that-may-only-read" };
const ISSUES_KEYS = `ada=${KEYS.ada} issues:write, guest=${KEYS.guest}`;

async function tracker(t, titles, ISSUES_DB = path.join(scratchFolder(), "my issues.db")) {
  const server = await startServer(t, binary, [], { env: { ISSUES_KEYS, ISSUES_DB } });
  const connect = (name, answer, era = ERA_2025) => {
    const requestInit = { headers: { authorization: `Bearer ${KEYS[name]}` } };
    return era.connect(t, server.url, { requestInit, answer });
  };
  const ada = await connect("ada");
  for (const title of titles) await ada.callTool({ name: "create_issue", arguments: { title } });
  const stats = async () => (await fetch(new URL("/stats", server.url))).json();
  return { server, connect, ada, stats, database: ISSUES_DB };
}

async function show(t, ...call) {
  const view = await showTool(browser, ...call);
  t.after(view.close);
  return view;
}

const button = (frame, name) => frame.getByRole("button", { name });

test("`/mcp` needs a key, the app's own route does not, and issues outlive the process", async (t) => {
  const { server, ada, connect, database } = await tracker(t, ["Kept"]);
  await assert.rejects(ERA_2025.connect(t, server.url), /send an API key/);
  await assert.rejects(connect("nobody"), /this API key is not known/);
  const { tools } = await ada.listTools();
  const hidden = tools.filter((tool) => tool._meta?.ui?.visibility?.includes("model") === false);
  assert.deepEqual(
    hidden.map((tool) => tool.name),
    ["set_priority"],
  );
  assert.equal(await server.stop(), 0);

  const again = await tracker(t, [], database);
  assert.deepEqual(await again.stats(), { open: 1, closed: 0 });
  const [{ uri }] = (await again.ada.listResources()).resources.filter((it) => it.title === "Kept");
  const { contents } = await again.ada.readResource({ uri });
  assert.deepEqual([uri, JSON.parse(contents[0].text).author], ["issue://1", "ada"]);
});

test("with no keys, HTTP does not start, and stdio needs neither a key nor a scope", async (t) => {
  const env = { ISSUES_KEYS: "", ISSUES_DB: ":memory:" };
  const { code, stderr } = await attempt(binary, ["--port", "0"], { env, timeout: 60_000 });
  assert.equal(code, 1);
  assert.match(stderr, /ISSUES_KEYS: there are no API keys/);

  const client = await connectStdio(t, binary, { env });
  const created = await client.callTool({ name: "create_issue", arguments: { title: "Mine" } });
  assert.equal(created.structuredContent.author, "local");
});

for (const era of ERAS) {
  test(`a ${era.name} client's user is asked before an issue is deleted`, async (t) => {
    const { connect, stats } = await tracker(t, ["Duplicate"]);
    for (const [action, open] of Object.entries({ decline: 1, cancel: 1, accept: 0 })) {
      const client = await connect("ada", () => ({ action }), era);
      const result = await client.callTool({ name: "delete_issue", arguments: { number: 1 } });
      assert.deepEqual(result.structuredContent, { deleted: open === 0 });
      assert.equal((await stats()).open, open);
    }
  });
}

test("in the list view, an issue is found, discussed, ranked, closed and deleted", async (t) => {
  const markup = "<img src=x onerror=alert(1)> in a title";
  const { connect, stats } = await tracker(t, ["Slow start", markup, "Crash on save"]);
  const asked = [];
  const client = await connect("ada", ({ message }) => {
    asked.push(message);
    return { action: "accept" };
  });
  const { frame, errors, sent } = await show(t, client, "list_issues");
  const titles = () => frame.locator("li b").allTextContents();
  await button(frame, "Open 3").waitFor();
  assert.deepEqual(await titles(), ["Crash on save", markup, "Slow start"]);

  await frame.getByLabel("Search").fill("slow");
  await button(frame, "Crash on save").waitFor({ state: "detached" });
  await button(frame, "Slow start").click();
  await frame.getByLabel("Your comment").fill("It is the font cache.");
  await button(frame, "Comment").click();
  await frame.getByRole("listitem").getByText("It is the font cache.").waitFor();
  await button(frame, "high").click();
  await frame.getByRole("button", { name: "high", pressed: true }).waitFor();
  await button(frame, "Close issue").click();
  await button(frame, "Reopen issue").waitFor();

  await button(frame, "All issues").click();
  await frame.getByText("No issues here.").waitFor();
  const told = (await sent("ui/update-model-context")).at(-1).params.content[0].text;
  assert.match(told, /"status":"closed","priority":"high".*font cache/);
  await button(frame, "Closed 1").click();
  await button(frame, /Slow start.*high.*1/).click();
  await button(frame, "Delete").click();
  await button(frame, "Closed 0").waitFor();
  assert.deepEqual(asked, ["Delete #1, “Slow start”? This cannot be undone."]);
  assert.deepEqual(await stats(), { open: 2, closed: 0 });
  assert.deepEqual(errors, []);
});

test("a view that is shown again, with its first result, shows what is true now", async (t) => {
  const { ada, connect } = await tracker(t, ["Stays", "Goes"]);
  const call = (name, input) => ada.callTool({ name, arguments: input });
  const first = [
    await call("list_issues", {}),
    await call("show_issue", { number: 1 }),
    await call("show_issue", { number: 2 }),
  ];
  await call("set_priority", { number: 1, priority: "high" });
  const confirming = await connect("ada", () => ({ action: "accept", content: {} }));
  await confirming.callTool({ name: "delete_issue", arguments: { number: 2 } });

  const list = await show(t, ada, "list_issues", {}, { result: first[0] });
  await button(list.frame, "Open 1").waitFor();
  const changed = await show(t, ada, "show_issue", { number: 1 }, { result: first[1] });
  await changed.frame.getByRole("button", { name: "high", pressed: true }).waitFor();
  const deleted = await show(t, ada, "show_issue", { number: 2 }, { result: first[2] });
  await deleted.frame.getByText("Issue #2 is deleted.").waitFor();
});

test("the list view turns pages", async (t) => {
  const { ada } = await tracker(
    t,
    Array.from({ length: 51 }, (_, n) => `Task ${n + 1}`),
  );
  const { frame } = await show(t, ada, "list_issues");
  await button(frame, "Next page").click();
  await button(frame, "Next page").waitFor({ state: "detached" });
  assert.deepEqual(await frame.locator("li b").allTextContents(), ["Task 1"]);
});

test("the detail view shows each refusal, and keeps what was typed", async (t) => {
  const { ada, connect, stats } = await tracker(t, ["Typo"]);
  const reading = await show(t, await connect("guest"), "show_issue", { number: 1 });
  await reading.frame.getByLabel("Your comment").fill("May I?");
  await button(reading.frame, "Comment").click();
  await reading.frame.getByRole("alert").getByText("lacks the scope `issues:write`").waitFor();
  assert.equal(await reading.frame.getByLabel("Your comment").inputValue(), "May I?");

  const mute = await show(t, ada, "show_issue", { number: 1 });
  await button(mute.frame, "Delete").click();
  await mute.frame.getByRole("alert").getByText("this host cannot show").waitFor();
  assert.deepEqual(await stats(), { open: 1, closed: 0 });

  const absent = await show(t, ada, "show_issue", { number: 9 });
  await absent.frame.getByText("there is no issue #9").waitFor();
});
