// @ts-check
// Importing a large OpenAPI document into a new project, with rustfmt and `gen`.

import assert from "node:assert/strict";
import path from "node:path";
import { cli } from "../contenders/ours.mjs";
import { range, remove, workFolder, writeFiles } from "../support/files.mjs";
import { run } from "../support/process.mjs";
import { inTurn } from "../support/results.mjs";

const COLLECTIONS = 50;
const OPERATIONS = COLLECTIONS * 5;
const LIMIT_MS = 2000;

/** Each collection is listed and added to, and its items are read, changed and deleted. */
function document() {
  /** @param {string} name */
  const reference = (name) => ({ $ref: `#/components/schemas/${name}` });
  /** @param {object} schema */
  const json = (schema) => ({ content: { "application/json": { schema } } });
  /** @param {number} count */
  const fields = (count) => {
    const field = { type: ["string", "null"], maxLength: 100, description: "A field. ".repeat(8) };
    return Object.fromEntries(range(count).map((index) => [`field${index}`, field]));
  };
  const limit = { name: "limit", in: "query", schema: { type: "integer", minimum: 1 } };
  const id = { name: "id", in: "path", required: true, schema: { type: "string" } };
  const [paths, schemas] = [{}, {}];
  for (const index of range(COLLECTIONS)) {
    const responses = { 200: { description: "It", ...json({ properties: fields(25) }) } };
    const requestBody = { required: true, ...json(reference(`Item${index}`)) };
    const parts = { type: "array", items: reference(`Part${index}`) };
    Object.assign(schemas, {
      [`Item${index}`]: { properties: { ...fields(12), parts, state: { enum: ["on", "off"] } } },
      [`Part${index}`]: { properties: fields(8) },
    });
    Object.assign(paths, {
      [`/items${index}`]: {
        get: { parameters: [limit], responses },
        post: { requestBody, responses },
      },
      [`/items${index}/{id}`]: {
        parameters: [id],
        get: { responses },
        patch: { requestBody, responses },
        delete: { responses },
      },
    });
  }
  const servers = [{ url: "https://api.example" }];
  return JSON.stringify({ openapi: "3.1.0", servers, paths, components: { schemas } });
}

/** @type {import("../support/results.mjs").Row} */
export async function importing() {
  const root = path.join(workFolder, "import");
  writeFiles(workFolder, { "api.json": document() });
  async function chapplin() {
    remove(root);
    await run({ argv: [cli, "new", root, "--ui", "none", "--no-git"], cwd: workFolder });
    const argv = [cli, "import", "openapi", "../api.json", "--name", "api", "--all"];
    const { ms, output } = await run({ argv, cwd: root });
    assert.match(output, new RegExp(`Imported ${OPERATIONS} tools`));
    return ms;
  }
  return async () => [
    {
      work: `\`import openapi\`, ${OPERATIONS} operations`,
      unit: "ms",
      samples: { ...(await inTurn(5, { chapplin })), "the limit": [LIMIT_MS] },
      targets: [{ peer: "the limit", atMost: 1 }],
    },
  ];
}
