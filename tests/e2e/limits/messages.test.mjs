// What real clients send is served, and whatever is damaged gets exactly one answer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { waitFor } from "../../support/process.mjs";
import { buildBinary } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { initialize, request, send } from "../runtime/wire.mjs";
import { answerTo, inEra, rawSocket, startStdio, toolCall } from "./support.mjs";

const binary = await buildBinary("workload");

/** Runs `check` with a function that sends text, or a message, and gives the answer. */
function onEveryTransport(name, check) {
  for (const era of [2025, 2026]) {
    test(`${name}, over HTTP in ${era}`, async (t) => {
      const { url } = await startServer(t, binary);
      await check(era, ({ headers, body }, text) => answerTo(url, { headers, body: text ?? body }));
    });
    test(`${name}, over stdio in ${era}`, async (t) => {
      const server = await startStdio(t, binary, era);
      await check(era, async ({ body }, text) => {
        const count = server.messages.length;
        server.write(text ?? body);
        return waitFor("an answer", () => server.messages[count]);
      });
    });
  }
}

onEveryTransport("slips are repaired, and other faults named", async (era, ask) => {
  const echo = (json) => {
    const call = toolCall(era, "echo", "ARGUMENTS");
    const answer = ask(call, JSON.stringify(call.body).replace('"ARGUMENTS"', json));
    return answer.then((it) => {
      assert.equal(it.id, call.body.id);
      return it.error?.message ?? it.result.structuredContent.result;
    });
  };
  for (const nothing of ["null", "[]", '""']) assert.deepEqual(await echo(nothing), {});
  assert.deepEqual(await echo(JSON.stringify('{"a":1}')), { a: 1 });
  const halves = String.raw`{"a":"x\ud83d","b":"\uDE00\ud83d\ude00","c":"\\ud83d"}`;
  assert.deepEqual(await echo(halves), { a: "x\ufffd", b: "\ufffd😀", c: "\\ud83d" });
  assert.match(await echo('{"a":1e999}'), /number out of range/);
  const nested = (levels) => `{"a":${"[".repeat(levels - 3)}${"]".repeat(levels - 3)}}`;
  assert.ok(Array.isArray((await echo(nested(127))).a));
  assert.match(await echo(nested(128)), /more than 127 levels/);
  assert.match(
    await echo(`{"a":"${"x".repeat(17 << 20)}"}`).catch(String),
    /--max-body|EPIPE|RESET/,
  );

  const batch = await ask(inEra(era, "ping"), JSON.stringify([request("ping")]));
  assert.match(batch.error.message, /batches are not served/);
  assert.ok(!("id" in batch), "an unknown id is left out");
  const { error } = await ask(inEra(era, "completion/complete", { argument: { name: 7 } }));
  assert.deepEqual([error.code, /argument|ref/.test(error.message)], [-32602, true]);
});

test("a malformed `initialize` is told which field", async (t) => {
  const body = initialize();
  delete body.params.clientInfo.version;
  const stdio = await startStdio(t, binary, 2026);
  const { url } = await startServer(t, binary);
  for (const { id, error } of [await stdio.ask(body), await answerTo(url, { body })]) {
    assert.deepEqual([id, error.code], [body.id, -32602]);
    assert.match(error.message, /`clientInfo.version`: missing; expected a string$/);
  }
  assert.ok((await stdio.ask(initialize())).result);
});

test("the error for a wrong parameter is short, however long its name", async (t) => {
  const { url } = await startServer(t, binary);
  const call = inEra(2025, "completion/complete", {
    ref: { type: "ref/prompt", name: "any" },
    argument: { name: "a", value: "" },
    context: { arguments: { ["😀".repeat(10_000)]: 1234567890 } },
  });
  const { error } = await answerTo(url, call);
  const [, problem] = error.message.match(/^completion\/complete: (.*context\.arguments.*)$/s);
  assert.equal(Buffer.byteLength(problem), 300, problem);
});

test("a wrong parameter is named, in every method", async (t) => {
  const stdio = await startStdio(t, binary, 2025);
  const argument = { name: "a", value: "b" };
  for (const [method, params, name] of [
    ["prompts/get", { name: 7 }, "`name`"],
    ["prompts/get", { name: "a", arguments: 7 }, "`arguments`"],
    ["resources/read", {}, "`uri`"],
    ["resources/subscribe", { uri: [] }, "`uri`"],
    ["completion/complete", { ref: { type: "ref/prompt" }, argument }, "`ref.name`"],
    ["logging/setLevel", { level: "loud" }, "`level`"],
  ]) {
    const { error } = await stdio.ask(request(method, params));
    assert.equal(error.code, -32602, method);
    assert.ok(error.message.includes(name), error.message);
  }
});

test("an empty list stands for an empty object, and a null token asks for no progress", async (t) => {
  const stdio = await startStdio(t, binary, 2026);
  const body = initialize();
  body.params.capabilities = { sampling: [] };
  assert.ok((await stdio.ask(body)).result);
  assert.ok((await stdio.ask({ ...request("tools/list"), params: [] })).result.tools);

  stdio.write(request("tools/call", { name: "hold", _meta: { progressToken: null } }));
  stdio.write(request("tools/call", { name: "hold", _meta: { progressToken: 7 } }));
  const tokens = () =>
    stdio.messages.filter((it) => it.method).map((it) => it.params.progressToken);
  await waitFor("progress", () => tokens().includes(7));
  await stdio.ask(request("ping"));
  assert.deepEqual(tokens(), [7]);
});

test("any Accept that can be met is served, at `/mcp/` too", async (t) => {
  const { url } = await startServer(t, binary);
  const [JSON_TYPE, EVENTS] = ["application/json", "text/event-stream"];
  for (const [accept, expected] of [
    ["*/*", JSON_TYPE],
    ["", JSON_TYPE],
    ["Application/JSON;q=0.9", JSON_TYPE],
    ["application/*, text/event-stream;q=0", JSON_TYPE],
    [EVENTS, EVENTS],
  ]) {
    const { headers, body } = toolCall(2026, "echo", { text: "a\u2028b\u2029\u0085" });
    const reply = await send(`${url}/`, { headers: { ...headers, accept }, body });
    assert.equal(reply.headers["content-type"], expected, accept);
    assert.equal(
      (await reply.message()).result.structuredContent.result.text,
      "a\u2028b\u2029\u0085",
    );
    assert.doesNotMatch(reply.body, /[\u0085\u2028\u2029]/);
  }
  const html = await send(url, { headers: { accept: "text/html" }, body: request("ping") });
  assert.equal(html.status, 406);

  const { headers, body } = toolCall(2025, "ask");
  const asked = await answerTo(url, { headers: { ...headers, accept: JSON_TYPE }, body });
  assert.match(asked.result.content[0].text, /needs a client that supports elicitation/);
});

test("an unknown version or log level is refused", async (t) => {
  const { url } = await startServer(t, binary);
  for (const method of ["GET", "DELETE"]) {
    for (const version of ["1999-01-01", "junk"]) {
      const headers = { "mcp-session-id": "a", "mcp-protocol-version": version };
      assert.equal((await send(url, { method, headers })).status, 400);
    }
  }
  const _meta = { "io.modelcontextprotocol/logLevel": "loud" };
  const { error } = await answerTo(url, inEra(2026, "tools/call", { name: "echo", _meta }));
  assert.equal(error.code, -32602);
});

test("an update reaches a subscriber under the spelling that it used", async (t) => {
  const server = await startStdio(t, binary, 2025);
  await server.ask(request("resources/subscribe", { uri: "NOTE://a/caf%c3%a9" }));
  await server.ask(toolCall(2025, "touch", { uri: "note://a/café" }).body);
  const update = await waitFor("it", () => server.messages.find((it) => it.params?.uri));
  assert.equal(update.params.uri, "NOTE://a/caf%c3%a9");
});

/** 400 requests, each with its id first and the rest damaged at random. */
function damaged(era, seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % limit;
  };
  const pick = (list) => list[below(list.length)];
  const values = [null, 7, -1.5, "", "echo", true, [], {}, [[]], { uri: 1 }];
  const pieces = ['"', "\\", "\\ud83d", "{", "}", "[", "]", ",", ":", "1e999", "\0", "é", "null"];
  return Array.from({ length: 400 }, () => {
    const { headers, body } = pick([
      () => toolCall(era, "echo", { a: [1, { b: "c" }] }),
      () => inEra(era, "resources/read", { uri: "note://a" }),
      () => inEra(era, "prompts/get", { name: "none", arguments: {} }),
      () => inEra(era, "completion/complete", { ref: {}, argument: { name: "a", value: "" } }),
      () => inEra(era, "tools/list", { cursor: "0" }),
    ])();
    const { id, ...rest } = body;
    const owner = pick([rest, rest.params, rest.params._meta ?? rest.params]);
    if (below(2)) owner[pick(Object.keys(owner))] = pick([...values, undefined]);
    let text = JSON.stringify(rest).slice(1);
    for (let cuts = below(3); cuts > 0; cuts--) {
      const at = below(text.length + 1);
      text = text.slice(0, at) + pick(["", ...pieces]) + text.slice(at + pick([0, 1, 3, 999]));
    }
    return { id, headers, body: `{"id":${id},${text}` };
  });
}

for (const era of [2025, 2026]) {
  test(`every damaged request of ${era} gets exactly one answer`, async (t) => {
    const stdio = await startStdio(t, binary, era);
    const http = await startServer(t, binary);
    const requests = damaged(era, era);
    for (const { id, headers, body } of requests) {
      stdio.write(body);
      const answer = await answerTo(http.url, { headers, body });
      assert.equal(answer.id, id, body);
      assert.ok("result" in answer !== "error" in answer, body);
    }
    for (const { id } of requests) await stdio.answer(id);
    await (await rawSocket(http.url, "\0\xff\r\n\r\n")).ended;
    stdio.child.stdin.end();
    assert.deepEqual([await stdio.exit, await http.stop()], [0, 0]);
    const ids = stdio.messages.slice(era === 2025 ? 1 : 0).map((it) => it.id);
    assert.deepEqual(ids.sort(), requests.map((it) => it.id).sort());
    assert.doesNotMatch(stdio.stderr + http.stderr, /panicked/);
  });
}
