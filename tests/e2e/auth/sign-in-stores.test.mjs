// `SignIn` over restarts and across replicas.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { startPostgres } from "../../support/postgres.mjs";
import { waitFor } from "../../support/process.mjs";
import { buildBinary, scratchFolder } from "../../support/project.mjs";
import { Host, serve } from "./host.mjs";
import { startOpenId } from "./upstreams.mjs";

const binary = await buildBinary("sign_in");
const ADA = "ada: read write";

test("in memory, a restart keeps registrations, and users sign in again", async (t) => {
  const upstream = await startOpenId(t);
  const host = await Host.registered(await serve(t, binary, upstream));
  const tokens = await host.signIn("ada");
  host.servers = [await serve(t, binary, upstream)];
  assert.equal(await host.call(tokens), 401);
  assert.equal((await host.refresh(tokens)).error, "invalid_grant");
  assert.equal(await host.call(await host.signIn("ada")), ADA);
});

test("SQLite keeps sign-ins over a crash, sealed, and for one resource and secret", async (t) => {
  const [upstream, folder] = [await startOpenId(t), scratchFolder()];
  const env = { CHAPPLIN_STORE: `sqlite:${path.join(folder, "wiki.db")}` };
  const host = await Host.registered(await serve(t, binary, upstream, {}, env));
  upstream.names.ada = "Ada Lovelace";
  const tokens = await host.signIn("ada");
  await host.servers[0].stop("SIGKILL");
  const stored = fs.readdirSync(folder).map((name) => fs.readFileSync(path.join(folder, name)));
  assert.match(stored.join(), /sign-in\//);
  assert.doesNotMatch(stored.join(), /upstream-|Lovelace/);

  for (const [settings, more] of [
    [{ resource: "https://mcp.example.test/other/mcp" }, {}],
    [{}, { CHAPPLIN_SECRET: "x".repeat(32) }],
  ]) {
    host.servers = [await serve(t, binary, upstream, settings, { ...env, ...more })];
    assert.equal(await host.call(tokens), 401);
  }
  host.servers = [await serve(t, binary, upstream, {}, env)];
  assert.equal(await host.call(tokens), ADA);
  assert.equal(await host.call(await host.refresh(tokens)), ADA);
});

test("with PostgreSQL, any replica takes any step, and an outage signs nobody out", async (t) => {
  const [upstream, postgres] = [await startOpenId(t), await startPostgres()];
  t.after(() => postgres.stop());
  const env = { CHAPPLIN_STORE: await postgres.createDatabase() };
  const replicas = await Promise.all([1, 2, 3].map(() => serve(t, binary, upstream, {}, env)));
  const host = await Host.registered(replicas);
  const everywhere = (send) => Promise.all([...replicas, ...replicas].map(() => send()));

  const { code } = await host.authorize("bob");
  const redeemed = await everywhere(() => host.redeem(code));
  assert.equal(redeemed.filter((it) => it.status === 200).length, 1);

  const first = await host.signIn("ada");
  const answers = await everywhere(() => host.refresh(first));
  assert.equal(upstream.refreshes, 1);
  for (const tokens of answers) assert.equal(await host.call(tokens), ADA);

  await postgres.stop();
  assert.equal(await host.call(first), 503);
  assert.equal((await host.refresh(answers[0])).status, 503);
  await postgres.start();
  const allAnswer = async (expected) =>
    (await everywhere(() => host.call(first))).every((it) => it === expected);
  await waitFor("the replicas to reconnect", () => allAnswer(ADA));

  await host.form("/oauth/revoke", { token: answers[0].refresh_token });
  assert.ok(await allAnswer(401));
});

test("the provider's new refresh token waits for a store that goes down during a refresh", async (t) => {
  const [upstream, postgres] = [await startOpenId(t), await startPostgres()];
  t.after(() => postgres.stop());
  const env = { CHAPPLIN_STORE: await postgres.createDatabase() };
  const host = await Host.registered(await serve(t, binary, upstream, {}, env));
  const first = await host.signIn("ada");
  const held = upstream.hold((path) => path === "/token");
  const answer = host.refresh(first);
  await waitFor("the provider to be asked", () => held.count > 0);
  await postgres.stop();
  held.release();
  await host.servers[0].printed(/cannot store a renewed sign-in yet/);
  await postgres.start();
  // A slow start makes the first answer a 503, after which a host tries again.
  const second = (await answer).status === 200 ? await answer : first;
  assert.equal(await host.call(await host.refresh(second)), ADA);
  assert.equal(upstream.refreshes, 2);
});

test("one account cannot fill the store", async (t) => {
  const host = await Host.registered(await serve(t, binary, await startOpenId(t)));
  const first = await host.signIn("eve");
  for (let count = 2; count <= 100; count++) assert.ok((await host.authorize("eve")).code);
  assert.match((await host.authorize("eve")).error_description, /too often/);
  assert.equal((await host.refresh(first)).status, 200);
  assert.equal(await host.call(await host.signIn("ada")), ADA);
});
