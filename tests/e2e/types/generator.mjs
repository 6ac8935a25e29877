// Random structs and enums with random serde attributes, all of which compile.

const CASES = [
  "lowercase",
  "UPPERCASE",
  "PascalCase",
  "camelCase",
  "snake_case",
  "SCREAMING_SNAKE_CASE",
  "kebab-case",
  "SCREAMING-KEBAB-CASE",
];
const SCALARS = ["u8", "i64", "f64", "bool", "String", "String", "char", "()"];

const PRELUDE = `
use std::collections::{BTreeMap, VecDeque};
use chapplin::prelude::*;

/// Skips some values and not others, whatever their type.
fn is_short<T: Serialize>(value: &T) -> bool {
    serde_json::to_string(value).is_ok_and(|text| text.len() % 2 == 0)
}

#[derive(Serialize, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum Key { FirstKey, SecondKey }

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pair<A, B = bool> { first: A, second: B }
`;

/**
 * Returns the source, and each type's name. A type is `loose` if it holds a flattened map, beside
 * which TypeScript cannot refuse every wrong value.
 */
export function generateTypes(random, count) {
  const types = [];
  let current;
  let serial = 0;

  const use = (type) => {
    current.loose ||= type.loose;

    current.weight += type.weight;
    return type.name;
  };
  // Light types keep values small and the build short.
  const earlier = (test = () => true) =>
    random.pick(types.filter((it) => it.weight < 4 && test(it)));

  function type(depth = 0) {
    const inner = () => type(depth + 1);
    const other = earlier();
    if (other && random.chance(0.3)) return use(other);
    if (depth > 1 || random.chance(0.45)) return random.pick(SCALARS);
    return random.pick([
      () => `Option<${inner()}>`,
      () => `Option<${inner()}>`,
      () => `${random.pick(["Vec", "VecDeque", "Box"])}<${inner()}>`,
      () => `BTreeMap<${random.pick(["String", "u8", "Key"])}, ${inner()}>`,
      () => `(${inner()}, ${inner()})`,
      () => `[${inner()}; 2]`,
      () => `Pair<${random.some(1, 2, inner).join(", ")}>`,
      () => `Vec<${current.name}>`,
    ])();
  }

  const attribute = (options) => {
    const given = options.filter(Boolean);
    return given.length ? `#[serde(${given.join(", ")})] ` : "";
  };
  const perDirection = (key, value) =>
    random.pick([
      `${key} = "${value()}"`,
      `${key} = "${value()}"`,
      `${key}(serialize = "${value()}")`,
      `${key}(serialize = "${value()}", deserialize = "${value()}")`,
    ]);
  const rename = () =>
    random.chance(0.15) &&
    perDirection("rename", () => `${random.pick(["re-", "@", "re "])}${serial++}`);
  const caseRule = (key) => random.chance(0.35) && perDirection(key, () => random.pick(CASES));

  function field(flattened) {
    const name = `${random.pick(["row", "row_count", "a_b"])}_${serial++}`;
    // Twice the same keys in one object would not be valid input.
    const other = earlier((it) => it.isObject && ![...it.keysOf].some((key) => flattened.has(key)));
    if (other && random.chance(0.25)) {
      for (const key of other.keysOf) {
        flattened.add(key);
        current.keysOf.add(key);
      }
      const inner = use(other);
      return `#[serde(flatten)] ${name}: ${random.chance(0.3) ? `Option<${inner}>` : inner}`;
    }
    if (random.chance(0.03)) {
      current.loose = true;
      return `#[serde(flatten)] ${name}: BTreeMap<String, ${random.pick(SCALARS)}>`;
    }
    const rust = type();
    const hasDefault = SCALARS.includes(rust) || /^(Option|Vec|VecDeque|BTreeMap)</.test(rust);
    const skip = random.pick([
      "skip_serializing",
      hasDefault && random.pick(["skip", "skip_deserializing"]),
      `skip_serializing_if = "${rust.startsWith("Option<") ? "Option::is_none" : "is_short"}"`,
    ]);
    const options = [
      rename(),
      hasDefault && random.chance(0.25) && "default",
      random.chance(0.35) && skip,
    ];
    return `${attribute(options)}${name}: ${rust}`;
  }

  function fields() {
    const flattened = new Set();
    return `{ ${random.some(random.chance(0.1) ? 0 : 1, 4, () => field(flattened)).join(", ")} }`;
  }
  const tuple = () => `(${random.some(2, 3, () => type()).join(", ")})`;

  function structure() {
    const { name } = current;
    if (random.chance(0.15)) {
      return `${attribute([random.chance(0.5) && "transparent"])}pub struct ${name}(${type()});`;
    }
    if (random.chance(0.12)) return `pub struct ${name}${random.chance(0.7) ? tuple() : ""};`;
    current.isObject = true;
    const options = [caseRule("rename_all"), random.chance(0.1) && `tag = "tag${serial++}"`];
    return `${attribute(options)}pub struct ${name} ${fields()}`;
  }

  function enumeration() {
    const tagging = random.pick(["external", "internal", "adjacent", "untagged"]);
    current.isObject = tagging !== "untagged";
    const variant = (_, index) => {
      const name = `${random.pick(["Open", "NotFound", "HTTPError"])}${serial++}`;
      const inner = earlier((it) => it.isObject);
      if (random.chance(0.25)) return `${attribute([rename()])}${name}`;
      if (random.chance(0.5) || (tagging === "internal" && !inner)) {
        const skip =
          index > 0 &&
          random.chance(0.15) &&
          random.pick(["skip", "skip_serializing", "skip_deserializing"]);
        return `${attribute([rename(), caseRule("rename_all"), skip])}${name} ${fields()}`;
      }
      if (tagging !== "internal") return `${name}${random.chance(0.6) ? `(${type()})` : tuple()}`;
      for (const key of inner.keysOf) current.keysOf.add(key);
      return `${name}(${use(inner)})`;
    };
    const variants = random.some(1, 4, variant);
    if (tagging !== "untagged" && random.chance(0.15)) {
      current.isObject = false;
      variants.push(`#[serde(untagged)] Rest(${type()})`);
    }
    const tags = {
      internal: `tag = "kind${serial++}"`,
      adjacent: `tag = "t${serial}", content = "c${serial++}"`,
      untagged: "untagged",
    };
    const options = [tags[tagging], caseRule("rename_all"), caseRule("rename_all_fields")];
    return `${attribute(options)}pub enum ${current.name} { ${variants.join(", ")} }`;
  }

  let source = PRELUDE;
  for (let index = 0; index < count; index++) {
    const name = `T${index}`;
    current = { name, weight: 1, loose: false, isObject: false, keysOf: new Set([name]) };
    const item = random.chance(0.5) ? structure() : enumeration();
    source += `\n#[derive(Serialize, Deserialize, JsonSchema)]\n${item}\n`;
    types.push(current);
  }
  return { source, types };
}
