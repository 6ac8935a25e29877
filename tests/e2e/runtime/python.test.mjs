// The official Python client against `examples/everything`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { run } from "../../support/process.mjs";
import { buildExample } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";
import { pythonWithMcp } from "../../support/tools.mjs";

const [binary, python] = await Promise.all([buildExample("everything"), pythonWithMcp()]);
const script = fileURLToPath(new URL("python_client.py", import.meta.url));

for (const [mode, version] of Object.entries({ legacy: "2025-11-25", auto: "2026-07-28" })) {
  for (const transport of ["HTTP", "stdio"]) {
    test(`Python as ${version} over ${transport}`, async (t) => {
      const target = transport === "HTTP" ? (await startServer(t, binary)).url : binary;
      const { stdout } = await run(python, [script, mode, target]);
      assert.deepEqual(JSON.parse(stdout), {
        version,
        listsSum: true,
        total: { total: 3.5, label: null },
        refused: true,
        progress: [0, 50, 100],
        asked: "Ada likes teal",
        resourceId: "7",
        promptRole: "user",
      });
    });
  }
}
