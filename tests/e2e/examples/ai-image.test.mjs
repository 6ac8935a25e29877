// examples/ai-image as a chat bot uses it, and its store.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { ResourceListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { PNG } from "pngjs";
import { connectHttp, connectStdio } from "../../support/client.mjs";
import { attempt, waitFor } from "../../support/process.mjs";
import { startServer } from "../../support/server.mjs";
import {
  binary,
  call,
  connect,
  generate,
  listed,
  newFolder,
  readBytes,
  sizeOf,
  startStub,
  textOf,
  uriIn,
} from "./ai-image-support.mjs";

const PREFIX = "resource://ai-image-api/image/";
const UNKNOWN = "6b071e26-4b8f-4271-8680-69d8e145f4fd";
const NOT_AI = /procedural renderer.*not (by )?AI.*does not depict the prompt/;

test("a bot finds the URI in the text, reads the image and uploads it", async (t) => {
  const client = await connect(t);
  const reports = [];
  const onprogress = ({ progress }) => reports.push(progress);
  const result = await call(client, "generate_image", { prompt: "a fox" }, { onprogress });
  const uri = uriIn(result);
  assert.match(
    uri,
    /^resource:\/\/ai-image-api\/image\/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/,
  );
  assert.equal(result.content.find(({ type }) => type === "resource_link").uri, uri);
  assert.ok(
    reports.some((percent) => percent >= 5 && percent < 100),
    `${reports}`,
  );

  const [{ blob, _meta, ...rest }] = (await client.readResource({ uri })).contents;
  assert.deepEqual(rest, { uri, mimeType: "image/png" });
  const bytes = Buffer.from(blob, "base64");
  assert.equal(bytes.toString("base64"), blob);
  assert.deepEqual(sizeOf(bytes), [768, 512]);

  const entry = (await client.listResources()).resources.find((it) => it.uri === uri);
  assert.match(entry.description, /a fox/);
  assert.deepEqual(_meta, { description: entry.description });
  assert.deepEqual([entry.mimeType, entry.size], ["image/png", bytes.length]);

  const upload = await startStub(t, {
    "PUT /slot.png": () => ({}),
    "GET /slot.png": (_, response) => void response.end(upload.received("PUT /slot.png")[0].bytes),
  });
  await fetch(`${upload.url}/slot.png`, { method: "PUT", body: bytes });
  assert.ok(bytes.equals(await buffer((await fetch(`${upload.url}/slot.png`)).body)));
});

test("the renderer is called what it is, wherever it shows", async (t) => {
  const client = await connect(t);
  const { tools } = await client.listTools();
  const own = ["generate_image", "get_available_models", "get_model_detail", "search_images"];
  assert.deepEqual(
    tools.map(({ name }) => name),
    ["cancel_task", ...own, "wait_for_task"],
  );
  assert.deepEqual(tools[1].inputSchema.required, ["prompt"]);
  assert.match(tools[1].description, NOT_AI);

  const result = await generate(client, { steps: 30 });
  assert.match(textOf(result), /ignored: steps/);
  assert.match(result.structuredContent.notice, NOT_AI);
  for (const reply of [
    result,
    await call(client, "search_images", {}),
    await call(client, "get_available_models", {}),
    await call(client, "get_model_detail", { model_name: "procedural" }),
  ]) {
    assert.match(textOf(reply), NOT_AI);
  }
});

test("images are announced, listed with the newest first, and outlive the server", async (t) => {
  const env = { AI_IMAGE_STORE: path.join(newFolder(), "my 画像") };
  const first = await connect(t, env);
  const uris = [];
  let notifications = 0;
  first.setNotificationHandler(ResourceListChangedNotificationSchema, () => notifications++);
  for (const prompt of ["one", `not ${PREFIX}${UNKNOWN}`]) {
    notifications = 0;
    uris.unshift(uriIn(await generate(first, { prompt })));
    await waitFor("a change notification", () => notifications);
  }
  const bytes = await readBytes(first, uris[0]);
  await first.close();

  const second = await connect(t, env);
  assert.deepEqual(await listed(second), uris);
  assert.deepEqual(await readBytes(second, uris[0]), bytes);
  const ids = [UNKNOWN, "nonsense", "..%2F..", `${uris[0].slice(PREFIX.length)}/image.png`];
  for (const uri of [...ids.map((id) => PREFIX + id), uris[0].replace("-api", "")]) {
    await assert.rejects(second.readResource({ uri }), { code: -32002 }, uri);
  }
});

test("a store of version 0.1.0 opens whole, and a PNG's record is still written as it was", async (t) => {
  const env = { AI_IMAGE_STORE: newFolder() };
  const bytes = PNG.sync.write(new PNG({ width: 96, height: 64, fill: true }));
  const record = {
    id: UNKNOWN,
    created_at: "2026-12-01T10:00:00.123456789Z",
    prompt: "an old fox",
    backend: "automatic1111",
    model: "dream",
    width: 96,
    height: 64,
    bytes: bytes.length,
    settings: { seed: 7, steps: 20 },
  };
  const file = (id, name) => path.join(env.AI_IMAGE_STORE, id, name);
  fs.mkdirSync(file(UNKNOWN, ""));
  fs.writeFileSync(file(UNKNOWN, "image.png"), bytes);
  fs.writeFileSync(file(UNKNOWN, "image.json"), JSON.stringify(record, null, 2));

  const client = await connect(t, env);
  const uri = PREFIX + UNKNOWN;
  assert.deepEqual(await listed(client), [uri]);
  const [{ mimeType, blob }] = (await client.readResource({ uri })).contents;
  assert.deepEqual([mimeType, blob], ["image/png", bytes.toString("base64")]);
  const { images } = (await call(client, "search_images", { query: "old" })).structuredContent;
  assert.deepEqual(images, [{ uri, ...record }]);

  const { id } = (await generate(client)).structuredContent;
  const written = JSON.parse(fs.readFileSync(file(id, "image.json")));
  assert.deepEqual(Object.keys(written), Object.keys(record));
});

test("the store is in the user's data folder, and one that cannot be used stops the start", async (t) => {
  const home = newFolder();
  const client = await connect(t, { AI_IMAGE_STORE: "", HOME: home });
  const { id } = (await generate(client)).structuredContent;
  const data = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  const file = path.join(home, data, "ai-image", id, "image.png");
  assert.deepEqual(sizeOf(fs.readFileSync(file)), [96, 64]);

  const { code, stderr } = await attempt(binary, ["--stdio"], { env: { AI_IMAGE_STORE: file } });
  assert.equal(code, 1);
  assert.match(stderr, /cannot keep images in .*image\.png: set AI_IMAGE_STORE/);
});

test("parallel calls to two processes lose nothing, though one is killed among them", async (t) => {
  const env = { AI_IMAGE_STORE: newFolder() };
  const [survivor, victim] = await Promise.all([connect(t, env), connect(t, env)]);
  const burst = (client) => Array.from({ length: 20 }, () => generate(client).then(uriIn));
  const [safe, doomed] = [burst(survivor), burst(victim)];
  const settled = Promise.allSettled([...safe, ...doomed]);
  await Promise.any(doomed);
  process.kill(victim.transport.pid, "SIGKILL");
  assert.equal(new Set(await Promise.all(safe)).size, 20);

  const finished = (await settled).flatMap(({ value }) => value ?? []);
  const uris = await listed(survivor);
  assert.deepEqual(
    finished.filter((uri) => !uris.includes(uri)),
    [],
  );
  for (const uri of uris) assert.deepEqual(sizeOf(await readBytes(survivor, uri)), [96, 64]);
});

test("a process that dies in the middle of a write leaves no broken image", async (t) => {
  const env = { AI_IMAGE_STORE: newFolder() };
  const client = await connect(t, env);
  const whole = uriIn(await generate(client));

  // The system ends a process at the byte where a file outgrows this limit.
  const args = ["-c", 'ulimit -c 0; ulimit -f 1; exec "$0" --stdio', binary];
  await assert.rejects(generate(await connectStdio(t, "sh", { args, env })), /Connection closed/);
  const draft = fs.readdirSync(env.AI_IMAGE_STORE).find((name) => name.includes("draft"));
  const half = fs.readFileSync(path.join(env.AI_IMAGE_STORE, draft, "image.png"));
  assert.ok(half.length > 0);
  assert.throws(() => sizeOf(half));

  const restarted = await connect(t, env);
  assert.deepEqual(await listed(restarted), [whole]);
  assert.deepEqual(sizeOf(await readBytes(restarted, whole)), [96, 64]);
});

test("a cancelled rendering stores nothing", async (t) => {
  const client = await connect(t);
  const cancel = new AbortController();
  const onprogress = () => cancel.abort(new Error("cancelled"));
  const large = { width: 1024, height: 1024, seed: 1 };
  await assert.rejects(generate(client, large, { onprogress, signal: cancel.signal }), /cancelled/);
  // Had the first gone on, it would be stored by the time that a larger one is.
  const next = uriIn(await generate(client, { ...large, width: 1280 }));
  assert.deepEqual(await listed(client), [next]);
});

test("over HTTP, a public URL gives a link to the same bytes", async (t) => {
  const env = {
    AI_IMAGE_STORE: newFolder(),
    AI_IMAGE_PUBLIC_URL: "https://images.example.test",
  };
  const server = await startServer(t, binary, [], { env });
  const client = await connectHttp(t, server.url);
  const result = await generate(client);
  const uri = uriIn(result);
  const [{ blob, _meta }] = (await client.readResource({ uri })).contents;
  assert.equal(
    _meta.downloadUrl,
    `https://images.example.test/images/${result.structuredContent.id}.png`,
  );
  assert.equal(result.structuredContent.download_url, _meta.downloadUrl);

  // What a proxy at that name would send to the server.
  const { host, pathname } = new URL(_meta.downloadUrl);
  const get = async (path) =>
    (await once(http.get(server.url, { path, headers: { host } }), "response"))[0];
  const response = await get(pathname);
  assert.equal(response.headers["content-type"], "image/png");
  assert.equal((await buffer(response)).toString("base64"), blob);
  for (const file of [
    `${UNKNOWN}.png`,
    "..%2Fimage.png",
    `${result.structuredContent.id}%2Fimage.png`,
  ]) {
    assert.equal((await get(`/images/${file}`)).resume().statusCode, 404);
  }

  const overStdio = await (await connect(t, env)).readResource({ uri });
  assert.equal(overStdio.contents[0]._meta.downloadUrl, undefined);
});
