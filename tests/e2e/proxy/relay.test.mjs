// What passes through the proxy, from a caller of each era to an upstream of each.

import assert from "node:assert/strict";
import { test } from "node:test";
import { waitFor } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { node22, serverEverything } from "../../support/tools.mjs";
import { caller, sdkUpstream, startProxy } from "./support.mjs";

const ours = await buildExample("everything");
const official = [await node22(), await serverEverything(), "stdio"];

for (const era of ["2025", "2026"]) {
  test(`a ${era} caller uses the official server-everything, over stdio`, async (t) => {
    const proxy = await startProxy(t, { up: official }, { env: { OUR_SECRET: "1" } });
    const document = "demo://up/resource/static/document/features.md";
    const client = await caller(t, proxy, era, { uris: [document] });
    await waitFor("its tools", async () =>
      (await client.names()).includes("up_trigger-sampling-request"),
    );
    assert.doesNotMatch(proxy.stderr, /left out/);
    assert.equal(await client.text("up_echo", { message: "hi" }), "Echo: hi");
    assert.match(await client.text("up_echo", { message: "forbidden" }), /middleware says no/);
    const weather = await client.call("up_get-structured-content", { location: "Chicago" });
    assert.equal(typeof weather.structuredContent.temperature, "number");
    assert.ok((await client.call("up_get-tiny-image")).content.some((it) => it.type === "image"));
    const env = JSON.parse(await client.text("up_get-env"));
    assert.deepEqual([env.GIVEN, env.OUR_SECRET, env.UPSTREAMS], ["1", undefined, undefined]);

    const link = (await client.call("up_get-resource-links", { count: 1 })).content.at(-1);
    assert.match(link.uri, /^demo:\/\/up\/resource\/dynamic\//);
    assert.equal((await client.readResource({ uri: link.uri })).contents[0].uri, link.uri);
    assert.ok((await client.listResources()).resources.some((it) => it.uri === document));
    assert.equal((await client.listResourceTemplates()).resourceTemplates.length, 2);
    const prompt = await client.getPrompt({ name: "up_args-prompt", arguments: { city: "Oslo" } });
    assert.match(prompt.messages[0].content.text, /Oslo/);
    const ref = { type: "ref/prompt", name: "up_completable-prompt" };
    const completed = await client.complete({ ref, argument: { name: "department", value: "E" } });
    assert.deepEqual(completed.completion.values, ["Engineering"]);

    const steps = [];
    const onprogress = ({ progress }) => steps.push(progress);
    await client.call(
      "up_trigger-long-running-operation",
      { duration: 0.6, steps: 3 },
      { onprogress },
    );
    assert.deepEqual(steps.slice(0, 2), [1, 2]);
    client.answer = () => ({ name: "Ada" });
    assert.match(await client.text("up_trigger-elicitation-request"), /Ada/);
    assert.match(await client.text("up_trigger-sampling-request", { prompt: "a" }), /Sampled/);
    await client.call("up_toggle-subscriber-updates");
    assert.equal((await client.hears("updated")).params.uri, document);
  });

  for (const transport of ["HTTP", "stdio"]) {
    test(`a ${era} caller uses a 2026 upstream, over ${transport}`, async (t) => {
      const up = transport === "HTTP" ? (await startServer(t, ours)).url : [ours, "--stdio"];
      const uri = "test://up/watched-resource";
      const client = await caller(t, await startProxy(t, { up }), era, { uris: [uri] });
      assert.equal(await client.text("up_region", { region: "Tromsø" }), "Served in Tromsø");
      assert.ok((await client.call("up_test_error_handling")).isError);
      client.answer = ({ message }) =>
        /colour/.test(message) ? { color: "red" } : { name: "Ada" };
      assert.equal(await client.text("up_test_input_required_result_multi_round"), "Ada likes red");

      const holds = async () => (await client.call("up_holds")).structuredContent;
      const abort = new AbortController();
      const options = { signal: abort.signal, onprogress: () => abort.abort() };
      await assert.rejects(client.call("up_hold", { millis: 600_000 }, options));
      await waitFor("the cancellation", async () => (await holds()).running === 0);
      assert.equal((await holds()).finished, 0);

      await client.call("up_test_trigger_tool_change");
      await client.hears("tools/list_changed");
      assert.ok((await client.names()).includes("up_extra"));
      await waitFor("an update", async () => {
        await client.call("up_touch", { uri: "test://watched-resource" });
        return client.heard("updated").some((it) => it.params.uri === uri);
      });
    });
  }

  for (const json of [false, true]) {
    test(`a ${era} caller uses a 2025 upstream that answers in ${json ? "JSON" : "events"}`, async (t) => {
      const upstream = await sdkUpstream(t, { json });
      const proxy = await startProxy(t, { up: upstream.url });
      const client = await caller(t, proxy, era, { headers: { authorization: "Bearer callers" } });
      const { uri } = (await client.listResources()).resources[0];
      const card = (await client.listTools()).tools.find((it) => it.name === "up_card");
      assert.deepEqual([uri, card._meta.ui.resourceUri], Array(2).fill("ui://up/card/App.html"));
      const [view] = (await client.readResource({ uri })).contents;
      assert.deepEqual([view.text, view._meta], ["<p>", { ui: { csp: {} } }]);

      client.answer = ({ message }) => ({ name: message.toLowerCase() });
      assert.equal(await client.text("up_ask"), "first? second?");
      assert.equal(upstream.asked, 1, "the upstream's tool ran once, through all rounds");

      const abort = new AbortController();
      const waiting = client.call("up_wait", {}, { signal: abort.signal });
      await waitFor("the call", () => upstream.waiting);
      abort.abort();
      await assert.rejects(waiting);
      await waitFor("the cancellation", () => upstream.cancelled === 1);

      upstream.forget();
      assert.equal(await client.text("up_card"), "A card");
      assert.ok(upstream.headers.every((it) => it["x-key"] && !it.authorization));
    });
  }
}
