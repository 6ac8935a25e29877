// The warning of a server that others can reach and that asks nobody who they are.

import assert from "node:assert/strict";
import { test } from "node:test";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";

const [open, guarded] = [await buildExample("everything"), await buildExample("oauth")];

test("only a server beyond loopback with no verifier warns", async (t) => {
  // No request is sent, so the issuer is never asked.
  const env = { OAUTH_ISSUER: "https://login.example.test" };
  for (const [binary, host, warns] of [
    [open, "0.0.0.0", true],
    [open, "127.0.0.1", false],
    [guarded, "0.0.0.0", false],
  ]) {
    const server = await startServer(t, binary, ["--host", host], { env });
    await server.stop();
    assert.equal(/WARN.*nothing authenticates callers/.test(server.stderr), warns, server.stderr);
  }
});
