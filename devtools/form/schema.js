// Reads a JSON Schema as a form needs it: what sort of control, and what to start with.

/** @import { Schema } from "../types.js" */
import { isExact, isObject, member, same } from "../lib/values.js";

/** @typedef {{ value: unknown, label: string, description?: string }} Choice */

/** References that lead only to references are given up after this many. */
const MAX_HOPS = 16;

/**
 * Follows references and takes off the wrappers that mean nothing to a form, such as "or null".
 * It opens one level only, so a recursive schema is safe.
 * @param {Schema | boolean | undefined} schema
 * @param {Schema} root
 * @returns {Schema}
 */
export function resolve(schema, root, hops = 0) {
  if (typeof schema !== "object" || !schema || hops > MAX_HOPS) return {};
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const variants = (oneOf ?? anyOf)?.filter((variant) => variant.type !== "null");
  const inner = $ref ? follow($ref, root) : (only(allOf) ?? only(variants));
  if (inner && !own.properties) return { ...resolve(inner, root, hops + 1), ...own };

  const type = only([own.type ?? []].flat().filter((name) => name !== "null"));
  return { ...own, type, oneOf: variants };
}

/**
 * @param {Schema} schema resolved
 * @returns {"choice" | "union" | "text" | "number" | "boolean" | "object" | "map" | "list" | "json"}
 */
export function kindOf(schema) {
  if (choicesOf(schema)) return "choice";
  if (schema.oneOf) return schema.properties ? "json" : "union";
  switch (schema.type) {
    case "string":
      return "text";
    case "number":
    case "integer":
      return "number";
    case "boolean":
      return "boolean";
    case "array":
      return schema.prefixItems || Array.isArray(schema.items) ? "json" : "list";
    case "object":
      if (!entryOf(schema)) return schema.properties ? "object" : "json";
      return Object.keys(schema.properties ?? {}).length > 0 ? "json" : "map";
    default:
      return "json";
  }
}

/**
 * The schemas of a map's keys and values.
 * @param {Schema} schema resolved
 * @returns {{ key: Schema, value: Schema | boolean } | undefined}
 */
export function entryOf({ additionalProperties, patternProperties = {}, propertyNames = {} }) {
  if (additionalProperties) return { key: propertyNames, value: additionalProperties };
  const [pattern, value] = only(Object.entries(patternProperties)) ?? [];
  return value && { key: { pattern }, value };
}

/**
 * A union's variants, where each value of an enumeration is a variant of its own.
 * @param {Schema} schema resolved
 * @param {Schema} root
 * @returns {Schema[]}
 */
export function variantsOf(schema, root) {
  return (schema.oneOf ?? []).flatMap((unresolved) => {
    const variant = resolve(unresolved, root);
    return (
      choicesOf(variant)?.map(({ value, label }) => ({ const: value, title: label })) ?? [variant]
    );
  });
}

/**
 * The values of an enumeration, in any of the ways that one is written.
 * @param {Schema} schema
 * @returns {Choice[] | undefined}
 */
export function choicesOf(schema) {
  const labelOf = (/** @type {unknown} */ value) =>
    typeof value === "string" ? value : JSON.stringify(value);
  if ("const" in schema) return [{ value: schema.const, label: labelOf(schema.const) }];
  if (schema.enum) {
    return schema.enum
      .map((value, index) => ({ value, label: schema.enumNames?.[index] ?? labelOf(value) }))
      .filter(({ value }) => value !== null);
  }
  if (!schema.oneOf?.every((variant) => "const" in variant || variant.enum)) return undefined;
  return schema.oneOf.flatMap((variant) =>
    (choicesOf(variant) ?? []).map(({ value, label }) => ({
      value,
      label: ("const" in variant && variant.title) || label,
      description: variant.description,
    })),
  );
}

/**
 * What a field holds before the user has touched it.
 * @param {Schema} schema resolved
 * @param {boolean} withExample
 */
export function initialValue(schema, withExample) {
  return schema.default ?? (withExample ? schema.examples?.[0] : undefined);
}

/**
 * Whether the control for `schema` can show `value`, judging by the top level and its tags.
 * @param {Schema} schema resolved
 * @param {unknown} value
 * @returns {boolean}
 */
export function fits(schema, value) {
  switch (kindOf(schema)) {
    case "choice":
      return choicesOf(schema)?.some((choice) => same(choice.value, value)) ?? false;
    case "text":
      return typeof value === "string";
    case "number":
      return typeof value === "number" || isExact(value);
    case "boolean":
      return typeof value === "boolean";
    case "list":
      return Array.isArray(value);
    case "object":
    case "map":
      return isObject(value);
    default:
      return value !== undefined;
  }
}

/**
 * Which variant of a union `value` belongs to: one that its tag allows, with most of its keys.
 * @param {Schema[]} variants resolved
 * @param {unknown} value
 */
export function variantOf(variants, value) {
  const scores = variants.map((variant) => {
    const tag = tagOf(variant);
    if (!fits(variant, value) || (tag && !same(member(value, tag.key), tag.value))) return -1;
    return Object.keys(variant.properties ?? {}).filter((key) => member(value, key) !== undefined)
      .length;
  });
  const best = Math.max(-1, ...scores);
  return best < 0 ? undefined : scores.indexOf(best);
}

/**
 * The property with only one possible value, by which serde tells variants apart.
 * @param {Schema} variant
 */
export function tagOf(variant) {
  for (const [key, property] of Object.entries(variant.properties ?? {})) {
    const choice = isObject(property) && only(choicesOf(property));
    if (choice) return { key, ...choice };
  }
  return undefined;
}

/** @param {Schema} variant resolved */
export function variantLabel(variant) {
  const choices = choicesOf(variant)?.map(({ label }) => label);
  const keys = Object.keys(variant.properties ?? {});
  const named = tagOf(variant)?.label ?? variant.title ?? (choices ?? keys).join(", ");
  return named || typeLabel(variant);
}

/** @param {Schema} schema resolved */
export function typeLabel(schema) {
  const kind = kindOf(schema);
  if (kind === "choice" || kind === "union") return "one of";
  if (kind === "text" || kind === "number") return schema.format ?? String(schema.type);
  return kind === "json" ? "JSON" : kind;
}

/**
 * @template T
 * @param {T[] | undefined} list
 */
function only(list) {
  return list?.length === 1 ? list[0] : undefined;
}

/**
 * @param {string} reference
 * @param {Schema} root
 * @returns {Schema | undefined}
 */
function follow(reference, root) {
  const [base, ...steps] = reference.split("/");
  /** @type {unknown} */
  let target = base === "#" ? root : undefined;
  for (const step of steps) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    const names = Object.keys(target ?? {});
    target = member(target, names.find((name) => encodeURIComponent(name) === key) ?? key);
  }
  return isObject(target) ? target : undefined;
}
