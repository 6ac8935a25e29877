// A bridge and its simulated editor, for the length of a test.

import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { SimulatedEditor } from "../../../examples/unity-bridge/simulator/editor.mjs";
import { connectStdio } from "../../support/client.mjs";
import { waitFor } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";

export const binary = await buildExample("unity-bridge");
export const OWN_TOOLS = ["unity_status", "wait_for_task", "cancel_task"];
export const DIALECTS = ["push", "in-band"];

/** Polls are quick. No other timer fires unless a test asks, so load cannot change a result. */
export function variables(editor) {
  return {
    UNITY_TCP_PORT: String(editor.port),
    UNITY_POLL_SECONDS: "0.02",
    UNITY_HEARTBEAT_SECONDS: "3600",
    UNITY_LIST_WAIT_SECONDS: "3600",
  };
}

/**
 * A port on which nothing listens. A connection that stays open on it keeps the system from giving
 * it to another program, which the bridge would then dial while the editor is away.
 */
async function reservePort(t) {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const near = net.connect(port, "127.0.0.1");
  const [[far]] = await Promise.all([once(server, "connection"), once(near, "connect")]);
  server.close();
  t.after(() => [near, far].map((socket) => socket.destroy()));
  return port;
}

/** A simulated editor, not yet started, that keeps every request it gets. */
export async function createEditor(t, dialect = "push") {
  const editor = new SimulatedEditor({ port: await reservePort(t), dialect, reloadMs: 0 });
  t.after(() => editor.crash());
  const answer = editor.answer.bind(editor);
  editor.requests = [];
  editor.answer = (request) => {
    editor.requests.push(request);
    return answer(request);
  };
  editor.received = (method) => editor.requests.filter((request) => request.method === method);
  return editor;
}

/** Adds the tool `slow`, whose calls go on until `finish()`. */
export function addSlowTool(editor) {
  const slow = { started: () => waitFor("the slow call", () => editor.received("slow").length) };
  const finished = new Promise((resolve) => {
    slow.finish = () => resolve({ Done: true });
  });
  const TimeoutSeconds = { Type: "number", initial: 3600 };
  editor.tools.set("slow", {
    description: "",
    parameters: { TimeoutSeconds },
    run: () => finished,
  });
  return slow;
}

/** Starts a bridge over stdio, whether or not the editor is there. */
export async function startBridge(t, editor, env = {}) {
  const options = { env: { ...variables(editor), ...env }, stderr: "pipe" };
  const client = await connectStdio(t, binary, options);
  let stderr = "";
  client.transport.stderr.setEncoding("utf8").on("data", (text) => {
    stderr += text;
  });
  const bridge = {
    client,
    listChanges: 0,
    names: async () => (await client.listTools()).tools.map((tool) => tool.name),
    status: () => bridge.call("unity_status"),
    /** Calls a tool that must succeed, and gives its output. */
    async call(name, args, options) {
      const result = await client.callTool({ name, arguments: args }, undefined, options);
      assert.ok(!result.isError, result.content[0].text);
      return result.structuredContent;
    },
    /** Calls a tool that must fail, and gives its message. */
    async failure(name, args) {
      const result = await client.callTool({ name, arguments: args });
      assert.ok(result.isError, result.content[0].text);
      return result.content[0].text;
    },
    /** Waits for a status that passes `test`. */
    until: (what, test) =>
      waitFor(what, async () => {
        const status = await bridge.status();
        return test(status) && status;
      }),
    reaches: (state) => bridge.until(state, (status) => status.state === state),
    /** The log so far. A line that is not JSON fails the test. */
    log: () => stderr.split("\n").slice(0, -1).map(JSON.parse),
    logged: (text) => waitFor(text, () => bridge.log().find((line) => line.message.includes(text))),
  };
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
    bridge.listChanges++;
  });
  return bridge;
}

/** Starts both, and waits until the greetings on both channels are over. */
export async function connect(t, editor, env) {
  await editor.start();
  const bridge = await startBridge(t, editor, env);
  await bridge.until(
    "the greetings",
    ({ state, project }) =>
      state === "connected" && (project || editor.dialect !== "push" || !editor.dialsAtOnce),
  );
  await bridge.call("get-provider-details");
  return bridge;
}
