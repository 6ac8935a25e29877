// The one suite of the store's rules, on every kind of store.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";
import { startPostgres } from "../../support/postgres.mjs";
import { run } from "../../support/process.mjs";
import { buildBinary, scratchFolder } from "../../support/project.mjs";

let suite;
let postgres;
before(async () => {
  suite = await buildBinary("store_suite");
  postgres = await startPostgres();
});
after(() => postgres?.stop());

const stores = {
  memory: () => "memory",
  "dev's folder": () => `folder:${path.join(scratchFolder(), "état du serveur")}`,
  SQLite: () => `sqlite:${path.join(scratchFolder(), "état du serveur.db")}`,
  PostgreSQL: () => postgres.createDatabase(),
};

for (const [name, url] of Object.entries(stores)) {
  test(`${name} keeps the rules of the store`, async () => {
    const { stdout } = await run(suite, [await url()], { timeout: 60_000 });
    assert.equal(stdout.match(/^ok /gm).length, name === "PostgreSQL" ? 10 : 9);
  });
}
