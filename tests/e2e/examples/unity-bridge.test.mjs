// examples/unity-bridge: its tools, its log and its view, against the simulated editor.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { parameter } from "../../../examples/unity-bridge/simulator/tool.mjs";
import { launchBrowser } from "../../support/browser.mjs";
import { connectHttp } from "../../support/client.mjs";
import { showTool } from "../../support/host.mjs";
import { repository } from "../../support/paths.mjs";
import { start, waitFor } from "../../support/process.mjs";
import { startServer } from "../../support/server.mjs";
import {
  binary,
  connect,
  createEditor,
  DIALECTS,
  OWN_TOOLS,
  startBridge,
  variables,
} from "./unity-bridge.support.mjs";

const DEVELOPMENT_TOOLS = ["get-tool-details", "ping", "set-client-name"];
const WHERE = "Window > uLoopMCP > Security Settings";

test("ten tools are listed with the editor's schemas, and no other name gets through", async (t) => {
  const editor = await createEditor(t);
  const bridge = await connect(t, editor);
  const { tools } = await bridge.client.listTools();
  const listed = [...editor.tools.keys()].filter((name) => !DEVELOPMENT_TOOLS.includes(name));
  assert.equal(listed.length, 10);
  assert.deepEqual(await bridge.names(), [...listed, ...OWN_TOOLS].sort());

  const { properties } = tools.find((tool) => tool.name === "get-logs").inputSchema;
  assert.deepEqual(properties.LogType, {
    type: "string",
    enum: ["Log", "Warning", "Error", "All", "None"],
    description: "Which entries",
  });
  assert.deepEqual([properties.MaxCount.type, properties.MaxCount.default], ["number", 100]);

  const before = editor.requests.length;
  for (const name of [...DEVELOPMENT_TOOLS, "format-disk"]) {
    await assert.rejects(bridge.call(name), /no tool is named/);
  }
  assert.match(await bridge.failure("get-logs", { LogType: "Loud" }), /LogType/);
  assert.equal(editor.requests.length, before);
});

test("all 13 standard tools work", async (t) => {
  const editor = await createEditor(t);
  Object.assign(editor.security, { enableTestsExecution: true, allowMenuItemExecution: true });
  const bridge = await connect(t, editor, { UNITY_DEV_TOOLS: "1" });
  const calls = [
    ["ping", { Message: "hi" }, (out) => out.Message, "Unity MCP Bridge received: hi"],
    ["set-client-name", { ClientName: "other" }, (out) => out.ClientName, "other"],
    ["get-tool-details", {}, (out) => out.Tools.length, 10],
    ["compile", {}, (out) => out.Warnings[0].Line, 12],
    ["get-logs", { LogType: "Error" }, (out) => out.Logs[0].Message, "NullReferenceException"],
    ["clear-console", {}, (out) => out.ClearedLogCount, 3],
    [
      "get-hierarchy",
      { RootPath: "Player" },
      (out) => out.hierarchy[0].children[0].name,
      "Lantern",
    ],
    ["get-menu-items", { FilterText: "cube" }, (out) => out.FilteredCount, 1],
    [
      "execute-menu-item",
      { MenuItemPath: "GameObject/3D Object/Cube" },
      (out) => out.Success,
      true,
    ],
    ["find-game-objects", { RequiredComponents: ["BoxCollider"] }, (out) => out.totalFound, 1],
    ["get-provider-details", { ActiveOnly: true }, (out) => out.TotalCount, 2],
    ["unity-search", { FileExtensions: ["cs"] }, (out) => out.TotalCount, 2],
    ["run-tests", { TestMode: "EditMode" }, (out) => out.FailedCount, 1],
  ];
  assert.deepEqual(await bridge.names(), [...calls.map(([name]) => name), ...OWN_TOOLS].sort());
  for (const [name, args, pick, expected] of calls) {
    assert.equal(pick(await bridge.call(name, args)), expected, name);
    assert.deepEqual(editor.requests.at(-1).params, args);
  }
});

test("a custom tool works under a host-safe name, and a faulty one costs only itself", async (t) => {
  const editor = await createEditor(t);
  const parameters = { Größe: parameter("Size", 1) };
  editor.tools.set("Tools/Bake light", { description: "Bake", parameters, run: (args) => args });
  editor.tools.set("unity_status", { description: "A clash", run: () => [1, 2] });
  editor.tools.set("faulty", { description: 7, run: () => ({}) });
  const bridge = await connect(t, editor);
  assert.equal((await bridge.call("Tools_Bake_light", { Gr__e: 4 })).Größe, 4);
  assert.deepEqual(await bridge.call("unity_status_2"), { result: [1, 2] });
  await bridge.logged('Left out the tool "faulty"');
});

test("what the editor would accept gets through, whatever it calls the type", async (t) => {
  const editor = await createEditor(t);
  const parameters = {
    Layers: parameter("An int[]", []),
    Unset: parameter("An int[] with no default", null, "array"),
    Weights: parameter("A Dictionary", {}, "array"),
    Names: parameter("A Dictionary with no default", null, "array"),
    Offset: parameter("A class", null, "string"),
    Path: parameter("A string with no default", null, "string"),
  };
  editor.tools.set("custom", { description: "Custom", parameters, run: () => ({}) });
  const bridge = await connect(t, editor);
  const objects = { Weights: { a: 1 }, Names: { a: "b" }, Offset: { x: 1 } };
  const args = { Layers: [1, 2], Unset: [3], Path: '{"stays":"text"}', ...objects };
  await bridge.call("custom", args);
  assert.deepEqual(editor.received("custom")[0].params, args);
});

test("a compile or a test run that outlasts the host's patience goes on as a task", async (t) => {
  const editor = await createEditor(t);
  editor.security.enableTestsExecution = true;
  editor.tools.set("wait_for_task", { description: "The editor's own", run: () => ({}) });
  const bridge = await connect(t, editor, { CHAPPLIN_INLINE_SECONDS: "1" });
  // From here on, the client checks each result against its tool's output schema.
  assert.ok((await bridge.names()).includes("wait_for_task_2"));
  for (const name of ["compile", "run-tests"]) {
    let finish;
    const run = () =>
      new Promise((resolve) => {
        finish = resolve;
      });
    editor.tools.set(name, { ...editor.tools.get(name), run });
    const { taskId } = (await bridge.call(name, { TimeoutSeconds: 3600 })).stillRunning;
    (await waitFor("the editor's work", () => finish))({ Success: true });
    const result = await waitFor("the result", async () => {
      const output = await bridge.call("wait_for_task", { taskId });
      return !output.stillRunning && output;
    });
    assert.equal(result.Success, true);
    assert.equal(editor.received(name).length, 1);
  }
});

test("each security refusal gives the reason and where to change it", async (t) => {
  const editor = await createEditor(t);
  editor.tools.set("mine", { description: "", gate: "allowThirdPartyTools", run: () => ({}) });
  const bridge = await connect(t, editor);
  const gates = {
    "execute-menu-item": "allowMenuItemExecution",
    "run-tests": "enableTestsExecution",
    mine: "allowThirdPartyTools",
  };
  const blocked = (await bridge.status()).tools.filter((tool) => tool.blocked);
  const names = blocked.map((tool) => tool.name);
  assert.deepEqual(names, Object.keys(gates));
  for (const [name, gate] of Object.entries(gates)) {
    assert.match(await bridge.failure(name), new RegExp(`Reason: ${gate} is off\\..*${WHERE}`));
    editor.security[gate] = true;
    await bridge.call(name);
  }
  const broken = await bridge.failure("get-logs", { SearchText: "(", UseRegex: true });
  assert.match(broken, /^The editor reported an error: Internal error: Invalid regular/);
});

test("the first list waits for an editor that is about to start", async (t) => {
  const editor = await createEditor(t);
  const bridge = await startBridge(t, editor);
  const names = bridge.names();
  assert.equal((await bridge.status()).state, "searching");
  await editor.start();
  assert.equal((await names).length, 13);
});

test("with no editor it serves the status, and announces the tools of a late one", async (t) => {
  const editor = await createEditor(t);
  const bridge = await startBridge(t, editor, { UNITY_LIST_WAIT_SECONDS: "0.05" });
  assert.deepEqual(await bridge.names(), ["unity_status"]);
  const { summary, advice } = await bridge.status();
  assert.equal(summary, `No Unity Editor has answered at 127.0.0.1:${editor.port}.`);
  assert.match(advice, /start the server.*UNITY_TCP_PORT/);

  await editor.start();
  await waitFor("list_changed", () => bridge.listChanges);
  assert.equal((await bridge.names()).length, 13);
  const { method, params } = editor.requests[0];
  assert.deepEqual([method, params.ClientName], ["set-client-name", "chapplin-tests"]);
});

for (const dialect of [...DIALECTS, "unannounced"]) {
  test(`each change of the tools reaches the client (${dialect})`, async (t) => {
    const editor = await createEditor(t, dialect === "unannounced" ? "in-band" : dialect);
    const env = dialect === "unannounced" ? { UNITY_HEARTBEAT_SECONDS: "0.05" } : {};
    const bridge = await startBridge(t, editor, env);
    const change = async (edit) => {
      const before = bridge.listChanges;
      await edit();
      if (dialect !== "unannounced") editor.toolsChanged();
      await waitFor("list_changed", () => bridge.listChanges > before);
      return (await bridge.client.listTools()).tools.find((tool) => tool.name === "mine");
    };
    await bridge.status();
    assert.equal(await change(() => editor.start()), undefined);

    const mine = { description: "Mine", gate: "allowThirdPartyTools", run: () => ({}) };
    assert.match((await change(() => editor.tools.set("mine", mine))).description, /^\[BLOCKED]/);
    const allow = () => Object.assign(editor.security, { allowThirdPartyTools: true });
    assert.equal((await change(allow)).description, "Mine");
    assert.equal(await change(() => editor.tools.delete("mine")), undefined);
    await assert.rejects(bridge.call("mine"), /no tool is named/);

    const lists = editor.received("get-tool-details").length;
    editor.toolsChanged();
    await waitFor("another list", () => editor.received("get-tool-details").length > lists);
    await bridge.call("get-logs");
    assert.equal(bridge.listChanges, 4, "the same list again is no change");
  });
}

test("over HTTP, the editor is told the name of each client before its call", async (t) => {
  const editor = await createEditor(t, "in-band");
  editor.tools.set("who", { description: "", run: () => ({ Name: editor.clientName }) });
  await editor.start();
  const env = { ...variables(editor), MCP_CLIENT_NAME: "nobody yet" };
  const { url } = await startServer(t, binary, [], { env });
  await waitFor("the first name", () => editor.clientName === "nobody yet");

  const older = await connectHttp(t, url);
  const versionNegotiation = { mode: { pin: "2026-07-28" } };
  const newer = new Client({ name: "newer", version: "1" }, { versionNegotiation });
  t.after(() => newer.close());
  await newer.connect(new StreamableHTTPClientTransport(new URL(url)));
  const names = [];
  for (const client of [older, newer, older]) {
    names.push((await client.callTool({ name: "who" })).structuredContent.Name);
  }
  assert.deepEqual(names, ["chapplin-tests", "newer", "chapplin-tests"]);
});

test("one id follows a call through the log, the editor, the events and its error", async (t) => {
  const editor = await createEditor(t);
  const bridge = await connect(t, editor);
  const [, id] = (await bridge.failure("run-tests")).match(/\(call (\S+)\)$/);
  assert.equal(editor.received("run-tests")[0].id, id);
  assert.equal((await bridge.status()).events[0].correlationId, id);
  await bridge.logged("run-tests: ");
  const lines = bridge.log().filter((line) => line.correlation_id === id);
  const seen = lines.map(({ level, operation }) => `${level} ${operation}`);
  assert.deepEqual(seen, ["INFO call", "WARN call"]);
  await bridge.logged("Looking for the editor");
});

test("the view shows the connection, and follows it", async (t) => {
  const editor = await createEditor(t);
  editor.tools.set("<b>", { description: "", run: () => assert.fail("<i>no</i>") });
  const bridge = await connect(t, editor);
  await bridge.failure("_b_");
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const { frame, errors } = await showTool(browser, bridge.client, "unity_status");
  await frame.getByRole("heading", { name: "Connected", exact: true }).waitFor();
  const facts = await frame.getByRole("definition").allTextContents();
  assert.deepEqual(facts.slice(0, 2), [`127.0.0.1:${editor.port}`, "chapplin-tests"]);
  assert.equal(await frame.getByText("blocked", { exact: true }).count(), 2);
  await frame.getByText(/^<b>: .*<i>no<\/i>$/).waitFor();

  editor.quit();
  await bridge.reaches("shut_down");
  await frame.getByRole("button", { name: "Refresh" }).click();
  await frame.getByText("Start Unity again").waitFor();
  await frame.getByLabel("Live").check();
  await editor.start();
  await frame.getByRole("heading", { name: "Connected", exact: true }).waitFor();
  await frame.getByText("UNITY_SHUTDOWN").waitFor();
  assert.deepEqual(errors, []);
});

test("the simulator runs a command against itself, and obeys typed words", async (t) => {
  const main = path.join(repository, "examples/unity-bridge/simulator/main.mjs");
  const env = variables(await createEditor(t));
  const demo = start(process.execPath, [main, binary, "--port", "0"], { env });
  t.after(() => demo.stop());
  const [, url] = await demo.printed(/listening on (http:[^\s"]+)/);
  await demo.printed(/CONNECTION_ESTABLISHED/);
  demo.child.stdin.write("add\nallow\n");
  await demo.printed(/11 listed, 0 blocked/);
  const client = await connectHttp(t, url);
  const count = { name: "count-objects", arguments: { Component: "Light" } };
  assert.deepEqual((await client.callTool(count)).structuredContent, { Count: 2 });
  demo.child.stdin.write("quit\n");
  await demo.printed(/UNITY_SHUTDOWN/);
  assert.equal(await demo.stop(), 0);
});
