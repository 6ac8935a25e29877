// Imported tools compile without a warning, and send the requests that their documents describe.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { withClippy, writeExamplesFeatures } from "../../support/cargo.mjs";
import { connectHttp } from "../../support/client.mjs";
import { exe, projectsTarget, repository } from "../../support/paths.mjs";
import { freePort } from "../../support/ports.mjs";
import { start } from "../../support/process.mjs";
import { scaffold } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { node22, prism } from "../../support/tools.mjs";

const DOCUMENTS = { depot: "depot.yaml", pager: "pager.json", awkward: "awkward.yaml" };
const documentOf = (api) => path.join(repository, "tests/fixtures/openapi", DOCUMENTS[api]);
const base64 = (text) => Buffer.from(text).toString("base64");
const SECRETS = {
  DEPOT_TOKEN: "depot/secret",
  DEPOT_USERNAME: "ada",
  DEPOT_PASSWORD: "lovelace",
  DEPOT_APP_ID: "app-7",
  PAGER_TOKEN: "pager-secret",
};

const project = await scaffold("imported", { ui: "none" });
for (const api of Object.keys(DOCUMENTS)) {
  await project.chapplin("import", "openapi", documentOf(api), "--name", api);
}
await project.run("cargo", "fmt", "--check");
const limits = ".timeout(std::time::Duration::from_secs(2)).max_response_bytes(100_000).server(";
project.edit("tools/awkward/client.rs", ".server(", limits);
project.write("Cargo.toml", `${project.read("Cargo.toml")}[workspace]\nmembers = ["features"]\n`);
await writeExamplesFeatures(project.path("features"));
const built = await withClippy(project.root, "build", "--workspace", "--bins");
assert.equal(built.code, 0, built.stderr);

async function connect(t, env) {
  const binary = path.join(projectsTarget, "debug", `imported${exe}`);
  const server = await startServer(t, binary, [], { env: { ...SECRETS, ...env } });
  const headers = { authorization: "Bearer callers-own", cookie: "callers=own" };
  const client = await connectHttp(t, server.url, { requestInit: { headers } });
  const call = (name, args = {}) => client.callTool({ name, arguments: args });
  return { server, client, call };
}

/** The server, with an API that records each request and answers as `api.reply` says. */
async function recorded(t, env) {
  const api = { requests: [], reply: (response) => response.writeHead(204).end() };
  const listener = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    api.requests.push({ line: `${request.method} ${request.url}`, headers: request.headers, body });
    api.reply(response, request);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close().closeAllConnections());
  const url = `http://127.0.0.1:${listener.address().port}/base/`;
  const urls = { DEPOT_BASE_URL: url, PAGER_BASE_URL: url, AWKWARD_BASE_URL: url };
  return { api, ...(await connect(t, { ...urls, ...env })) };
}

const size = { width: 1, height: 2 };
const parcel = { name: "a", type: "heavy_box", weightKg: 2.5, size };
const nested = { ...parcel, contents: [{ ...parcel, contents: [parcel] }] };
const bearer = { authorization: "Bearer depot/secret" };

/** A tool, its arguments, and the line, headers and body that the API must get. */
const CASES = [
  ["depot_list_parcels", {}, "GET /parcels", { ...bearer, "x-version": "2030-01-01" }, ""],
  [
    "depot_list_parcels",
    { ids: [3, 4], csv: [3, 4], spaced: [3, 4], piped: [3, 4] },
    "GET /parcels?ids=3&ids=4&csv=3,4&spaced=3%204&piped=3%7C4",
  ],
  [
    "depot_list_parcels",
    { size, near: { width: 1 }, tags: ["a&b=c"], country: "NO", limit: 1 },
    "GET /parcels?size%5Bwidth%5D=1&size%5Bheight%5D=2&near=%7B%22width%22%3A1%7D&tags%5B%5D=a%26b%3Dc&country=NO&limit=1",
  ],
  [
    "depot_list_parcels",
    { "X-Version": "2", theme: "a; b" },
    "GET /parcels",
    { "x-version": "2", cookie: "theme=a%3B%20b" },
  ],
  ["depot_create_parcel", nested, "POST /parcels", { "content-type": "application/json" }, nested],
  ["depot_replace_parcels", { body: [nested] }, "PUT /parcels", bearer, [nested]],
  ["depot_get_parcels_by_name", { name: "../a?b#c" }, "GET /parcels/..%2Fa%3Fb%23c"],
  [
    "depot_update_parcel",
    { name: "a", body_name: "b", note: null },
    "PATCH /parcels/a",
    { "content-type": "application/merge-patch+json" },
    { name: "b", note: null },
  ],
  ["depot_update_parcel", { name: "a" }, "PATCH /parcels/a", {}, ""],
  ["depot_get_label", { name: "a" }, "GET /parcels/a/label", { authorization: undefined }],
  [
    "depot_set_label",
    { name: "a", body: base64("bytes") },
    "PUT /parcels/a/label",
    { authorization: `Basic ${base64("ada:lovelace")}` },
    "bytes",
  ],
  [
    "depot_find_shelf",
    { simple: [3, 4], label: [3, 4], matrix: [3, 4] },
    "GET /shelves/3,4/.3.4/;matrix=3,4?key=depot%2Fsecret",
  ],
  [
    "depot_pay",
    { body: { iban: "NO93" } },
    "POST /payments",
    { "x-key": "depot/secret", cookie: "app=app-7", authorization: undefined },
    { iban: "NO93" },
  ],
  [
    "depot_file_claim",
    { reason: "wet & torn", amount: 10, ids: [3, 4] },
    "POST /claims",
    { "content-type": "application/x-www-form-urlencoded" },
    "reason=wet%20%26%20torn&amount=10&ids=3,4",
  ],
  [
    "depot_add_photo",
    { caption: "Dent", size, photo: base64("pixels"), photo_filename: "dent.png" },
    "POST /photos",
    {},
    /"caption"\r\n\r\nDent\r\n.*"size"\r\nContent-Type: application\/json\r\n\r\n\{"width":1,"height":2\}.*filename="dent.png"\r\nContent-Type: image\/png\r\n\r\npixels\r\n/s,
  ],
  [
    "pager_pages_list",
    { teams: ["a", "b"], level: [1, 2] },
    "GET /pages?teams=a,b&level=1&level=2&token=pager-secret",
    { "x-key": "pager-secret" },
  ],
  ["pager_pages_send", { text: "Hi", to: "Ada" }, "POST /pages", {}, { text: "Hi", to: "Ada" }],
  [
    "pager_sounds_upload",
    { title: "Beep", sound: base64("beep") },
    "POST /sounds",
    {},
    /"title"\r\n\r\nBeep\r\n.*name="sound"; filename=.*\r\nbeep\r\n/s,
  ],
  [
    "awkward_post_type",
    { undeclared: "x", self: 7, value: "aa", "2fa": "-a", body_self: { next: "end" }, level: 2 },
    "POST /a/x?self=7&%E5%90%8D%E5%89%8D=aa&2fa=-a",
    {},
    { self: { next: "end" }, level: 2 },
  ],
];

test("each request is exactly as its document says", async (t) => {
  const { api, call } = await recorded(t);
  for (const [tool, args, line, headers = {}, body] of CASES) {
    const result = await call(tool, args);
    assert.ok(!result.isError, `${tool}: ${result.content[0]?.text}`);
    const sent = api.requests.pop();
    assert.equal(sent.line, line.replace(" /", " /base/"));
    assert.doesNotMatch(JSON.stringify(sent.headers), /callers/);
    for (const [name, value] of Object.entries(headers)) assert.equal(sent.headers[name], value);
    if (body instanceof RegExp) assert.match(sent.body, body);
    else if (typeof body === "string") assert.equal(sent.body, body);
    else if (body) assert.deepEqual(JSON.parse(sent.body), body);
  }
});

/** Arguments in place of those that Prism 5.14 misreads. The test above has their exact form. */
const FOR_PRISM = {
  // It looks for `%20` in the decoded value.
  depot_list_parcels: { spaced: [3] },
  // It crashes on a comma in a path, and refuses one in a form.
  depot_find_shelf: { simple: [3], matrix: [3] },
  depot_file_claim: { ids: [3] },
  // Inside a recursive type, it requires read-only properties.
  depot_create_parcel: { contents: [] },
  depot_replace_parcels: { body: [parcel] },
  // It reads a part of JSON as a string.
  depot_add_photo: { size: undefined },
};

test("Prism finds each request valid", async (t) => {
  const urls = {};
  // It takes no body at all where Swagger names no `consumes`.
  const pager = JSON.parse(fs.readFileSync(documentOf("pager"), "utf8"));
  project.write("pager.json", JSON.stringify({ ...pager, consumes: ["application/json"] }));
  const documents = { depot: documentOf("depot"), pager: project.path("pager.json") };
  for (const [api, document] of Object.entries(documents)) {
    const port = await freePort();
    const args = [await prism(), "mock", document, "--host=127.0.0.1", `--port=${port}`];
    const mock = start(await node22(), [...args, "--multiprocess=false"]);
    t.after(() => mock.stop("SIGKILL"));
    await mock.printed(/Prism is listening/);
    urls[`${api.toUpperCase()}_BASE_URL`] = `http://127.0.0.1:${port}`;
  }
  const { call } = await connect(t, urls);
  const refused = [];
  for (const [tool, args] of CASES.filter(([tool]) => !tool.startsWith("awkward"))) {
    const result = await call(tool, { ...args, ...FOR_PRISM[tool] });
    if (result.isError) refused.push(`${tool} ${JSON.stringify(args)}: ${result.content[0].text}`);
  }
  assert.deepEqual(refused, []);
  // Nested levels of a recursive type are left to the API, so this one shows that Prism does check.
  const wrong = { ...parcel, contents: [{ ...parcel, contents: [{ name: 1 }] }] };
  assert.match(
    (await call("depot_create_parcel", wrong)).content[0].text,
    /422.*name must be string/,
  );
});

test("the listing suits hosts, and offers neither credentials nor read-only fields", async (t) => {
  const { client, server } = await recorded(t);
  const { tools } = await client.listTools();
  const tool = (name) => tools.find((it) => it.name === name);
  assert.doesNotMatch(JSON.stringify(tools), /"\$ref"|"nullable"/);
  assert.doesNotMatch(server.stderr, /WARN/);
  for (const directory of ["claude", "chatgpt"]) {
    const { stderr } = await project.chapplin("check", "--for", directory, "--url", server.url);
    assert.doesNotMatch(stderr, /(depot|pager|awkward)_/);
  }
  assert.deepEqual(tool("depot_create_parcel").inputSchema.required, ["name", "type"]);
  assert.ok(!("id" in tool("depot_create_parcel").inputSchema.properties));
  assert.deepEqual(Object.keys(tool("pager_pages_list").inputSchema.properties), [
    "teams",
    "level",
  ]);
  assert.equal(tool("pager_pages_list").annotations.readOnlyHint, true);
  assert.equal(tool("pager_auth_revoke").annotations.destructiveHint, true);
  assert.match(tool("awkward_post_type").description, /^"\); panic!.*assert!\(false\)/s);
});

test("arguments that would make another request are refused, and nothing is sent", async (t) => {
  const { api, call } = await recorded(t);
  const wrong = [
    ...["", ".", ".."].map((name) => ["depot_get_label", { name }]),
    ["depot_list_parcels", { "X-Version": "a\r\nX-Other: b" }],
    ["depot_list_parcels", { limit: 0 }],
    ["depot_add_photo", { photo: "/a/file.png" }],
  ];
  for (const [tool, args] of wrong) assert.ok((await call(tool, args)).isError, tool);
  assert.deepEqual(api.requests, []);
});

test("a reply goes by what was sent, whatever the document says", async (t) => {
  const { api, call } = await recorded(t);
  const reply = (tool, type, body) => {
    api.reply = (response) => response.writeHead(200, { "content-type": type }).end(body);
    return call(tool, { name: "a" });
  };
  const output = async (...args) =>
    (await reply("depot_get_parcels_by_name", ...args)).structuredContent;
  assert.deepEqual(await output("application/json", '{"name":null}'), { name: null });
  assert.deepEqual(await output("application/json", "[1]"), { result: [1] });
  assert.deepEqual(await output("text/html", "<p>"), { result: "<p>" });
  assert.deepEqual(await output("application/json", ""), { status: 200 });
  const block = async (...args) => (await reply("depot_get_label", ...args)).content[0];
  assert.deepEqual(await block("image/png", "a"), {
    type: "image",
    data: base64("a"),
    mimeType: "image/png",
  });
  assert.equal((await block("application/pdf", "a")).resource.blob, base64("a"));
});

test("failures reach the model with their status, within limits and without secrets", async (t) => {
  const { api, call, server } = await recorded(t, { PAGER_TOKEN: "" });
  const failure = async (reply, tool, args) => {
    api.reply = reply;
    const result = await call(tool, args);
    assert.ok(result.isError);
    return result.content[0].text;
  };
  const shelf = ["depot_find_shelf", { simple: [1], label: [1], matrix: [1] }];
  const long = (response, { url }) => response.writeHead(422).end(url + "é".repeat(50_000));
  const clipped = await failure(long, ...shelf);
  assert.match(clipped, /^the API answered 422 .*key=\[redacted\]é+… \(clipped\)$/);
  assert.ok(clipped.length < 2500);

  api.requests.length = 0;
  const moved = (response) => response.writeHead(307, { location: "/elsewhere" }).end();
  assert.match(await failure(moved, ...shelf), /307.*not followed/);
  assert.equal(api.requests.length, 1);

  assert.match(await failure((it) => it.destroy(), ...shelf), /broke off/);
  assert.doesNotMatch(server.stderr, /secret/);
  assert.match(await failure((it) => it.writeHead(401).end(), "pager_pages_list"), /PAGER_TOKEN/);
  assert.match(await failure(() => {}, "awkward_get_thing"), /within 2s.*may have been made/);
  const endless = (response) => response.writeHead(200).write("a".repeat(200_000));
  assert.match(await failure(endless, "awkward_get_thing"), /over the limit of 100000 bytes/);
});
