// The two HTTP back ends of examples/ai-image, against loopback stubs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PNG } from "pngjs";
import { waitFor } from "../../support/process.mjs";
import {
  call,
  connect,
  generate,
  listed,
  readBytes,
  startStub,
  textOf,
  uriIn,
} from "./ai-image-support.mjs";

const KEY = "a-key-for-the-stub";
const png = (width, height) => PNG.sync.write(new PNG({ width, height, fill: true }));
const PICTURE = png(40, 30);

/** Grey, 40 by 30, as Pillow writes them. */
const OTHER_FORMATS = {
  "image/jpeg":
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAFA3PEY8MlBGQUZaVVBfeMiCeG5uePWvuZHI////////////////////////////////////////////////////wAALCAAeACgBAREA/8QAFQABAQAAAAAAAAAAAAAAAAAAAAH/xAAUEAEAAAAAAAAAAAAAAAAAAAAA/9oACAEBAAA/AIAAAAAAP//Z",
  "image/webp": "UklGRjQAAABXRUJQVlA4ICgAAAAQAwCdASooAB4AP3G21GG0ryqmJWgCkC4JaQAAKUMRiAAA/gAAAAAA",
};

const BACKENDS = {
  openai: {
    env: (url) => ({ AI_IMAGE_API_URL: `${url}/v1`, AI_IMAGE_MODEL: "gpt-image-1" }),
    route: "POST /v1/images/generations",
    reply: (...images) => ({ created: 1, data: images.map((b64_json) => ({ b64_json })) }),
    refusal: (message) => ({ error: { message, type: "invalid_request_error" } }),
  },
  automatic1111: {
    env: (url) => ({ AI_IMAGE_API_URL: url }),
    route: "POST /sdapi/v1/txt2img",
    reply: (...images) => ({ images, parameters: {}, info: '{"sd_model_name": "loaded"}' }),
    refusal: (errors) => ({ error: "RuntimeError", detail: "", body: "", errors }),
  },
};
const INTERRUPT = "POST /sdapi/v1/interrupt";

async function start(t, kind, more = {}) {
  const { env, route, reply } = BACKENDS[kind];
  const good = reply(PICTURE.toString("base64"));
  const stub = await startStub(t, {
    [route]: () => good,
    [INTERRUPT]: () => ({}),
    "GET /v1/models": () => ({ object: "list", data: [{ id: "gpt-image-1" }, { id: "dall-e-3" }] }),
    "GET /sdapi/v1/sd-models": () => [{ title: "dream.safetensors [0a1b]", model_name: "dream" }],
    "GET /sdapi/v1/progress": () => ({ progress: 0.6, eta_relative: 1, state: {} }),
  });
  const variables = { AI_IMAGE_BACKEND: kind, AI_IMAGE_API_KEY: KEY, ...env(stub.url) };
  const client = await connect(t, { ...variables, ...more });
  return { client, stub, route, good, jobs: () => stub.received(route) };
}

function assertFails(result, pattern) {
  assert.equal(result.isError, true, `expected ${pattern}, and got ${textOf(result)}`);
  assert.match(textOf(result), pattern);
}

test("a JPEG or a WebP is stored and served as such, unless it is cut short", async (t) => {
  const { client, stub, route } = await start(t, "automatic1111");
  for (const [mimeType, blob] of Object.entries(OTHER_FORMATS)) {
    stub.routes[route] = () => BACKENDS.automatic1111.reply(blob);
    const { uri, width, height, mime_type } = (await generate(client)).structuredContent;
    assert.deepEqual([width, height, mime_type], [40, 30, mimeType]);
    const [read] = (await client.readResource({ uri })).contents;
    assert.deepEqual([read.mimeType, read.blob], [mimeType, blob]);
    const { resources } = await client.listResources();
    assert.equal(resources.find((it) => it.uri === uri).mimeType, mimeType);

    for (let length = 0; length < blob.length; length += 4) {
      stub.routes[route] = () => BACKENDS.automatic1111.reply(blob.slice(0, length));
      assertFails(await generate(client), /no usable/);
    }
  }
});

test("a generation that outlasts the host's patience goes on as a task", async (t) => {
  const env = { CHAPPLIN_INLINE_SECONDS: "1" };
  const { client, stub, route, good, jobs } = await start(t, "openai", env);
  stub.routes[route] = () => {};
  const { taskId } = (await generate(client)).structuredContent.stillRunning;
  (await waitFor("the job", () => jobs()[0])).response.end(JSON.stringify(good));
  const result = await waitFor("the image", async () => {
    const result = await call(client, "wait_for_task", { taskId });
    return !result.structuredContent.stillRunning && result;
  });
  assert.deepEqual(await readBytes(client, uriIn(result)), PICTURE);
  assert.equal(jobs().length, 1);
});

test("openai: the request, the image and the models", async (t) => {
  const { client, jobs, stub, route } = await start(t, "openai");
  const result = await call(client, "generate_image", { prompt: "a fox", seed: 7, steps: 9 });
  assert.deepEqual(await readBytes(client, uriIn(result)), PICTURE);
  assert.equal(jobs()[0].headers.authorization, `Bearer ${KEY}`);
  assert.deepEqual(jobs()[0].json, {
    model: "gpt-image-1",
    prompt: "a fox",
    n: 1,
    size: "1024x1024",
  });
  const { width, height, settings, ignored, notice } = result.structuredContent;
  assert.deepEqual(
    [width, height, settings, ignored, notice],
    [40, 30, {}, ["seed", "steps"], undefined],
  );

  await generate(client, { model: "dall-e-3" });
  assert.deepEqual([jobs()[1].json.size, jobs()[1].json.response_format], ["96x64", "b64_json"]);

  const { models } = (await call(client, "get_available_models", {})).structuredContent;
  assert.deepEqual(
    models.map(({ name }) => name),
    ["gpt-image-1", "dall-e-3"],
  );
  assertFails(await call(client, "get_model_detail", { model_name: "x" }), /no model `x`/);

  stub.routes[route] = () => ({ data: [{ url: `${stub.url}/link.png` }] });
  assertFails(await generate(client), /no base64: set AI_IMAGE_RESPONSE_FORMAT/);
  assert.deepEqual(stub.received("GET /link.png"), []);

  const told = await start(t, "openai", { AI_IMAGE_RESPONSE_FORMAT: "omit" });
  await generate(told.client, { model: "dall-e-3" });
  assert.equal(told.jobs()[0].json.response_format, undefined);
});

test("automatic1111: the request, the image and the models", async (t) => {
  const { client, jobs } = await start(t, "automatic1111");
  const plain = await call(client, "generate_image", { prompt: "a fox" });
  assert.deepEqual(await readBytes(client, uriIn(plain)), PICTURE);
  const { model, settings } = plain.structuredContent;
  assert.equal(model, "loaded");
  const usual = { prompt: "a fox", batch_size: 1 };
  assert.deepEqual(jobs()[0].json, { ...usual, width: 512, height: 512, seed: settings.seed });

  const same = { seed: 7, negative_prompt: "blur", steps: 9 };
  const all = { ...same, guidance_scale: 6.5, sampler: "Euler a" };
  const full = (await generate(client, { ...all, model: "dream" })).structuredContent;
  assert.deepEqual([full.model, full.settings, full.ignored], ["dream", all, []]);
  assert.deepEqual(jobs()[1].json, {
    ...usual,
    ...same,
    width: 96,
    height: 64,
    cfg_scale: 6.5,
    sampler_name: "Euler a",
    override_settings: { sd_model_checkpoint: "dream" },
  });

  assertFails(await generate(client, { model: "other" }), /no model `other`/);
  assert.equal(jobs().length, 2);
  const detail = (await call(client, "get_model_detail", { model_name: "dream" }))
    .structuredContent;
  assert.deepEqual([detail.default_width, detail.settings], [512, Object.keys(all)]);
});

test("automatic1111: a cancelled job is interrupted before the next one starts", async (t) => {
  const { client, stub, route, good, jobs } = await start(t, "automatic1111");
  stub.routes[route] = () => {};
  stub.routes[INTERRUPT] = () => {};
  const cancel = new AbortController();
  const onprogress = ({ progress }) => progress >= 50 && cancel.abort(new Error("cancelled"));
  const first = generate(client, {}, { onprogress, signal: cancel.signal });
  const cancelled = assert.rejects(first, /cancelled/);
  await waitFor("the first job", () => jobs()[0]);
  stub.routes[route] = () => good;

  let reports = 0;
  const second = generate(client, {}, { onprogress: () => reports++ });
  await cancelled;
  const interrupt = await waitFor("the interruption", () => stub.received(INTERRUPT)[0]);
  const before = reports;
  await waitFor("a heartbeat of the waiting call", () => reports > before);
  assert.equal(jobs().length, 1);
  interrupt.response.end("{}");
  const uri = uriIn(await second);
  assert.deepEqual(await listed(client), [uri]);
  assert.equal(stub.received(INTERRUPT).length, 1);
});

test("openai: a silent job has a heartbeat, and cancelling hangs up", async (t) => {
  const { client, stub, route, jobs } = await start(t, "openai");
  stub.routes[route] = () => {};
  const cancel = new AbortController();
  const onprogress = ({ progress }) =>
    progress > 0 && jobs()[0] && cancel.abort(new Error("cancelled"));
  await assert.rejects(generate(client, {}, { onprogress, signal: cancel.signal }), /cancelled/);
  await waitFor("the connection to close", () => jobs()[0].response.destroyed);
  assert.deepEqual(await listed(client), []);
});

for (const [kind, { reply, refusal }] of Object.entries(BACKENDS)) {
  test(`${kind}: every failure is an error that says why, and stores nothing`, async (t) => {
    const { client, stub, route } = await start(t, kind, { AI_IMAGE_MAX_REPLY: "100000" });
    const answer = (status, body, headers) => (_, response) =>
      void response.writeHead(status, headers).end(body);
    const sending = (bytes) => () => reply(bytes.toString("base64"));
    const failures = [
      [
        answer(401, JSON.stringify(refusal(`bad key ${KEY}`))),
        /401 Unauthorized: bad key \[key\]$/,
      ],
      [answer(502, "down ".repeat(9000)), /502 Bad Gateway: (down ){9}.{0,400}$/],
      [answer(307, "", { location: `${stub.url}/elsewhere` }), /answered 307/],
      [answer(200, "<html>"), /did not answer as expected/],
      [() => reply(), /sent no image/],
      [() => reply("not base64!"), /no usable PNG/],
      [sending(Buffer.from("GIF89a, and then some")), /no usable PNG/],
      [sending(PICTURE.subarray(0, -20)), /no usable PNG/],
      [sending(png(8193, 1)), /8193x1, and the limit is 8192/],
      // It states no length and never ends.
      [(_, response) => void response.write(" ".repeat(100_001)), /more than 100000 bytes/],
      [(_, response) => void response.destroy(), /gave no complete answer/],
    ];
    for (const [failure, pattern] of failures) {
      stub.routes[route] = failure;
      assertFails(await generate(client), pattern);
    }
    assert.deepEqual(await listed(client), []);
    assert.deepEqual([...stub.received("POST /elsewhere"), ...stub.received(INTERRUPT)], []);

    stub.routes[route] = () => reply(`data:image/png;base64,${PICTURE.toString("base64")}`);
    assert.deepEqual(await readBytes(client, uriIn(await generate(client))), PICTURE);
  });

  test(`${kind}: a reply that stalls runs into the time limit`, async (t) => {
    const { client, stub, route } = await start(t, kind, { AI_IMAGE_TIMEOUT: "2" });
    stub.routes[route] = (_, response) => void response.write("{");
    assertFails(await generate(client), /did not finish within 2s.*AI_IMAGE_TIMEOUT/);
    if (kind === "automatic1111")
      await waitFor("the interruption", () => stub.received(INTERRUPT)[0]);
  });
}

test("a password in the URL is sent, and never shown", async (t) => {
  const stub = await startStub(t);
  const env = (url) => ({
    AI_IMAGE_BACKEND: "automatic1111",
    AI_IMAGE_API_URL: url.replace("//", "//me:hidden@"),
  });
  const result = await generate(await connect(t, env(stub.url)));
  assertFails(result, /^the back end at http:\/\/127.0.0.1:\d+ answered 404/);
  const [{ headers }] = stub.received(BACKENDS.automatic1111.route);
  assert.equal(headers.authorization, `Basic ${btoa("me:hidden")}`);

  // The stub speaks no TLS, so no connection comes about.
  const unreachable = await generate(await connect(t, env(stub.url.replace("http", "https"))));
  assertFails(unreachable, /^the back end at https:\/\/127.0.0.1:\d+ cannot be reached/);
  assert.doesNotMatch(textOf(unreachable), /hidden/);
});
