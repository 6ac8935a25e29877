// The official conformance runner, on `examples/everything`. No failure is expected.

import assert from "node:assert/strict";
import { test } from "node:test";
import { attempt } from "../../support/process.mjs";
import { buildExample, scratchFolder } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { conformanceRunner, node22 } from "../../support/tools.mjs";

const [binary, node, runner] = await Promise.all([
  buildExample("everything"),
  node22(),
  conformanceRunner(),
]);

for (const [revision, scored, tasks] of [
  ["2025-11-25", 30, 0],
  ["2026-07-28", 37, 9],
]) {
  test(`passes all ${scored} scored scenarios of ${revision}`, async (t) => {
    const { url } = await startServer(t, binary);
    const args = [runner, "server", "--url", url, "--requirements", revision];
    const { code, stdout, stderr } = await attempt(node, args, { cwd: scratchFolder() });
    assert.equal(code, 0, stdout + stderr);

    // The summary lists every scenario, and then once more, indented, those that are not scored.
    const names = (pattern) => [...stdout.matchAll(pattern)].map((match) => match[1]);
    const unscored = names(/^ +[✓✗] ([\w-]+) \(/gm);
    const passed = names(/^✓ ([\w-]+): [1-9]\d* passed, 0 failed$/gm);
    assert.equal(passed.filter((name) => !unscored.includes(name)).length, scored, stdout);

    assert.deepEqual(names(/^✗ ([\w-]+):/gm), [], stdout);
    // The runner skips a tenth task scenario for every server.
    assert.equal(passed.filter((name) => name.startsWith("tasks-")).length, tasks, stdout);
  });
}
