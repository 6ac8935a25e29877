// What a view asks of its host.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, structured } from "../support.mjs";

const TEXT = { type: "text", text: "hello" };
const FILE = { uri: "file:///a.txt", text: "a" };

/** Method of `useApp()`, its parameters, the method on the wire, and the host's answer. */
const REQUESTS = [
  ["callServerTool", { name: "greet", arguments: { a: 1 } }, "tools/call", structured({ b: 2 })],
  ["readServerResource", { uri: FILE.uri }, "resources/read", { contents: [FILE] }],
  ["listServerResources", { cursor: "2" }, "resources/list", { resources: [] }],
  ["listServerResourceTemplates", {}, "resources/templates/list", { resourceTemplates: [] }],
  ["listServerPrompts", {}, "prompts/list", { prompts: [{ name: "welcome" }] }],
  ["sendMessage", { role: "user", content: [TEXT] }, "ui/message", {}],
  ["updateModelContext", { structuredContent: { a: 1 } }, "ui/update-model-context", {}],
  ["openLink", { url: "https://example.com/" }, "ui/open-link", { isError: true }],
  ["downloadFile", { contents: [{ type: "resource", resource: FILE }] }, "ui/download-file", {}],
  ["requestDisplayMode", { mode: "fullscreen" }, "ui/request-display-mode", { mode: "fullscreen" }],
  [
    "createSamplingMessage",
    { messages: [{ role: "user", content: TEXT }], maxTokens: 9 },
    "sampling/createMessage",
    { role: "assistant", model: "m", content: TEXT },
  ],
];

export function requestCases(show) {
  test("calls to several tools share a state, in which no failure is lost", async (t) => {
    const waiting = {};
    const callTool = ({ name }) =>
      new Promise((resolve) => Object.assign(waiting, { [name]: resolve }));
    const view = await show(t, "probe", { callTool });
    await view.run(() => {
      window.results = Promise.all([callAny("first"), callAny("second", { a: 1 })]);
    });
    await eventually(() => Object.keys(waiting).sort(), ["first", "second"]);
    waiting.first({ content: [TEXT], isError: true });
    await eventually(view.json("tools"), { pending: true, error: "hello" });
    waiting.second(structured({ b: 2 }));
    await eventually(view.json("tools"), { pending: false, error: "hello" });
    assert.deepEqual(await view.run(() => results), [undefined, structured({ b: 2 })]);

    await view.run(() => void callAny("third"));
    await eventually(view.json("tools"), { pending: true });
  });

  test("a result that is still running is waited for, with its progress", async (t) => {
    const running = structured({ stillRunning: { taskId: "t1" } });
    const answers = [running, structured({ b: 2 })];
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const callTool = () => released.then(() => answers.shift());
    const view = await show(t, "probe", { callTool, input: {}, result: running });
    await eventually(async () => (await view.sent("tools/call")).length, 1);
    const [{ params }] = await view.sent("tools/call");
    assert.deepEqual([params.name, params.arguments], ["wait_for_task", { taskId: "t1" }]);
    const progress = { progress: 1, message: "Mixing" };
    await view.bridge("notification", {
      method: "notifications/progress",
      params: { ...progress, ...params._meta },
    });
    await eventually(view.json("props"), { pending: true, input: { arguments: {} }, progress });
    release();
    await eventually(async () => (await view.json("props")()).output, structured({ b: 2 }));
  });

  test("every request and notification reaches the host, after the handshake", async (t) => {
    const handlers = Object.fromEntries(REQUESTS.map(([, , wire, answer]) => [wire, () => answer]));
    const view = await show(t, "probe", { handlers, hold: true });
    await view.run((requests) => {
      window.answers = Promise.all(requests.map(([name, params]) => app[name](params)));
      app.sendLog({ level: "info", data: { at: new Date(0) } });
      app.requestTeardown();
    }, REQUESTS);
    await view.release();

    const answers = REQUESTS.map(([, , , answer]) => answer);
    assert.deepEqual(await view.run(() => answers), answers);
    const [initialize, initialized] = await view.sent();
    assert.deepEqual(initialize.params, {
      appInfo: { name: "probe", version: "2.0.0" },
      appCapabilities: {
        tools: { listChanged: true },
        availableDisplayModes: ["inline", "fullscreen"],
      },
      protocolVersion: "2026-01-26",
    });
    assert.equal(initialized.method, "ui/notifications/initialized");
    for (const [, params, wire] of REQUESTS) {
      const sent = (await view.sent(wire)).map(({ params: { _meta, ...rest } }) => rest);
      assert.deepEqual(sent, [params]);
    }
    const [log] = await view.sent("notifications/message");
    assert.deepEqual(log.params.data, { at: "1970-01-01T00:00:00.000Z" });
    assert.equal((await view.sent("ui/notifications/request-teardown")).length, 1);

    const known = await view.run(async () => [
      await app.ping(),
      app.getHostVersion().name,
      app.getHostContext().displayMode,
    ]);
    assert.deepEqual(known, [{}, "test-host", "fullscreen"]);
    assert.deepEqual(view.errors, []);
  });

  test("a call reports progress, and can be cancelled or time out", async (t) => {
    const view = await show(t, "probe", { callTool: () => new Promise(() => {}) });
    await view.run(() => {
      const controller = new AbortController();
      const options = { signal: controller.signal, onprogress: (it) => Object.assign(window, it) };
      const outcome = app.callServerTool({ name: "greet" }, options).catch(() => "rejected");
      Object.assign(window, { controller, outcome });
    });
    await eventually(async () => (await view.sent("tools/call")).length, 1);
    const [{ id, params }] = await view.sent("tools/call");
    const progress = { progressToken: params._meta.progressToken, progress: 3, total: 4 };
    await view.bridge("notification", { method: "notifications/progress", params: progress });
    await eventually(() => view.run(() => [window.progress, window.total]), [3, 4]);

    assert.equal(await view.run(() => controller.abort() ?? outcome), "rejected");
    const late = await view.run(() =>
      app.callServerTool({ name: "greet" }, { timeout: 1 }).catch(String),
    );
    assert.match(late, /timed out/);
    const cancelled = async () =>
      (await view.sent("notifications/cancelled")).map((it) => it.params.requestId);
    await eventually(cancelled, [id, id + 1]);
  });

  test("a module may await a call while it loads", async (t) => {
    const view = await show(t, "early", { callTool: () => structured({ message: "Hello" }) });
    await view.frame.getByText("Hello").waitFor();
    assert.equal((await view.bridge("listTools", {})).tools[0].name, "early");
    assert.equal((await view.sent("ui/initialize")).length, 1);
    assert.equal((await view.bridge("getAppVersion")).name, "early");
    assert.deepEqual(view.errors, []);
  });
}
