// The official TypeScript clients against `examples/everything`: each era, over HTTP and over stdio.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { waitFor } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";

const binary = await buildExample("everything");
const info = { name: "chapplin-tests", version: "1.0.0" };

const ANSWERS = {
  "elicitation/create": ({ params }) => {
    if (params.mode === "url") return { action: "accept" };
    const asksColour = "color" in params.requestedSchema.properties;
    return { action: "accept", content: asksColour ? { color: "teal" } : { name: "Ada" } };
  },
  "sampling/createMessage": () => ({
    role: "assistant",
    model: "m",
    content: { type: "text", text: "Hello" },
  }),
  "roots/list": () => ({ roots: [{ uri: "file:///notes" }] }),
};
const SCHEMAS = {
  "elicitation/create": types.ElicitRequestSchema,
  "sampling/createMessage": types.CreateMessageRequestSchema,
  "roots/list": types.ListRootsRequestSchema,
};
const ALL = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

const SDK = { Client, Http: StreamableHTTPClientTransport, Stdio: StdioClientTransport, old: true };
const V2 = { Client: v2.Client, Http: v2.StreamableHTTPClientTransport, Stdio: StdioV2 };
const KINDS = {
  "sdk 1.x": SDK,
  "client 2.x as 2025": V2,
  "client 2.x as 2026": { ...V2, modern: true, options: { versionNegotiation: { mode: "auto" } } },
};

async function connect(t, kind, transport, { answers = true } = {}) {
  const client = new kind.Client(info, { capabilities: answers ? ALL : {}, ...kind.options });
  for (const [method, answer] of answers ? Object.entries(ANSWERS) : []) {
    client.setRequestHandler(kind.old ? SCHEMAS[method] : method, answer);
  }
  const [heard, errors] = [[], []];
  client.fallbackNotificationHandler = async (notification) => heard.push(notification);
  client.onerror = (error) => errors.push(error);
  t.after(() => client.close());
  await client.connect(
    transport === "HTTP"
      ? new kind.Http(new URL((await startServer(t, binary)).url))
      : new kind.Stdio({ command: binary, args: ["--stdio"], stderr: "ignore" }),
  );
  if (!kind.old) {
    assert.equal(client.getNegotiatedProtocolVersion(), kind.modern ? "2026-07-28" : "2025-11-25");
  }
  const call = (name, args, options) =>
    client.callTool({ name, arguments: args }, ...(kind.old ? [undefined, options] : [options]));
  const text = async (...args) => (await call(...args)).content[0].text;
  return { client, call, text, heard, errors };
}

for (const [name, kind] of Object.entries(KINDS)) {
  for (const transport of ["HTTP", "stdio"]) {
    describe(`${name} over ${transport}`, () => {
      test("lists, calls, reads and completes", async (t) => {
        const { client, call, text, errors } = await connect(t, kind, transport);
        assert.match(client.getInstructions(), /^Each definition/);

        // Once it has the list, the client checks each output against its schema.
        assert.ok((await client.listTools()).tools.some((tool) => tool.name === "sum"));
        const sum = await call("sum", { numbers: "[1, 2.5]", label: null });
        assert.deepEqual(sum.structuredContent, { total: 3.5, label: null });
        assert.equal(await text("region", { region: "nørd" }), "Served in nørd");

        const bad = await call("sum", { numbers: [] });
        assert.equal(bad.isError, true);
        assert.match(bad.content[0].text, /`numbers`: expected at least 1 item/);
        assert.equal((await call("first_row", { rows: [] })).isError, true);
        assert.deepEqual((await call("first_row", { rows: [4] })).structuredContent, { result: 4 });
        await assert.rejects(call("absent"), { code: -32602 });

        const [link] = (await call("link")).content;
        const [pixel] = (await client.readResource({ uri: link.uri })).contents;
        assert.equal(Buffer.from(pixel.blob, "base64").toString("latin1", 1, 4), "PNG");
        await assert.rejects(client.readResource({ uri: "test://absent" }), /no resource is at/);
        const { resources } = await client.listResources();
        assert.ok(resources.some(({ uri }) => uri === "test://template/456/data"));

        const ref = { type: "ref/resource", uri: "test://template/{id}/data" };
        const { completion } = await client.complete({ ref, argument: { name: "id", value: "4" } });
        assert.deepEqual(completion.values, ["456"]);
        const prompt = { name: "test_prompt_with_arguments", arguments: { arg1: "a", arg2: "b" } };
        assert.match(
          (await client.getPrompt(prompt)).messages[0].content.text,
          /arg1='a', arg2='b'/,
        );
        assert.deepEqual(errors, []);
      });

      test("answers questions", async (t) => {
        const { text } = await connect(t, kind, transport);
        const prefix = "test_input_required_result";
        const answers = await Promise.all([
          text(`${prefix}_multi_round`),
          text(`${prefix}_multiple_inputs`),
          text("test_streaming_elicitation", {}, { onprogress() {} }),
          text("sign_in"),
        ]);
        assert.deepEqual(answers, [
          "Ada likes teal",
          "Hello Ada, with 1 roots",
          "Hello, Ada!",
          "action=accept, content=null",
        ]);
      });

      test("is told at once when it cannot answer", async (t) => {
        const { text } = await connect(t, kind, transport, { answers: false });
        const outcome = await text("test_missing_capability").catch((error) => error.message);
        assert.match(outcome, /needs a client that supports sampling/);
      });

      test("cancels a call, which drops its handler", async (t) => {
        const { call, errors } = await connect(t, kind, transport);
        const abort = new AbortController();
        const options = { signal: abort.signal, onprogress: () => abort.abort() };
        await assert.rejects(call("hold", { millis: 3_600_000 }, options));
        const holds = async () => (await call("holds")).structuredContent;
        await waitFor("the handler to go", async () => (await holds()).running === 0);
        assert.equal((await holds()).finished, 0);
        assert.deepEqual(errors, []);
      });

      test("hears of changes", async (t) => {
        const { client, call, text, heard } = await connect(t, kind, transport);
        const uri = "test://watched-resource";
        const hears = (method) =>
          heard.some((notice) => notice.method === `notifications/${method}`);
        if (kind.modern) {
          await client.listen({ toolsListChanged: true, resourceSubscriptions: [uri] });
        } else {
          await client.subscribeResource({ uri });
        }
        // A 2025 client opens its stream in the background.
        await waitFor("an update notice", async () => {
          await call("touch", { uri: "test://static-text" });
          await call("touch", { uri });
          return hears("resources/updated");
        });

        await call("test_trigger_prompt_change");
        assert.equal(await text("test_trigger_tool_change"), "Added");
        await waitFor("the list notice", () => hears("tools/list_changed"));
        assert.equal(await text("extra"), "Here");
        assert.equal(hears("prompts/list_changed"), !kind.modern);
        assert.ok(heard.every((notice) => (notice.params?.uri ?? uri) === uri));
      });

      test("gets the log messages of the level that it asks for", async (t) => {
        const { client, heard } = await connect(t, kind, transport);
        const log = async (level) => {
          const _meta = level && kind.modern ? { "io.modelcontextprotocol/logLevel": level } : {};
          if (level && !kind.modern) await client.setLoggingLevel(level);
          await client.callTool({ name: "test_logging_tool", _meta });
        };
        for (const level of [undefined, "error", "debug"]) await log(level);
        const expected = [...(kind.modern ? [] : ["warning"]), "debug", "warning"];
        await waitFor("the messages", () => heard.length >= expected.length);
        assert.deepEqual(
          heard.map(({ params }) => params.level),
          expected,
        );
      });
    });
  }
}
