// `examples/oauth` with `SignIn`, under clients and a provider that are not ours.

import assert from "node:assert/strict";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { ERA_2026, ERAS } from "../../support/eras.mjs";
import { freePort, listen } from "../../support/ports.mjs";
import { start } from "../../support/process.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { conformanceRunner, node22 } from "../../support/tools.mjs";
import { SECRET } from "./host.mjs";
import { account, signIn, startProvider } from "./provider.mjs";
import { CLIENT, startGitHub } from "./upstreams.mjs";
import { UserAgent } from "./user-agent.mjs";

const binary = await buildExample("oauth");
const whoami = async (client) => (await client.callTool({ name: "whoami" })).structuredContent;

async function oidcProvider(t, origin) {
  const client = {
    client_id: CLIENT.clientId,
    client_secret: CLIENT.clientSecret,
    redirect_uris: [`${origin}/oauth/callback`],
    grant_types: ["authorization_code", "refresh_token"],
  };
  const provider = await startProvider(t, { clients: [client] });
  return [provider, { OAUTH_ISSUER: provider.url, ALLOWED_USERS: "ada@example.test" }];
}

async function gitHub(t) {
  const provider = await startGitHub(t);
  return [provider, { GITHUB_URL: provider.url, ALLOWED_USERS: "bob, 13438" }];
}

async function serve(t, startUpstream) {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const [provider, variables] = await startUpstream(t, origin);
  const env = {
    ...variables,
    OAUTH_CLIENT_ID: CLIENT.clientId,
    OAUTH_CLIENT_SECRET: CLIENT.clientSecret,
    OAUTH_RESOURCE: `${origin}/mcp`,
    CHAPPLIN_SECRET: SECRET,
  };
  const { url } = await startServer(t, binary, ["--port", port], { env });
  return { url, origin, provider };
}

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
