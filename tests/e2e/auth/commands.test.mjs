// `chapplin call`, the dev page and `chapplin add auth`.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../../support/browser.mjs";
import { startDev } from "../../support/dev.mjs";
import { cli, repository } from "../../support/paths.mjs";
import { freePort } from "../../support/ports.mjs";
import { attempt, start } from "../../support/process.mjs";
import {
  buildBinary,
  buildExample,
  projectAt,
  scaffold,
  scratchFolder,
} from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { gitHub, serveExample } from "./example.mjs";
import { environment } from "./host.mjs";
import { startIssuer } from "./issuer.mjs";
import { startProvider } from "./provider.mjs";
import { CLIENT, startOpenId } from "./upstreams.mjs";
import { UserAgent } from "./user-agent.mjs";

const binary = await buildExample("oauth");

/** `call` runs with nobody there. `callAs` has a user follow the printed URL. */
function shell(t, url) {
  const home = scratchFolder();
  const env = { HOME: home, XDG_STATE_HOME: home, LOCALAPPDATA: home, BROWSER: "true" };
  const args = (rest) => ["call", "--url", url, ...rest];
  return {
    saved() {
      const folder = path.join(home, "chapplin/sign-ins");
      return path.join(folder, fs.readdirSync(folder)[0]);
    },
    call: (...rest) => attempt(cli, args(rest), { env, timeout: 60_000 }),
    async callAs(login, ...rest) {
      const running = start(cli, args([...rest, "--sign-in"]), { env });
      t.after(() => running.stop("SIGKILL"));
      const [, link] = await running.printed(/go to\n(\S+)\n/);
      const callback = new URL(link).searchParams.get("redirect_uri");
      assert.equal((await fetch(`${callback}?code=stray&state=stray`)).status, 400);
      const back = await fetch(await new UserAgent(login).follow(link, callback));
      assert.match(await back.text(), /go back to the terminal/);
      return { code: await running.exit, stdout: running.stdout, stderr: running.stderr };
    },
  };
}

test("`call` signs in through the browser, keeps the tokens, and refreshes them", async (t) => {
  const { call, callAs, saved } = shell(t, (await serveExample(t, binary, gitHub)).url);
  const alone = await call("whoami");
  assert.equal(alone.code, 1);
  assert.match(alone.stderr, /sign in with `--sign-in`/);
  assert.match((await callAs("eve", "whoami")).stderr, /may not use this server/);

  assert.match((await callAs("ada", "whoami")).stdout, /13438/);
  if (process.platform !== "win32") assert.equal(fs.statSync(saved()).mode & 0o777, 0o600);
  assert.match((await call("whoami")).stdout, /13438/);
  const spoil = (more) => {
    const session = JSON.parse(fs.readFileSync(saved(), "utf8"));
    fs.writeFileSync(saved(), JSON.stringify({ ...session, access_token: "spoilt", ...more }));
  };
  spoil();
  assert.match((await call("whoami")).stdout, /13438/);
  spoil({ refresh_token: "spoilt" });
  assert.match((await callAs("ada", "whoami")).stdout, /13438/);
  assert.equal((await call("whoami", "--sign-out")).code, 1);
  assert.equal((await call("whoami")).code, 1);
});

test("`call` refreshes a token that expires while it waits, and runs the tool once", async (t) => {
  const [port, callbackPort] = [await freePort(), await freePort()];
  const settings = { resource: `http://127.0.0.1:${port}/mcp`, tokenLifetime: 2 };
  const upstream = await startOpenId(t);
  const env = environment(upstream, settings);
  const args = ["--port", port, "--inline-seconds", "0.2"];
  const server = await startServer(t, await buildBinary("sign_in"), args, { env });
  const done = await shell(t, server.url).callAs("ada", "slow", "--callback-port", callbackPort);
  assert.match(done.stdout, /slowly done/, done.stderr);
  assert.ok(done.stderr.includes(`${callbackPort}%2Fcallback`));
  assert.ok(upstream.refreshes > 0);
  assert.equal(server.stderr.match(/the slow tool starts/g).length, 1);
});

test("`call` signs in at another issuer, and comes back for a tool's scope", async (t) => {
  const [issuer, port] = [await startProvider(t), await freePort()];
  const env = { OAUTH_ISSUER: issuer.url, OAUTH_RESOURCE: `http://127.0.0.1:${port}/mcp` };
  const { callAs } = shell(t, (await startServer(t, binary, ["--port", port], { env })).url);
  assert.match((await callAs("ada", "whoami")).stdout, /profile:read/);
  assert.match((await callAs("ada", "set_motto", "motto=Hm")).stdout, /previous/);
});

test("`call` gets no token for a server that claims another's URL", async (t) => {
  const [other, impostor] = [await serveExample(t, binary, gitHub), await startIssuer(t, [])];
  const metadata = `${other.origin}/.well-known/oauth-protected-resource/mcp`;
  const headers = { "www-authenticate": `Bearer resource_metadata="${metadata}"` };
  impostor.documents["/mcp"] = (response) => response.writeHead(401, headers).end();
  const { code, stderr } = await shell(t, `${impostor.url}/mcp`).call("whoami", "--sign-in");
  assert.equal(code, 1);
  assert.match(stderr, /takes tokens for/);
});

test("the dev page signs in by itself, with no secret set, and comes back to its tool", async (t) => {
  const [, variables] = await gitHub(t);
  const env = {
    ...variables,
    OAUTH_CLIENT_ID: CLIENT.clientId,
    OAUTH_CLIENT_SECRET: CLIENT.clientSecret,
    OAUTH_RESOURCE: "https://mcp.example.test/mcp",
  };
  const dev = await startDev(projectAt(path.join(repository, "examples/oauth")), [], { env });
  t.after(() => dev.stop());
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();

  await page.goto(`${dev.url}/#/tools/whoami`);
  await press("Sign in");
  await press("Cancel");
  await page.getByText("the user did not allow access").waitFor();
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: path.join(folder, "dev-sign-in.png") });
  await page.getByText("The server asks for a token").waitFor();
  await page.evaluate(() => location.assign("#/tools/whoami"));
  await press("Sign in");
  await press("Allow");
  await page.getByText("Say who is signed in").first().waitFor();
  assert.equal(page.url(), `${dev.url}/#/tools/whoami`);

  // As if the token had expired.
  await page.route(dev.mcpUrl, (route) => route.fulfill({ status: 401 }), { times: 1 });
  const refreshed = page.waitForResponse(`${dev.url}/api/sign-in`);
  await press("Run");
  assert.equal((await refreshed).status(), 200);
  await page.getByRole("region", { name: "Result" }).getByText("13438").first().waitFor();
});

test("what `add auth` writes is formatted and compiles, for every provider", async () => {
  const project = await scaffold("add-auth", { ui: "none" });
  const main = project.read("src/main.rs");
  const { stderr } = await attempt(cli, ["add", "auth", "other"], { cwd: project.root });
  const providers = stderr.match(/one of ([\w, ]+);/)[1].split(", ");
  assert.equal(providers.length, 10);
  for (const provider of providers) {
    project.write("src/main.rs", main);
    await project.chapplin("add", "auth", provider);
    await project.run("rustfmt", "--check", "--edition=2024", "src/main.rs");
    fs.renameSync(project.path("src/auth.rs"), project.path(`src/${provider}.rs`));
  }
  // One compilation checks them all.
  const modules = providers.map((it) => `#[path = "${it}.rs"]\n#[allow(dead_code)]\nmod ${it};\n`);
  project.write("src/auth.rs", `${modules.join("")}pub use github::verifier;\n`);
  const { stdout, stderr: built } = await project.chapplin("call", "greet", "name=Ada");
  assert.match(stdout, /Ada/);
  assert.doesNotMatch(built, /warning/);
});
