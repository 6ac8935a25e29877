// JSON values to try: some that fit a schema, and others that are nearly right.

import Ajv from "ajv/dist/2020.js";

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** A value that most likely fits. serde has the last word on whether it does. */
export function sample(random, root, schema = root, depth = 0) {
  if (!isObject(schema)) return random.pick([1, "x", null, { any: [true] }]);
  const inner = (it, step = 1) => sample(random, root, it, depth + step);
  const isDeep = depth > 5;
  const parts = (schema.allOf ?? []).map((it) => inner(it, 0));
  for (const choices of [schema.oneOf, schema.anyOf]) {
    if (choices?.length) parts.push(depth > 12 ? null : inner(random.pick(choices), 0.5));
  }
  if (schema.$ref) {
    const name = decodeURIComponent(schema.$ref.split("/").at(-1));
    parts.push(inner(schema.$ref === "#" ? root : root.$defs[name], 0));
  }
  if ("const" in schema) return schema.const;
  if (schema.enum) return random.pick(schema.enum);

  const type = random.pick([schema.type].flat());
  if (type === "object") {
    const object = {};
    for (const [key, property] of Object.entries(schema.properties ?? {})) {
      if (schema.required?.includes(key) || (!isDeep && random.chance(0.6)))
        object[key] = inner(property);
    }
    const [byNumber] = Object.values(schema.patternProperties ?? {});
    const byName = schema.additionalProperties ?? schema.unevaluatedProperties;
    if (!isDeep && random.chance(0.7)) {
      if (byNumber) object[7] = inner(byNumber);
      else if (byName) object.extra = inner(byName);
    }
    return Object.assign(object, ...parts.filter(isObject));
  }
  if (parts.length) return parts.every(isObject) ? Object.assign(...parts) : parts[0];
  if (type === "array") {
    const length = [schema.minItems ?? 0, schema.maxItems ?? (isDeep ? 0 : 2)];
    return (
      schema.prefixItems?.map((it) => inner(it)) ??
      random.some(...length, () => inner(schema.items))
    );
  }
  const scalars = {
    null: null,
    boolean: random.chance(0.5),
    string: "x",
    number: 1.5,
    integer: random.pick([1, 20]),
  };
  return type in scalars ? scalars[type] : inner(true);
}

/** The value with one part of it removed, or replaced by something else. */
export function mutate(random, value) {
  const keys = typeof value === "object" && value !== null ? Object.keys(value) : [];
  if (keys.length === 0 || random.chance(0.1)) return random.pick([null, true, 1, "y"]);
  const key = random.pick(keys);
  const copy = structuredClone(value);
  if (random.chance(0.7)) copy[key] = mutate(random, value[key]);
  else if (Array.isArray(copy)) copy.splice(key, 1);
  else delete copy[key];
  return copy;
}

/** The schema, but for objects with keys that it does not name. */
export function closed(schema) {
  const close = (it) =>
    isObject(it) ? { ...it, unevaluatedProperties: it.unevaluatedProperties ?? false } : it;
  const closeAll = (it) => Object.entries(it).map(([key, inner]) => [key, close(inner)]);
  const text = JSON.stringify(schema, (key, value) => {
    if (key === "properties" || key === "patternProperties")
      return Object.fromEntries(closeAll(value));
    if (key === "prefixItems") return value.map(close);
    return ["", "items", "additionalProperties", "unevaluatedProperties"].includes(key)
      ? close(value)
      : value;
  });
  return JSON.parse(text);
}

/** Whether a value fits the schema, in all that a TypeScript type could say too. */
export function validator(schema) {
  const beyondTypes = [
    "$schema",
    "format",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "pattern",
    "uniqueItems",
    "default",
  ];
  const plain = JSON.parse(JSON.stringify(schema), (key, value) => {
    if (beyondTypes.includes(key)) return undefined;
    if (!value?.oneOf) return value;
    const { oneOf, allOf = [], ...rest } = value;
    return { ...rest, allOf: [...allOf, oneOf.length ? { anyOf: oneOf } : false] };
  });
  return new Ajv({ strict: false, validateSchema: false, meta: false }).compile(plain);
}
