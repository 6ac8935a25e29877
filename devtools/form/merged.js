// Takes apart an input whose root is an enum. Hosts refuse a union there, so the server publishes one
// object with the fields of all variants, and lists the variants in its description:
//
//     One of these forms:
//     - `op`: "add", `n`, `note` (optional). Adds a number.

/** @import { Schema } from "../types.js" */
import { parseJson } from "../lib/values.js";

const FORMS = /One of these forms:((?:\n- .*)+)/g;
const FIELD = /(?:^- |, )`([^`]*)`(?:: ("(?:[^"\\]|\\.)*"|[^,. ]+)|( \(optional\)))?/gy;

/**
 * The fields that every variant has, and a union for each enum.
 * @param {Schema} schema resolved
 * @returns {{ common: Schema, unions: Schema[] }}
 */
export function unmerge(schema) {
  const all = schema.properties ?? {};
  const unions = [...(schema.description ?? "").matchAll(FORMS)].map(([, lines = ""]) => ({
    oneOf: lines
      .trim()
      .split("\n")
      .map((line) => variant(line, all)),
  }));
  const taken = unions.flatMap(({ oneOf }) => oneOf.flatMap((it) => Object.keys(it.properties)));
  const rest = Object.entries(all).filter(([name]) => !taken.includes(name));
  return { common: { ...schema, properties: Object.fromEntries(rest) }, unions };
}

/**
 * @param {string} line
 * @param {Record<string, Schema>} all
 */
function variant(line, all) {
  const fields = [...line.matchAll(FIELD)].map(([, name = "", tag, optional]) => {
    return { name, optional, schema: tag ? { const: parseJson(tag) } : (all[name] ?? {}) };
  });
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter(({ optional }) => !optional).map(({ name }) => name),
  };
}
