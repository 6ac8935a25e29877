// `examples/oauth` with `SignIn`, under clients and a provider that are not ours.

import assert from "node:assert/strict";
import http from "node:http";
import https from "node:https";
import path from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { ERA_2026, ERAS } from "../../support/eras.mjs";
import { freePort, listen } from "../../support/ports.mjs";
import { start } from "../../support/process.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";
import { conformanceRunner, node22 } from "../../support/tools.mjs";
import { makeCertificate } from "./certificate.mjs";
import { gitHub, oidcProvider, serveExample } from "./example.mjs";
import { Host, ISSUER } from "./host.mjs";
import { account, signIn } from "./provider.mjs";
import { UserAgent } from "./user-agent.mjs";

const binary = await buildExample("oauth");
const serve = (t, upstream) => serveExample(t, binary, upstream);
const whoami = async (client) => (await client.callTool({ name: "whoami" })).structuredContent;

for (const era of ERAS) {
  for (const [upstream, subject] of [
    [oidcProvider, "ada"],
    [gitHub, "13438"],
  ]) {
    test(`a ${era.name} client signs in through ${upstream.name}, and refreshes`, async (t) => {
      const { url, provider } = await serve(t, upstream);
      const ada = account("ada", ["authorization_code", "refresh_token"]);
      const client = await signIn(t, era, url, ada);
      assert.equal((await whoami(client)).subject, subject);
      const motto = await client.callTool({ name: "set_motto", arguments: { motto: "Hm" } });
      assert.deepEqual(motto.structuredContent, { previous: "" });

      const { refresh_token } = ada.kept.tokens;
      ada.kept.tokens.access_token = "spoilt";
      assert.equal((await whoami(client)).subject, subject);
      assert.notEqual(ada.kept.tokens.refresh_token, refresh_token);
      if (provider.grants)
        assert.deepEqual(provider.grants, ["authorization_code", "refresh_token"]);
      await assert.rejects(signIn(t, era, url, account("eve")), /error=access_denied/);
    });
  }
}

test("in Chromium, the consent page fits a phone in both themes, and leads to the host", async (t) => {
  const { url } = await serve(t, oidcProvider);
  const app = http.createServer((_, response) => response.end("Back at the host"));
  const redirectUrl = `http://localhost:${await listen(t, app)}/callback`;
  const ada = { ...account("ada"), redirectUrl };
  ada.clientMetadata = { client_name: "Claude Code", redirect_uris: [redirectUrl] };
  const transport = ERA_2026.transport(url, { authProvider: ada });
  await assert.rejects(ERA_2026.client(t).connect(transport));

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 320, height: 720 } });
  page.setDefaultTimeout(120_000);
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    await page.goto(ada.kept.url.href);
    await page.getByRole("heading", { name: "Let Claude Code use oauth as you?" }).waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: path.join(folder, `consent-${colorScheme}.png`) });
  }
  assert.equal(backgrounds.size, 2);
  assert.deepEqual(complaints, []);

  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.locator("[name=login]").fill("ada");
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  await page.getByText("Back at the host").waitFor();
  const back = new URL(page.url()).searchParams;
  await transport.finishAuth(back.get("code"), back.get("iss"));
  const client = await ERA_2026.connect(t, url, { authProvider: ada });
  assert.equal((await whoami(client)).subject, "ada");
});

test("in Chromium, signing in works over https, behind a proxy that rewrites Host", async (t) => {
  const proxy = https.createServer((await makeCertificate()).tls, (request, response) => {
    const target = new URL(request.url, url);
    const options = { method: request.method, headers: { ...request.headers, host: target.host } };
    const forward = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(http.request(target, options, forward));
  });
  const origin = `https://127.0.0.1:${await listen(t, proxy)}`;
  const { url } = await serveExample(t, binary, gitHub, origin);
  const app = http.createServer((_, response) => response.end("Back at the host"));
  const redirect_uri = `http://localhost:${await listen(t, app)}/callback`;
  const host = await Host.registered({ url }, { redirect_uris: [redirect_uri] });

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  page.setDefaultTimeout(120_000);
  await page.goto(host.authorizeUrl({ redirect_uri, resource: undefined }).replace(ISSUER, origin));
  const [cookie] = await page.context().cookies();
  assert.deepEqual([cookie.name, cookie.secure], ["__Host-chapplin-consent", true]);
  await page.getByRole("button", { name: "Allow" }).click();
  await page.getByText("Back at the host").waitFor();
  const code = new URL(page.url()).searchParams.get("code");
  const tokens = await host.redeem(code, { redirect_uri, resource: undefined });
  assert.match(await host.call(tokens), /13438/);
});

test("the conformance runner's authorization scenarios pass", async (t) => {
  const [node, runner] = await Promise.all([node22(), conformanceRunner()]);
  const { origin } = await serve(t, oidcProvider);
  const port = await freePort();
  const callback = `http://127.0.0.1:${port}/callback`;
  const body = JSON.stringify({ redirect_uris: [callback] });
  const registered = await fetch(`${origin}/oauth/register`, { method: "POST", body });
  const { client_id } = await registered.json();

  const args = ["authorization", "--url", origin, `--client-id=${client_id}`, "--port", port];
  const running = start(node, [runner, ...args], { cwd: scratchFolder() });
  t.after(() => running.stop("SIGKILL"));
  const [authorizeUrl] = await running.printed(/http\S+\/oauth\/authorize\?\S+(?=\s)/);
  await fetch(await new UserAgent("ada").follow(authorizeUrl, callback));
  assert.equal(await running.exit, 0, running.stdout + running.stderr);
  for (const name of ["authorization-server-metadata-endpoint", "authorization-code-grant"]) {
    assert.match(running.stdout, new RegExp(`✓ ${name}: [1-9]\\d* passed, 0 failed`));
  }
});
