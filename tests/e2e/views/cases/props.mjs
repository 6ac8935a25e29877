// What the host tells a view, and the hooks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { CAPABILITIES } from "../../../support/host.mjs";
import { eventually, PALETTE, structured } from "../support.mjs";

const FAILURE = { content: [{ type: "text", text: "no such hue" }], isError: true };

export function propsCases(show) {
  test("props follow a call through each of its states", async (t) => {
    const view = await show(t, "probe");
    const props = view.json("props");
    assert.deepEqual(await props(), { pending: true });

    await view.bridge("sendToolInputPartial", { arguments: { hue: 2 } });
    await eventually(props, { pending: true, partialInput: { arguments: { hue: 2 } } });

    const input = { arguments: { hue: 210 } };
    await view.bridge("sendToolInput", input);
    await eventually(props, { pending: true, input });

    const output = { ...structured(PALETTE), _meta: { secret: 1 } };
    await view.bridge("sendToolResult", output);
    await eventually(props, { pending: false, input, output });

    // A host that passes on the text alone.
    await view.bridge("sendToolResult", { content: output.content });
    await eventually(props, { pending: false, input, output: structured(PALETTE) });

    const prose = { content: [{ type: "text", text: "{ not JSON" }] };
    await view.bridge("sendToolResult", prose);
    await eventually(props, { pending: false, input, output: prose });

    await view.bridge("sendToolResult", FAILURE);
    await eventually(props, { pending: false, input, output: FAILURE, error: "no such hue" });

    await view.bridge("sendToolInput", {});
    await eventually(props, { pending: true, input: { arguments: {} } });
    const cancelled = { reason: "user" };
    await view.bridge("sendToolCancelled", cancelled);
    await eventually(props, { pending: false, input: { arguments: {} }, cancelled });

    assert.deepEqual(await view.sent("tools/call"), []);
    assert.deepEqual(view.errors, []);
  });

  test("late components and listeners hear what came straight after the handshake", async (t) => {
    const result = structured(PALETTE);
    const view = await show(t, "probe", { input: { hue: 1 }, result });
    await eventually(view.json("context"), { theme: "light" });
    await view.run(() => {
      window.heard = [];
      const listener = (params) => heard.push(params);
      // As React's StrictMode does.
      const leftover = () => {};
      app.addEventListener("toolinput", leftover);
      app.removeEventListener("toolinput", leftover);
      for (const name of ["toolinput", "toolresult", "toolcancelled", "toollistchanged"]) {
        app.addEventListener(name, listener);
        app.addEventListener(name, listener);
      }
      app.removeEventListener("toolcancelled", listener);
      app.addEventListener("resourcelistchanged", () => heard.push("resources"));
      app.addEventListener("promptlistchanged", () => heard.push("prompts"));
    });
    await view.bridge("sendToolCancelled", {});
    for (const kind of ["Tool", "Resource", "Prompt"]) await view.bridge(`send${kind}ListChanged`);
    const heard = [{ arguments: { hue: 1 } }, result, {}, "resources", "prompts"];
    await eventually(() => view.run(() => heard), heard);

    await view.bridge("sendHostContextChange", { locale: "fr" });
    await eventually(view.json("context"), { theme: "light", locale: "fr" });
  });

  test("a tool call has pending, error and data, and the last call wins", async (t) => {
    const calls = [];
    const callTool = () => new Promise((resolve, reject) => calls.push({ resolve, reject }));
    const view = await show(t, "probe", { callTool });
    const state = view.json("tool");
    async function call() {
      const count = calls.length;
      await view.run(() => {
        window.outcomes = [...(window.outcomes ?? []), call({ hue: 5 })];
      });
      await eventually(() => calls.length, count + 1);
      return calls[count];
    }

    assert.deepEqual(await state(), { pending: false });
    const first = await call();
    await eventually(state, { pending: true });
    const second = await call();
    second.resolve(structured(PALETTE));
    await eventually(state, { pending: false, data: PALETTE });
    first.resolve(structured({ stale: true }));

    (await call()).resolve(FAILURE);
    await eventually(state, { pending: false, data: PALETTE, error: "no such hue" });
    (await call()).reject(new Error("the server is gone"));
    await eventually(async () => /the server is gone/.test((await state()).error), true);

    const outcomes = await view.run(() => Promise.all(outcomes));
    const data = outcomes.map((result) => result?.structuredContent);
    assert.deepEqual(data, [{ stale: true }, PALETTE, undefined, undefined]);
    assert.deepEqual((await state()).data, PALETTE);
    assert.deepEqual(view.errors, []);
  });

  test("view state is restored, merged and saved", async (t) => {
    const hostContext = { viewState: { count: 4 } };
    const view = await show(t, "probe", { hostContext, hold: true });
    await view.run(() => setState(({ count }) => ({ count: count + 1 })));
    await view.release();
    await eventually(view.json("state"), { count: 5, label: "new" });
    await view.run(() => setState({ label: "old" }));
    await eventually(view.json("state"), { count: 5, label: "old" });
    const saved = async () => (await view.sent("ui/set-view-state")).map((it) => it.params.state);
    await eventually(saved, [{ count: 5 }, { count: 5, label: "old" }]);
    await eventually(() => view.run(() => app.getHostContext().viewState), (await saved())[1]);
  });

  test("what the host lacks is refused or kept local, and never sent", async (t) => {
    const { viewState, downloadFile, sampling, ...capabilities } = CAPABILITIES;
    const hostContext = { displayMode: "inline", availableDisplayModes: ["inline"] };
    const view = await show(t, "probe", { capabilities, hostContext });
    await view.run(() => setState({ count: 1 }));
    await eventually(view.json("state"), { count: 1, label: "new" });
    const outcomes = await view.run(() =>
      Promise.all([
        app.supports("openLinks"),
        app.supports("downloadFile"),
        app.requestDisplayMode({ mode: "fullscreen" }),
        app.downloadFile({ contents: [] }).catch(String),
        app.setViewState({}).catch(String),
        app.createSamplingMessage({ messages: [], maxTokens: 1 }).catch(String),
      ]),
    );
    const refusal = (feature) => `Error: The host does not support \`${feature}\``;
    const refusals = ["downloadFile", "viewState", "sampling"].map(refusal);
    assert.deepEqual(outcomes, [true, false, { mode: "inline" }, ...refusals]);
    const requests = (await view.sent()).filter((message) => "id" in message);
    assert.deepEqual(
      requests.map((request) => request.method),
      ["ui/initialize"],
    );
  });
}
