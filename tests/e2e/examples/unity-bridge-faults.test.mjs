// examples/unity-bridge, when the editor goes away, takes long, or sends what it should not.

import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { describe, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { frame } from "../../../examples/unity-bridge/simulator/editor.mjs";
import { releasedTools } from "../../../examples/unity-bridge/simulator/released-tools.mjs";
import { waitFor } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";
import { addSlowTool, connect, createEditor, DIALECTS } from "./unity-bridge.support.mjs";

const UNKNOWN = /^The outcome is unknown.*will not be sent again/;
const MIB = 1024 * 1024;

/** The changes of state so far, oldest first. */
async function history(bridge) {
  const operations = (await bridge.status()).events.map((event) => event.operation);
  return operations.filter((operation) => /^[A-Z_]+$/.test(operation)).reverse();
}

/** Has `send(socket, bytes)` stand in for the editor's next frame. */
function onNextFrame(editor, send) {
  editor.write = (socket, bytes) => {
    delete editor.write;
    send(socket, bytes);
  };
}

async function dialPushes(t, bridge) {
  const [host, port] = (await bridge.status()).pushAddress.split(":");
  assert.equal(host, "127.0.0.1");
  const socket = net.connect({ host, port, noDelay: true }).resume();
  socket.on("error", () => socket.destroy());
  t.after(() => socket.destroy());
  await once(socket, "connect");
  return socket;
}

/** The pauses only make separate reads likely. No result depends on them. */
async function dribble(socket, bytes) {
  for (const byte of bytes) {
    socket.write(Buffer.of(byte));
    await delay(1);
  }
}

for (const dialect of DIALECTS) {
  describe(`the three losses (${dialect})`, () => {
    test("a reload loses the call that was out, and holds the others", async (t) => {
      const editor = await createEditor(t, dialect);
      const slow = addSlowTool(editor);
      const bridge = await connect(t, editor);
      const lost = bridge.failure("slow");
      await slow.started();
      const queued = bridge.call("get-logs");
      await bridge.logged("get-logs started");

      editor.beginReload();
      assert.match(await lost, UNKNOWN);
      assert.match(await lost, /The editor is reloading/);
      const { state, advice } = await bridge.status();
      assert.deepEqual([state, advice], ["reloading", null]);
      const meanwhile = bridge.call("unity-search");
      const orphan = bridge.failure("clear-console");
      await bridge.logged("clear-console started");
      editor.tools.delete("clear-console");

      const before = editor.requests.length;
      await editor.endReload();
      assert.deepEqual([(await queued).TotalCount, (await meanwhile).TotalCount], [3, 4]);
      assert.match(await orphan, /^The call was not sent. The editor no longer has this tool/);
      assert.equal(editor.requests[before].method, "set-client-name");
      const counts = ["slow", "get-logs", "clear-console"].map((it) => editor.received(it).length);
      assert.deepEqual(counts, [1, 1, 0]);
      assert.deepEqual((await history(bridge)).slice(1), [
        "DOMAIN_RELOAD",
        "DOMAIN_RELOAD_RECOVERED",
      ]);
    });

    const quit = ["UNITY_SHUTDOWN", /has quit, or .* stopped.*Start Unity again.*start the server/];
    const stop = ["USER_DISCONNECT", /has disconnected.*uLoopMCP and start the server again/];
    for (const [act, operation, advice] of [
      ["stop", ...(dialect === "push" ? stop : quit)],
      ["quit", ...quit],
    ]) {
      test(`${act}: ${operation} tells every caller what the user must do`, async (t) => {
        const editor = await createEditor(t, dialect);
        const slow = addSlowTool(editor);
        const bridge = await connect(t, editor);
        const lost = bridge.failure("slow");
        await slow.started();
        const queued = bridge.failure("get-logs");
        await bridge.logged("get-logs started");

        editor[act]();
        assert.match(await lost, UNKNOWN);
        const unsent = [await queued, await bridge.failure("get-logs")];
        for (const message of unsent) assert.match(message, /^The call was not sent/);
        for (const message of [await lost, ...unsent]) assert.match(message, advice);
        assert.equal((await bridge.names()).length, 14, "the tools stay listed");

        await editor.start();
        await bridge.reaches("connected");
        await bridge.call("compile");
        assert.deepEqual([editor.received("slow").length, editor.received("get-logs")], [1, []]);
        assert.deepEqual((await history(bridge)).slice(1), [operation, "CONNECTION_ESTABLISHED"]);
      });
    }
  });
}

describe("with no push connection", () => {
  test("calls wait out a reload that could not be announced", async (t) => {
    const editor = await createEditor(t);
    editor.dialsAtOnce = false;
    const bridge = await connect(t, editor, { UNITY_GRACE_SECONDS: "3600" });
    editor.beginReload();
    await bridge.reaches("reconnecting");
    const call = bridge.call("get-logs");
    await bridge.logged("get-logs started");
    // Many polls, at none of which the bridge may give up.
    await delay(1000);
    await editor.endReload();
    assert.equal((await call).TotalCount, 3);
    assert.ok(!(await history(bridge)).includes("USER_DISCONNECT"));
  });

  test("an editor that stays away becomes a disconnect", async (t) => {
    const editor = await createEditor(t, "in-band");
    const bridge = await connect(t, editor, { UNITY_GRACE_SECONDS: "0.2" });
    editor.crash();
    await bridge.logged("is reconnecting");
    assert.match(
      await bridge.failure("get-logs"),
      /^The call was not sent.*start the server again/,
    );
  });
});

describe("a compile that waits for the reload", { concurrency: true }, () => {
  async function released(t, { without, env } = {}) {
    const editor = await createEditor(t, "in-band");
    const root = scratchFolder();
    editor.reloadMs = 700;
    for (const entry of Object.entries(releasedTools(root))) editor.tools.set(...entry);
    editor.tools.delete(without);
    return { editor, bridge: await connect(t, editor, env?.(root)) };
  }
  const lost = { WaitForDomainReload: true, ForceRecompile: true };

  for (const ForceRecompile of [false, true]) {
    test(`gives its result afterwards, with the reply ${ForceRecompile ? "lost" : "sent"}`, async (t) => {
      const { editor, bridge } = await released(t);
      const result = await bridge.call("compile", { ...lost, ForceRecompile, RequestId: "../x" });
      assert.equal(result.Success, true);
      assert.equal((await history(bridge)).at(-1), "DOMAIN_RELOAD_RECOVERED");
      assert.equal(editor.received("compile").length, 1);
    });
  }

  test("needs the project's folder, from the editor or from a variable", async (t) => {
    const env = (root) => ({ UNITY_PROJECT_PATH: root });
    const told = await released(t, { without: "get-version", env });
    assert.equal((await told.bridge.call("compile", lost)).Success, true);
    const untold = await released(t, { without: "get-version" });
    assert.match(await untold.bridge.failure("compile", lost), UNKNOWN);
  });
});

describe("announcements", () => {
  test("a reply that follows the announcement of a reload still counts", async (t) => {
    const editor = await createEditor(t);
    const slow = addSlowTool(editor);
    const bridge = await connect(t, editor);
    const call = bridge.call("slow");
    await slow.started();
    editor.push("DOMAIN_RELOAD");
    await bridge.reaches("reloading");
    slow.finish();
    assert.deepEqual(await call, { Done: true });
  });

  test("an editor that announces a loss, but stays, is found again", async (t) => {
    const editor = await createEditor(t);
    const bridge = await connect(t, editor, { UNITY_HEARTBEAT_SECONDS: "0.05" });
    editor.push("USER_DISCONNECT");
    await waitFor("the recovery", async () => (await history(bridge)).length === 3);
    assert.deepEqual((await history(bridge)).slice(1), [
      "USER_DISCONNECT",
      "CONNECTION_ESTABLISHED",
    ]);
  });

  test("a push that comes after the close still tells its cause", async (t) => {
    const editor = await createEditor(t, "in-band");
    const bridge = await connect(t, editor);
    const pushes = await dialPushes(t, bridge);
    const clientInfo = { unityVersion: "6", projectPath: "/game" };
    pushes.write(
      `${JSON.stringify({ type: "CONNECTION_ESTABLISHED", payload: { clientInfo } })}\n`,
    );
    await bridge.until("the greeting", (status) => status.project);
    editor.crash();
    await bridge.reaches("disconnected");
    pushes.write('{"type":"UNITY_SHUTDOWN"}\n');
    await bridge.reaches("shut_down");
  });

  test("pushes may be split or merged, and a stranger is hung up on", async (t) => {
    const bridge = await connect(t, await createEditor(t, "in-band"));
    const quit = '{"type":"UNITY_SHUTDOWN"}\n';
    for (const start of ["POST / HTTP/1.1\r\n\r\n", " ".repeat(MIB + 1)]) {
      const stranger = await dialPushes(t, bridge);
      stranger.write(start + quit);
      await waitFor("the hang-up", () => stranger.destroyed);
    }

    const pushes = await dialPushes(t, bridge);
    const payload = { clientInfo: { unityVersion: "6", projectPath: "C:\\ゲーム" } };
    const line = JSON.stringify({ type: "CONNECTION_ESTABLISHED", payload });
    await dribble(pushes, Buffer.from(`\ufeff${line}\r\n`));
    const { project } = await bridge.until("the project", (status) => status.project);
    assert.deepEqual(project, { unityVersion: "6", path: "C:\\ゲーム" });
    pushes.write('{"type":"SOMETHING_NEW"}\n\n{"type":"DOMAIN_RELOAD","payload":null}\n');
    await bridge.reaches("reloading");
    assert.deepEqual(await history(bridge), ["CONNECTION_ESTABLISHED", "DOMAIN_RELOAD"]);
  });
});

describe("frames", () => {
  test("may be split anywhere, merged, and hold any text", async (t) => {
    const editor = await createEditor(t, "in-band");
    const bridge = await connect(t, editor);
    onNextFrame(editor, dribble);
    const { Logs } = await bridge.call("get-logs", { SearchText: "🐌" });
    assert.equal(Logs[0].Message, "スライム has no route 🐌");

    editor.tools.delete("compile");
    const others = [{ id: "stray", result: {} }, { method: "notifications/unknown" }].map(frame);
    const notice = frame({ method: "notifications/tools/list_changed" });
    onNextFrame(editor, (socket, reply) => socket.write(Buffer.concat([...others, reply, notice])));
    assert.equal((await bridge.call("get-logs")).TotalCount, 3);
    await waitFor("the new list", async () => !(await bridge.names()).includes("compile"));
    assert.deepEqual(await history(bridge), ["CONNECTION_ESTABLISHED"]);
  });

  test("a bad one costs one call, and the bridge reconnects", async (t) => {
    const editor = await createEditor(t, "in-band");
    const bridge = await connect(t, editor);
    const faults = [
      [`Content-Length: ${MIB + 1}\r\n\r\n`, /1048577 bytes, over the limit.*ask for less/],
      ["Content-Length: many\r\n\r\n{}", /without exactly one valid Content-Length/],
      ["x".repeat(2000), /a header of more than 1024 bytes/],
      ["Content-Length: 5\r\n\r\n{nope", /not JSON/],
      [Buffer.from('Content-Length: 3\r\n\r\n"\xff"', "latin1"), /not JSON/],
      [`Content-Length: 9999\r\n\r\n${"[".repeat(9999)}`, /not JSON: recursion limit/],
    ];
    for (const [bytes, reason] of faults) {
      onNextFrame(editor, (socket) => socket.write(bytes));
      const message = await bridge.failure("compile");
      assert.match(message, UNKNOWN);
      assert.match(message, reason);
      assert.equal((await bridge.call("get-logs")).TotalCount, 3);
    }
    assert.equal(editor.received("compile").length, faults.length);
    assert.ok(!(await history(bridge)).includes("USER_DISCONNECT"));

    const error = { code: -32603, message: "Internal error", data: { message: "Unreadable" } };
    onNextFrame(editor, (socket) => socket.write(frame({ id: null, error })));
    assert.match(await bridge.failure("compile"), /Internal error: Unreadable/);
    onNextFrame(editor, (socket, reply) => socket.end(reply.subarray(0, -1)));
    assert.match(await bridge.failure("compile"), UNKNOWN);
  });

  test("a call may be large, but one that the editor would refuse is not sent", async (t) => {
    const editor = await createEditor(t);
    const bridge = await connect(t, editor, { UNITY_DEV_TOOLS: "1" });
    const Message = "敵".repeat(349_000);
    assert.ok((await bridge.call("ping", { Message })).Message.endsWith(Message));
    const refusal = await bridge.failure("get-logs", { SearchText: "敵".repeat(350_000) });
    assert.match(refusal, /^The call was not sent.*at most 1048576/);
    assert.deepEqual(editor.received("get-logs"), []);
  });
});

describe("time", { concurrency: true }, () => {
  test("a slow call outlasts many heartbeats, and reports progress", async (t) => {
    const editor = await createEditor(t);
    const slow = addSlowTool(editor);
    const bridge = await connect(t, editor, { UNITY_HEARTBEAT_SECONDS: "0.05" });
    const reports = [];
    const call = bridge.call("slow", {}, { onprogress: ({ message }) => reports.push(message) });
    await waitFor("progress", () => reports.includes("The editor is busy with slow."));
    const { state, running } = await bridge.status();
    assert.deepEqual([state, running], ["connected", "slow"]);
    slow.finish();
    assert.deepEqual(await call, { Done: true });
    assert.deepEqual(await history(bridge), ["CONNECTION_ESTABLISHED"]);
  });

  test("a cancelled call is never sent, or else its reply goes to nobody", async (t) => {
    const editor = await createEditor(t);
    const slow = addSlowTool(editor);
    const bridge = await connect(t, editor);
    const cancel = new AbortController();
    const out = assert.rejects(bridge.call("slow", {}, { signal: cancel.signal }));
    await slow.started();
    const queued = assert.rejects(bridge.call("clear-console", {}, { signal: cancel.signal }));
    await bridge.logged("clear-console started");
    cancel.abort();
    await Promise.all([out, queued]);
    await Promise.all(["slow", "clear-console"].map((it) => bridge.logged(`${it} was cancelled`)));
    slow.finish();
    assert.equal((await bridge.call("get-logs")).TotalCount, 3);
    assert.deepEqual(editor.received("clear-console"), []);
  });

  test("the editor's own timeout comes through", async (t) => {
    const editor = await createEditor(t);
    addSlowTool(editor);
    const bridge = await connect(t, editor);
    const message = await bridge.failure("slow", { TimeoutSeconds: 0.01 });
    assert.match(message, /Request timeout: slow ran out of time/);
  });

  test("the bridge's timeout leaves the outcome unknown, and frees the line", async (t) => {
    const editor = await createEditor(t);
    addSlowTool(editor);
    const bridge = await connect(t, editor, { UNITY_TIMEOUT_SECONDS: "4" });
    const message = await bridge.failure("slow");
    assert.match(message, UNKNOWN);
    assert.match(message, /did not answer within 4s \(UNITY_TIMEOUT_SECONDS\)/);
    await bridge.reaches("connected");
    await bridge.call("get-logs");
    assert.equal(editor.received("slow").length, 1);
  });

  test("a reload that never ends becomes a disconnect", async (t) => {
    const editor = await createEditor(t);
    const bridge = await connect(t, editor, { UNITY_TIMEOUT_SECONDS: "4" });
    editor.beginReload();
    await bridge.logged("The editor is reloading");
    assert.match(await bridge.failure("get-logs"), /^The call was not sent/);
    await bridge.reaches("disconnected");
  });
});
