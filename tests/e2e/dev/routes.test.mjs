// The routes of `chapplin dev`, and who may use them.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { waitFor } from "../../support/process.mjs";
import { bareDev, connect, request, tool, view } from "./support.mjs";

const MAIN = `#[path = "../.chapplin/register.rs"]
mod register;

use chapplin::axum::{http::HeaderMap, routing::get};
use chapplin::{Credentials, Identity, Refusal};
use register::*;

async fn verify(credentials: Credentials) -> Result<Identity, Refusal> {
    match credentials.bearer() {
        _ if std::env::var_os("LOCKED").is_none() => Ok(Identity::new("anyone")),
        Some("known") => Err(Refusal::forbidden("not you")),
        Some(key) if std::env::var("LOCKED").is_ok_and(|it| it == key) => Ok(Identity::new("ada")),
        _ => Err(Refusal::unauthorized("who are you?")),
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let host = |headers: HeaderMap| async move { format!("{:?}", headers["host"]) };
    let server = chapplin::Server::new("routes", "1.0.0")
        .authenticate(verify)
        .route("/.well-known/oauth-protected-resource/mcp", get(host))
        .route("/api/own", get(host));
    Ok(register(server).run().await?)
}
`;

const ADD = `use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input { a: u8, b: u8 }

pub fn tool() -> Tool { define_tool("add_up", add).description("Add") }

async fn add(input: Input, _cx: Ctx) -> Result<u8> {
    input.a.checked_add(input.b).ok_or_else(|| Error::msg("too much"))
}
`;

const PING = {
  method: "POST",
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
};
const DEV_ROUTES = [
  "/",
  "/devtools/sandbox.js",
  "/api/files",
  "/api/events",
  "/api/server/status",
  "/api/tools/word/execute",
  "/iframe/tools/show_card",
];

let project;
let dev;
const get = (route, headers) => request(dev.url + route, { headers });
const ping = (headers) =>
  request(dev.mcpUrl, { ...PING, headers: { ...PING.headers, ...headers } });

async function execute(name, body, headers) {
  const url = `${dev.url}/api/tools/${name}/execute`;
  const response = await request(url, { method: "POST", body, headers });
  return { ...response, json: JSON.parse(response.text) };
}

before(async () => {
  const files = {
    "src/main.rs": MAIN,
    "tools/math/add.rs": ADD,
    "tools/deep/カード.rs": tool("show_card", '"card"'),
    "tools/deep/カード.tsx": view("first card"),
  };
  const flags = [
    "--allow-host",
    "https://demo.example.test/",
    "--allow-origin",
    "https://app.test",
  ];
  ({ project, dev } = await bareDev("dev-routes", files, flags));
});
after(() => dev?.stop());

test("a last slash, a loose Accept and half an emoji pass through the front", async () => {
  const params = { name: "add_up", arguments: { a: 1, b: 2, note: "cut \ud83d" } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 9, method: "tools/call", params });
  for (const accept of ["*/*", "application/json"]) {
    const headers = { ...PING.headers, accept };
    const { text } = await request(`${dev.mcpUrl}/`, { ...PING, headers, body });
    assert.deepEqual(JSON.parse(text).result.structuredContent, { result: 3 });
  }
});

test("/api/files lists the definitions by path name", async () => {
  const files = JSON.parse((await get("/api/files")).text);
  assert.deepEqual(
    files.tools.map((it) => [it.name, it.mcpName, it.hasApp]),
    [
      ["deep/カード", "show_card", true],
      ["math/add", "add_up", false],
      ["word", "word", false],
    ],
  );
  assert.equal(files.tools[1].relativePath, "tools/math/add.rs");
  assert.equal(files.tools[1].path, project.path("tools/math/add.rs"));
  assert.deepEqual([files.resources, files.prompts], [[], []]);
});

test("execute calls a tool by either name", async () => {
  for (const name of ["math/add", "math%2Fadd", "add_up"]) {
    const { json } = await execute(name, '{ "arguments": { "a": 2, "b": 3 } }');
    assert.equal(json.success, true);
    assert.deepEqual(json.result.structuredContent, { result: 5 });
  }
  const failed = await execute("add_up", '{ "arguments": { "a": 200, "b": 200 } }');
  assert.deepEqual([failed.status, failed.json.success], [200, false]);
  assert.equal(failed.json.result.content[0].text, "too much");
});

test("the terminal has a short line for each call", async () => {
  await dev.printed(/^ {6}Called add_up for anyone: ok in [\d.]+ ms$/m);
  await dev.printed(/^ {6}Called add_up for anyone: failed in [\d.]+ ms \(call \S+\)$/m);
});

test("the front is as lenient as the server", async () => {
  const params = '{"name":"word","arguments":{"cut":"\\ud83d"}}';
  const body = `{"jsonrpc":"2.0","id":"a\u2028","method":"tools/call","params":${params}}`;
  for (const route of ["/mcp", "/mcp/"]) {
    for (const accept of ["*/*", "application/json", undefined]) {
      const headers = { "content-type": "application/json", ...(accept && { accept }) };
      const { status, text } = await request(dev.url + route, { method: "POST", body, headers });
      assert.equal(status, 200, `${route} with ${accept}`);
      assert.match(text, /"id":"a\\u2028".*"text":"one"/);
    }
  }
  assert.equal((await execute("word", '{"arguments":{"cut":"\\ud83d"}}')).json.success, true);
});

test("execute refuses an unknown tool and a bad body", async () => {
  const unknown = await execute("nope", "{}");
  assert.equal(unknown.status, 404);
  assert.deepEqual(unknown.json, { success: false, error: "there is no tool named `nope`" });
  for (const body of ["{", "[]", '{ "a": 1 }', '{ "arguments": 1 }']) {
    const { status, json } = await execute("add_up", body);
    assert.deepEqual([status, json.success], [400, false], body);
  }
});

test("/iframe serves a view by either name, and otherwise lists the views", async () => {
  for (const name of [encodeURI("deep/カード"), "show_card"]) {
    assert.match((await get(`/iframe/tools/${name}`)).text, /first card/);
  }
  for (const name of ["word", "..%2F..%2FCargo.toml"]) {
    const missing = await get(`/iframe/tools/${name}`);
    assert.equal(missing.status, 404);
    assert.match(missing.text, /deep\/カード \(show_card\)/);
  }
});

test("/api/events tells of the status, of views and of files", async (t) => {
  const stop = new AbortController();
  t.after(() => stop.abort());
  const response = await fetch(`${dev.url}/api/events`, { signal: stop.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  const until = async (pattern) => {
    while (!pattern.test(text)) text += (await reader.read()).value;
  };
  await until(/^event: status\ndata: .*"status":"running"/);
  project.write("tools/deep/カード.tsx", view("second card"));
  await until(/event: view\ndata: \{"names":\["deep\/カード"\]\}/);
  project.write("tools/more.rs", tool("more", "1"));
  await until(/event: files\n[\s\S]*"generation":2/);
});

test("the sandbox port serves the sandbox and nothing else", async () => {
  const { sandboxUrl } = await dev.status();
  const { origin } = new URL(sandboxUrl);
  assert.notEqual(origin, dev.url);
  assert.equal((await request(sandboxUrl)).status, 200);
  assert.equal((await request(sandboxUrl, { headers: { host: "other.test" } })).status, 403);
  for (const route of ["/", "/mcp", "/api/files", "/devtools/index.html"]) {
    assert.equal((await request(origin + route)).status, 404, route);
  }
  assert.equal((await get("/devtools/sandbox.html")).status, 404);
});

test("every route checks Host and Origin", async () => {
  const sandbox = new URL((await dev.status()).sandboxUrl).origin;
  for (const route of [...DEV_ROUTES, "/mcp", "/api/own"]) {
    const refused = await get(route, { host: "other.test" });
    assert.equal(refused.status, 403, route);
    assert.match(refused.text, /--allow-host other\.test/);
    for (const origin of ["https://other.test", "null", sandbox]) {
      assert.equal((await get(route, { origin })).status, 403, `${route} from ${origin}`);
    }
  }
  for (const origin of [dev.url, "https://app.test"]) {
    assert.equal((await ping({ origin })).status, 200, origin);
  }
});

test("a tunnel gets /mcp and the OAuth metadata alone", async () => {
  const rewritten = { "x-forwarded-for": "192.0.2.7" };
  for (const headers of [{ host: "demo.example.test" }, rewritten]) {
    assert.equal((await ping(headers)).status, 200);
    for (const route of [...DEV_ROUTES, "/api/own", "/healthz", "/.well-known/other"]) {
      assert.equal((await get(route, headers)).status, 403, route);
    }
  }
  const route = "/.well-known/oauth-protected-resource/mcp";
  assert.equal((await get(route, { host: "demo.example.test" })).text, '"demo.example.test"');
  assert.equal((await get("/api/own")).text, `"${new URL(dev.url).host}"`);
});

test("in a browser, a view reaches neither /api nor /mcp", async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  for (const url of [`${dev.url}/iframe/tools/show_card`, (await dev.status()).sandboxUrl]) {
    const page = await (await browser.newContext({ bypassCSP: url.includes("sandbox") })).newPage();
    await page.goto(url);
    for (const [method, route] of [
      ["POST", "/api/tools/word/execute"],
      ["POST", "/mcp"],
      ["GET", "/api/files"],
    ]) {
      const response = page.waitForResponse(dev.url + route);
      const send = ([url, method]) => void fetch(url, { method, mode: "no-cors" }).catch(() => {});
      await page.evaluate(send, [dev.url + route, method]);
      assert.equal((await response).status(), 403, `${route} from ${url}`);
    }
  }
});

test("the server's refusals pass through, and end the streams that it no longer allows", async (t) => {
  project.write(".env", "LOCKED=first-key\n");
  await dev.settled();
  for (const response of [await ping(), await execute("word"), await get("/mcp", PING.headers)]) {
    assert.equal(response.status, 401);
    assert.match(response.headers["www-authenticate"], /^Bearer/);
  }
  assert.equal((await ping({ authorization: "Bearer known" })).status, 403);

  const headers = { authorization: "Bearer first-key" };
  assert.equal((await execute("word", "", headers)).json.success, true);
  const client = await connect(dev.mcpUrl, "2026", { headers });
  t.after(() => client.close());
  project.write(".env", "LOCKED=first-key\nOTHER=1\n");
  await waitFor("a notice", () => client.heard("tools/list_changed").length === 1);
  project.write(".env", "LOCKED=second-key\n");
  assert.equal(await client.subscription.closed, "remote");
  assert.equal(client.heard("tools/list_changed").length, 1);
});
