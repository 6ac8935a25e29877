// `chapplin dev --tunnel`, with stand-ins that print what cloudflared and ngrok do.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, test } from "node:test";
import { startDev } from "../../support/dev.mjs";
import { cli } from "../../support/paths.mjs";
import { attempt } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";
import { allGone, bareProject, descendants, execute, request, times, tool } from "./support.mjs";

const HOST = "calm-owl-tea.trycloudflare.com";
const CLOUDFLARED = `cat >&2 <<END
2026-01-01T00:00:00Z INF Terms of use: https://www.cloudflare.com/website-terms/ apply
2026-01-01T00:00:00Z WRN Retrying https://api.trycloudflare.com/tunnel
2026-01-01T00:00:01Z INF |  https://${HOST}                          |
2026-01-01T00:00:02Z INF Registered tunnel connection connIndex=0 protocol=quic
END
exec sleep 900`;
const NGROK = `echo '{"lvl":"info","msg":"update available","url":"https://ngrok.test/download"}'
echo '{"lvl":"info","msg":"started tunnel","url":"https://owl.ngrok.test"}'
exec sleep 900`;

const PING = { jsonrpc: "2.0", id: 1, method: "ping" };
let project;

/** Puts a script on the PATH as `name`. `runs()` lists the arguments of each run. */
function standIn(name, script) {
  const folder = scratchFolder();
  const log = path.join(folder, "log");
  const text = `#!/bin/sh\necho "$*" >> '${log}'\n${script}\n`;
  fs.writeFileSync(path.join(folder, name), text, { mode: 0o755 });
  const runs = () => fs.readFileSync(log, "utf8").trim().split("\n");
  return { env: { PATH: folder + path.delimiter + process.env.PATH }, runs };
}

/** What a tunnel sends to the local port. */
const through = (dev, host, route, body) =>
  request(dev.url + route, {
    method: "POST",
    body: JSON.stringify(body),
    headers: {
      host,
      "x-forwarded-for": "192.0.2.7",
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
  });

before(async () => {
  const variable = 'std::env::var("CHAPPLIN_PUBLIC_URL")?';
  project = await bareProject("dev-tunnel", { "tools/public.rs": tool("public", variable) });
  const route = (path) => `.route("${path}", chapplin::axum::routing::post(async || "own"))`;
  const routes = ["/hooks/paid", "/private", "/oauth/token", "/api/events"].map(route).join("");
  project.edit("src/main.rs", "server().run()", `server()${routes}.run()`);
});

test("one URL lasts through rebuilds, reaches what is public, and ends with dev", async (t) => {
  const { env, runs } = standIn("cloudflared", CLOUDFLARED);
  const dev = await startDev(project, ["--tunnel", "--public-route", "/hooks/*"], { env });
  t.after(() => dev.stop());
  assert.match(dev.stderr, new RegExp(`Public https://${HOST}/mcp\nwarning: anyone who has`));
  project.say("two");
  assert.equal(await execute(dev, "word"), "two");
  assert.equal(await execute(dev, "public"), `https://${HOST}`);
  assert.equal((await dev.status()).publicUrl, `https://${HOST}/mcp`);
  assert.deepEqual(runs(), [`tunnel --no-autoupdate --url ${dev.url}`]);

  for (const [route, status] of [
    ["/mcp", 200],
    ["/hooks/paid", 200],
    ["/oauth/token", 200],
    ["/private", 403],
    ["/api/tools/word/execute", 403],
  ]) {
    assert.equal((await through(dev, HOST, route, PING)).status, status, route);
  }
  assert.equal((await through(dev, `other-${HOST}`, "/mcp", PING)).status, 403);

  for (const _ of [1, 2]) {
    assert.equal((await request(`${dev.url}/api/events`, { method: "POST" })).text, "own");
  }
  const warning = "the server and `dev` both have the route `/api/events`";
  await dev.printed(new RegExp(warning));
  assert.equal(times(dev, warning), 1);

  const children = descendants(dev.child.pid);
  assert.ok(children.some((it) => it.name === "sleep"));
  await dev.stop();
  await allGone(children);
});

test("a tunnel that stops is reported, and dev goes on", async (t) => {
  const { env, runs } = standIn("ngrok", NGROK);
  const dev = await startDev(project, ["--tunnel", "ngrok"], { env });
  t.after(() => dev.stop());
  assert.deepEqual(runs(), [`http ${dev.url} --log stdout --log-format json`]);
  assert.equal((await through(dev, "owl.ngrok.test", "/mcp", PING)).status, 200);
  process.kill(descendants(dev.child.pid).find((it) => it.name === "sleep").pid);
  await dev.printed(/`ngrok` has stopped, so https:\/\/owl\.ngrok\.test no longer works/);
  const { status, publicUrl } = await dev.status();
  assert.deepEqual([status, publicUrl], ["running", null]);
});

test("a program that is missing or fails is an error with a next step", async () => {
  const failing = standIn("ngrok", "echo 'ERROR: authentication failed' >&2; exit 1");
  for (const [env, message] of [
    [{ PATH: scratchFolder() }, /`--tunnel` needs `ngrok` on the PATH/],
    [failing.env, /stopped before it opened a tunnel.*authentication failed.*add-authtoken/s],
  ]) {
    const args = ["dev", "--port", "0", "--tunnel", "ngrok"];
    const { code, stderr } = await attempt(cli, args, { cwd: project.root, env });
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});
