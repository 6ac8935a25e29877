// `check --against` on pairs of schemas, with Ajv as the judge of which changes break.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { scratchFolder } from "../../support/project.mjs";
import { chapplin, scriptedServer } from "./support.mjs";

const object = (properties, required = [], more = {}) => ({
  type: "object",
  properties,
  required,
  ...more,
});
const tagged = (tag, n) => object({ kind: { const: tag }, n }, ["kind", "n"]);
const [string, integer, number] = ["string", "integer", "number"].map((type) => ({ type }));
const CLOSED = { additionalProperties: false };

/** Every pair of these is compared. */
const SCHEMAS = [
  string,
  { ...string, minLength: 1 },
  { ...string, maxLength: 1 },
  { type: ["string", "null"] },
  { anyOf: [{ type: "null" }, string] },
  { enum: ["a"] },
  { enum: ["a", "bb"] },
  { oneOf: [{ const: "a" }, { const: "bb", description: "Other" }] },
  { type: "boolean" },
  { enum: [true, false] },
  integer,
  number,
  { ...integer, minimum: 0, maximum: 255 },
  { ...number, minimum: 0 },
  { ...number, exclusiveMinimum: 0 },
  { allOf: [integer, { maximum: 255 }] },
  { enum: [0, 1] },
  { type: "array", items: integer },
  { type: "array", items: number },
  { type: "array", items: integer, minItems: 1 },
  { type: "array", prefixItems: [integer, string], minItems: 2, maxItems: 2 },
  { type: "object", additionalProperties: integer },
  { type: "object", additionalProperties: number },
  object({ n: integer }, [], CLOSED),
  object({ n: integer }, ["n"], CLOSED),
  object({ n: number, m: string }, ["n"], CLOSED),
  { oneOf: [tagged("a", integer)] },
  { oneOf: [tagged("b", string), tagged("a", integer)] },
  { oneOf: [tagged("a", number), tagged("b", string)] },
  { $ref: "#/$defs/IntegerTree" },
  { $ref: "#/$defs/NumberTree" },
];
const tree = (name, n) => object({ n, next: { $ref: `#/$defs/${name}` } }, ["n"], CLOSED);
const $defs = { IntegerTree: tree("IntegerTree", integer), NumberTree: tree("NumberTree", number) };

const SCALARS = [null, true, false, "", "a", "c", "bb", "ccc", -1, 0, 1, 2, 256, 0.5, -0.5];
const VALUES = [
  ...SCALARS.flatMap((n) => [
    n,
    [n],
    [1, n],
    { n },
    { z: n },
    { n: 1, m: n },
    { n: 1, next: { n } },
  ]),
  ...SCALARS.flatMap((n) => ["a", "b"].map((kind) => ({ kind, n }))),
  [],
  {},
];

const wrap = (field) => ({ ...object({ field }, ["field"]), $defs });

/** The names of the tools that `check` finds broken. Each pair is the old tool and the new. */
async function broken(t, pairs) {
  const tools = (side) =>
    pairs.map((pair, index) => ({ name: `t${index}`, inputSchema: object({}), ...pair[side] }));
  const file = path.join(scratchFolder(), "old.json");
  fs.writeFileSync(file, JSON.stringify({ tools: tools(0) }));
  const url = await scriptedServer(t, { "tools/list": () => ({ tools: tools(1) }) });
  const { stderr } = await chapplin(["check", "--url", url, "--against", file]);
  return pairs.map((_, index) => stderr.match(`error: (.*\`t${index}\`.*)`)?.[1]);
}

test("an input breaks exactly when Ajv refuses a value that it took before", async (t) => {
  const ajv = new Ajv({ strict: false });
  const accepted = SCHEMAS.map((schema) => {
    const validate = ajv.compile(wrap(schema));
    return VALUES.filter((field) => validate({ field }));
  });
  const pairs = SCHEMAS.flatMap((_, old) => SCHEMAS.map((_, now) => [old, now]));
  const inputs = pairs.map((pair) => pair.map((index) => ({ inputSchema: wrap(SCHEMAS[index]) })));
  const found = await broken(t, inputs);
  const wrong = pairs.flatMap(([old, now], index) => {
    const lost = accepted[old].find((value) => !accepted[now].includes(value));
    const agree = (lost !== undefined) === (found[index] !== undefined);
    return agree ? [] : [JSON.stringify([SCHEMAS[old], SCHEMAS[now], lost, found[index]])];
  });
  assert.deepEqual(wrong, []);
});

test("an output breaks when it sends more than it did, or drops a field", async (t) => {
  const n = { n: integer };
  const running = (required) => object(n, [], { if: { required: ["wait"] }, else: { required } });
  const cases = [
    [object(n), object({ ...n, m: string }, ["n", "m"]), undefined],
    [object({ n: number }), object(n), undefined],
    [object(n), object({}), /`n` of `t2` is gone/],
    [object(n, ["n"]), object(n), /may now be missing/],
    [object(n), object({ n: string }), /may now be any string/],
    [object({ n: { enum: ["a"] } }), object({ n: { enum: ["a", "b"] } }), /may now be `"b"`/],
    [object(n, [], CLOSED), object({ ...n, m: string }), /`m` of `t6` is new/],
    [running(["n"]), running(["n"]), undefined],
    [running(["n"]), running([]), /may now be missing/],
    [object(n), undefined, /no longer has an output schema/],
  ];
  const outputs = cases.map((it) => it.slice(0, 2).map((outputSchema) => ({ outputSchema })));
  for (const [index, message] of (await broken(t, outputs)).entries()) {
    if (cases[index][2]) assert.match(message ?? `nothing for t${index}`, cases[index][2]);
    else assert.equal(message, undefined);
  }
});
