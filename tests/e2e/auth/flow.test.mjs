// `examples/oauth` with an authorization server and clients that are not ours.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { decodeJwt } from "jose";
import { launchBrowser } from "../../support/browser.mjs";
import { startDev } from "../../support/dev.mjs";
import { ERA_2025, ERA_2026, ERAS } from "../../support/eras.mjs";
import { repository } from "../../support/paths.mjs";
import { freePort } from "../../support/ports.mjs";
import { waitFor } from "../../support/process.mjs";
import { buildExample, projectAt } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { account, signIn, startProvider } from "./provider.mjs";

const binary = await buildExample("oauth");
const whoami = async (client) => (await client.callTool({ name: "whoami" })).structuredContent;
const motto = { name: "set_motto", arguments: { motto: "Measure twice" } };

async function serve(t, issuer) {
  const port = await freePort();
  const env = { OAUTH_ISSUER: issuer.url, OAUTH_RESOURCE: `http://127.0.0.1:${port}/mcp` };
  return startServer(t, binary, ["--port", port, "--log", "debug"], { env });
}

async function statusWith(url, token) {
  const headers = { authorization: `Bearer ${token}` };
  return (await fetch(url, { headers })).status;
}
/** What a GET with no session is answered with, once its token has passed. */
const PASSED = 405;

for (const era of ERAS) {
  test(`a ${era.name} client finds the issuer, signs in, and comes back for a tool's scope`, async (t) => {
    const server = await serve(t, await startProvider(t));
    const ada = account("ada");
    const client = await signIn(t, era, server.url, ada);
    const asked = (name) => ada.kept.url.searchParams.get(name);
    assert.deepEqual([asked("resource"), asked("scope")], [server.url, "profile:read"]);
    const expected = {
      subject: "ada",
      scopes: ["profile:read"],
      client: ada.kept.client.client_id,
    };
    assert.deepEqual(await whoami(client), expected);

    await assert.rejects(client.callTool(motto));
    assert.equal(asked("scope"), "profile:read motto:write");
    await ada.finish(client.transport);
    // The refused call did not run.
    assert.deepEqual((await client.callTool(motto)).structuredContent, { previous: "" });

    await server.printed(/definition="set_motto" subject="ada"/);
    assert.ok(!server.stderr.includes(ada.kept.tokens.access_token.split(".")[2]));
  });

  test(`a ${era.name} client whose token is refused refreshes it`, async (t) => {
    const issuer = await startProvider(t);
    const ada = account("ada", ["authorization_code", "refresh_token"]);
    const client = await signIn(t, era, (await serve(t, issuer)).url, ada);
    ada.kept.tokens.access_token = "spoilt";
    assert.equal((await whoami(client)).subject, "ada");
    assert.equal(issuer.grants.at(-1), "refresh_token");

    // The manual warns that the older client does not ask its user while it can refresh.
    await assert.rejects(client.callTool(motto));
    assert.equal(ada.kept.url.searchParams.get("scope").includes("motto:write"), era === ERA_2026);
  });
}

test("a token is for one server, and outlives neither its key nor a cold start without the issuer", async (t) => {
  const issuer = await startProvider(t);
  const [one, other] = [await serve(t, issuer), await serve(t, issuer)];
  const tokenFor = async (login) => {
    const user = account(login);
    const first = ERA_2025.transport(one.url, { authProvider: user });
    await assert.rejects(ERA_2025.client(t).connect(first));
    await user.finish(first);
    return user.kept.tokens.access_token;
  };
  const before = await tokenFor("ada");
  assert.equal(await statusWith(one.url, before), PASSED);

  issuer.down = true;
  assert.equal(await statusWith(one.url, before), PASSED);
  assert.equal(await statusWith(other.url, before), 503);
  issuer.down = false;
  await waitFor("the keys", async () => (await statusWith(other.url, before)) !== 503);
  assert.equal(await statusWith(other.url, before), 401);

  await issuer.rotate();
  const after = await tokenFor("bob");
  await waitFor("the new key", async () => (await statusWith(one.url, after)) === PASSED);
  assert.equal(await statusWith(one.url, before), 401);
});

test("under `dev`, clients sign in for dev's own URL, and the page takes the token", async (t) => {
  const issuer = await startProvider(t);
  const env = { OAUTH_ISSUER: issuer.url, OAUTH_RESOURCE: "https://mcp.example.test/mcp" };
  const project = projectAt(path.join(repository, "examples/oauth"));
  const dev = await startDev(project, [], { env });
  t.after(() => dev.stop());

  const [ada, bob] = [account("ada"), account("bob")];
  assert.equal((await whoami(await signIn(t, ERA_2025, dev.mcpUrl, ada))).subject, "ada");
  const client = await signIn(t, ERA_2026, dev.mcpUrl, bob);
  await assert.rejects(client.callTool(motto));
  await bob.finish(client.transport);
  assert.deepEqual((await client.callTool(motto)).structuredContent, { previous: "" });
  const token = ada.kept.tokens.access_token;
  assert.equal(decodeJwt(token).aud, dev.mcpUrl);

  const headers = { "x-forwarded-proto": "https", "x-forwarded-for": "127.0.0.1" };
  const tunnelled = await fetch(`${dev.url}/.well-known/oauth-protected-resource/mcp`, { headers });
  assert.equal((await tunnelled.json()).resource, dev.mcpUrl.replace("http:", "https:"));

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(dev.url);
  await page.getByText(`resource_metadata="${dev.url}/.well-known/`).waitFor();
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.getByRole("button", { name: "Save" }).click();
  for (const [tool, outcome] of [
    ["whoami", '"ada"'],
    ["set_motto", "the caller lacks the scope"],
  ]) {
    await page.getByRole("link", { name: tool, exact: true }).click();
    await page
      .getByText(tool === "whoami" ? "Say who is signed in" : "Replace the team's")
      .first()
      .waitFor();
    await page.getByRole("button", { name: "Run", exact: true }).click();
    await page.getByRole("region", { name: "Result" }).getByText(outcome).first().waitFor();
  }
});
