// What a host asks of a view, and who may ask.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support.mjs";

export function hostCases(show) {
  test("the host can list and call the view's tools, and tear it down", async (t) => {
    const view = await show(t, "probe", { hostContext: { viewState: null } });
    const plain = { type: "object", properties: { to: { type: "number" } } };
    await view.run((plain) => {
      const inputSchema = z.object({ by: z.number().default(2) });
      window.zoom = app.registerTool("zoom", { description: "Zoom", inputSchema }, ({ by }) => ({
        content: [],
        structuredContent: { by },
      }));
      app.registerTool("pan", { inputSchema: plain }, ({ to }) => {
        throw new Error(`cannot reach ${to}`);
      });
    }, plain);

    const { tools } = await view.bridge("listTools", {});
    assert.equal(tools[0].description, "Zoom");
    assert.deepEqual(tools[0].inputSchema.properties, { by: { type: "number", default: 2 } });
    assert.deepEqual(tools[1], { name: "pan", inputSchema: plain });
    const call = (name, input) => view.bridge("callTool", { name, arguments: input });
    assert.deepEqual((await call("zoom", {})).structuredContent, { by: 2 });
    const invalid = await call("zoom", { by: "far" });
    assert.equal(invalid.isError, true);
    assert.match(invalid.content[0].text, /^by: /);
    const content = [{ type: "text", text: "cannot reach 9" }];
    assert.deepEqual(await call("pan", { to: 9 }), { content, isError: true });
    await view.run(() => zoom.remove());
    await assert.rejects(call("zoom", {}), /No tool is named zoom/);
    assert.equal((await view.sent("notifications/tools/list_changed")).length, 3);

    assert.deepEqual(await view.bridge("request", { method: "ping" }), {});
    await assert.rejects(view.bridge("request", { method: "roots/list" }), /not found/i);

    assert.deepEqual(await view.bridge("teardownResource", {}), {});
    await view.run(() => {
      app.onteardown = () => app.setViewState({ closed: true });
    });
    await view.bridge("teardownResource", {});
    assert.deepEqual(await view.run(() => app.getHostContext().viewState), { closed: true });
  });

  test("only the parent window is heard", async (t) => {
    const view = await show(t, "probe");
    const method = "ui/notifications/tool-cancelled";
    await view.run(async (method) => {
      const message = { jsonrpc: "2.0", method, params: {} };
      const delivered = new Promise((resolve) => addEventListener("message", resolve));
      postMessage(message, "*");
      await delivered;
    }, method);
    // What else a parent may post to its frames.
    await view.page.evaluate((method) => {
      for (const data of [null, "text", 7, { method }]) frames[0].postMessage(data, "*");
    }, method);
    await view.bridge("sendToolInput", { arguments: {} });
    await eventually(view.json("props"), { pending: true, input: { arguments: {} } });
    assert.equal(await view.frame.locator("#chapplin-error").count(), 0);
  });
}
