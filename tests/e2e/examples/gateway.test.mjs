// `examples/gateway`, which is also the server for the conformance runner's skills scenarios.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { ERAS } from "../../support/eras.mjs";
import { repository } from "../../support/paths.mjs";
import { attempt } from "../../support/process.mjs";
import { buildBinary, buildExample, projectAt, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { conformanceRunner, node22 } from "../../support/tools.mjs";

const [gateway, backends] = [await buildExample("gateway"), await buildBinary("backends")];
const KEY = "a-key-of-at-least-16-characters";
const headers = { authorization: `Bearer ${KEY}` };

async function startGateway(t) {
  const { url } = await startServer(t, backends);
  const env = { API_KEYS: `ada=${KEY}`, NOTES_URL: url, LIBRARY_BASE_URL: new URL(url).origin };
  const server = await startServer(t, gateway, [], { env });
  await server.printed(/`notes` is connected/);
  return server;
}

for (const era of ERAS) {
  test(`a ${era.name} client follows the skill, through search, the API and the proxy`, async (t) => {
    const { url } = await startGateway(t);
    await assert.rejects(era.connect(t, url));
    const client = await era.connect(t, url, { requestInit: { headers } });
    const listed = (await client.listTools()).tools.map((it) => it.name);
    assert.deepEqual(listed, ["call_tool", "library_list_books", "search_tools"]);
    const skill = await client.readResource({ uri: "skill://lend-a-book/SKILL.md" });
    assert.match(skill.contents[0].text, /library_list_books/);

    const call = (name, args) => client.callTool({ name, arguments: args });
    const runBest = async (query, args) => {
      const [{ name }] = (await call("search_tools", { query })).structuredContent.tools;
      return call("call_tool", { name, arguments: args });
    };
    const loan = { id: 2, reader: "Ada" };
    assert.equal((await runBest("lend a book", loan)).structuredContent.title, "Moby-Dick");
    assert.match((await runBest("lend a book", loan)).content[0].text, /409.*already lent/);
    const available = await call("library_list_books", { available: true });
    assert.deepEqual(
      available.structuredContent.result.map((it) => it.id),
      [1, 3],
    );
    await runBest("add a note", { text: "Due in May" });
    assert.deepEqual((await runBest("list notes")).structuredContent, { result: ["Due in May"] });
  });
}

test("it passes the conformance runner's three scenarios for skills", async (t) => {
  const { url } = await startGateway(t);
  // The runner sends no key, so this adds it.
  const keyed = http.createServer((request, response) => {
    const options = { method: request.method, headers: { ...request.headers, ...headers } };
    const forward = http.request(url, options, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    request.pipe(forward.on("error", () => response.destroy()));
  });
  await once(keyed.listen(0, "127.0.0.1"), "listening");
  t.after(() => keyed.close().closeAllConnections());
  const runner = [
    await conformanceRunner(),
    "server",
    "--url",
    `http://127.0.0.1:${keyed.address().port}/mcp`,
  ];
  for (const scenario of ["enumeration", "manifest", "directory"]) {
    const args = [...runner, "--scenario", `sep-2640-skills-${scenario}`];
    const { code, stdout, stderr } = await attempt(await node22(), args, { cwd: scratchFolder() });
    assert.equal(code, 0, stdout + stderr);
    assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
  }
});

test("its tools are what the importer writes today, but for the one that was edited", async () => {
  const project = projectAt(scratchFolder());
  fs.cpSync(path.join(repository, "examples/gateway"), project.root, { recursive: true });
  const { stderr } = await project.chapplin(
    "import",
    "openapi",
    "library.yaml",
    "--name",
    "library",
  );
  assert.match(
    stderr,
    /Kept tools\/library\/list_books.rs: you edited it; the document has no change/,
  );
  assert.doesNotMatch(stderr, /(Updated|Removed) tools/);
  assert.match(stderr, /\(0 new files\)/);
});
