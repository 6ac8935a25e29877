// Mixed edits under two calling clients. `SOAK_EDITS=200` runs the long form.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { BUILD_TIMEOUT, waitFor } from "../../support/process.mjs";
import { allGone, bareDev, connect, descendants, memoryOf, tool, view } from "./support.mjs";

const EDITS = Number(process.env.SOAK_EDITS ?? 20);
const KINDS = [
  "good",
  "add",
  "broken",
  "view",
  "good",
  "hasty",
  "syntax",
  "good",
  "delete",
  "view",
];

test(`${EDITS} edits lose no call, leave no process and keep memory flat`, async (t) => {
  const { project, dev } = await bareDev("dev-soak", {
    "tools/word.rs": tool("word", "0"),
    "tools/card.rs": tool("card", '"card"'),
    "tools/card.tsx": view("card 0"),
  });
  t.after(() => dev.stop());
  const clients = await Promise.all(
    ["2025", "2026"].map((era) => connect(dev.mcpUrl, era, { prompts: true })),
  );
  const failures = [];
  const seen = new Map();
  const memory = [];
  let calls = 0;
  let viewEdits = 0;
  let calling = true;
  /** The last edit that was built. No answer may be older than that. */
  let built = 0;
  t.after(() => {
    calling = false;
    return Promise.all(clients.map((it) => it.close()));
  });

  const callers = clients.map(async (client) => {
    while (calling) {
      const oldest = built;
      try {
        const word = Number(await client.ask("word"));
        assert.ok(word >= oldest, `${word} is older than ${oldest}`);
        await client.readResource({ uri: "ui://card/app.html" }, { timeout: BUILD_TIMEOUT });
        calls += 2;
      } catch (error) {
        failures.push(error);
      }
      await delay(5);
    }
  });

  for (let edit = 1; edit <= EDITS; edit++) {
    const kind = KINDS[(edit - 1) % KINDS.length];
    if (kind === "good" || kind === "hasty") project.say(edit);
    if (kind === "add") project.write("tools/extra.rs", tool(`extra_${edit}`, "0"));
    if (kind === "delete") project.remove("tools/extra.rs");
    if (kind === "broken") project.write("tools/word.rs", tool("word", `missing_${edit}`));
    if (kind === "syntax") project.write("tools/word.rs", `fn broken_${edit}( {`);
    if (kind === "view") project.write("tools/card.tsx", view(`card ${edit}`));
    if (kind === "view") viewEdits += 1;
    if (kind === "hasty") {
      // The next edit lands at another point of this one's build each time.
      await delay((edit * 37) % 700);
      continue;
    }
    const { status } = await dev.settled();
    if (kind === "good") built = edit;
    if (kind !== "view") {
      assert.equal(status, ["broken", "syntax"].includes(kind) ? "error" : "running", kind);
    }
    const enough = calls + 20;
    await waitFor("more calls", () => calls >= enough || failures.length > 0);
    for (const child of descendants(dev.child.pid)) seen.set(child.pid, child);
    memory.push(memoryOf(dev.child.pid));
  }
  calling = false;
  await Promise.all(callers);

  assert.deepEqual(failures, []);
  assert.deepEqual(
    clients.flatMap((it) => it.errors),
    [],
  );
  const { generation } = await dev.settled();
  // A client is told of each new server, and of each view edit.
  for (const client of clients) {
    const heard = () => client.heard("tools/list_changed").length;
    await waitFor("every notification", () => heard() >= generation - 1 + viewEdits);
    // A save can be seen half written, and then counts twice.
    assert.ok(heard() <= generation - 1 + 2 * viewEdits, `${heard()} notifications`);
    const servers = () => client.heard("prompts/list_changed").length;
    await waitFor("one notification for each server", () => servers() === generation - 1);
  }
  // The server, the shell that ends it if `dev` is killed, and the bundler's Node and esbuild.
  await waitFor("old servers to go", () => descendants(dev.child.pid).length === 4);
  const [middle, last] = [memory[memory.length >> 1], memory.at(-1)];
  t.diagnostic(
    `${calls} calls, ${generation} servers; ${middle} KB halfway, ${last} KB at the end`,
  );
  assert.ok(last < middle * 1.2, `memory grew from ${middle} KB to ${last} KB`);
  await dev.stop();
  await allGone([...seen.values()]);
});
