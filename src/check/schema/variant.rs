//! A schema as a list of variants, each of one JSON type or one value, with no `$ref` or union left.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::client::{entries, items, text};

const KINDS: [&str; 6] = ["object", "array", "string", "number", "boolean", "null"];
static BOOLEANS: [Value; 2] = [Value::Bool(true), Value::Bool(false)];
/// Bounds the expansion of one schema, whose unions multiply and whose `$ref`s may be circular.
const MAX_STEPS: usize = 4096;

#[derive(Clone)]
pub struct Variant<'a> {
    /// One of [`KINDS`], or `integer`.
    pub kind: &'a str,
    /// The only value, for a member of an `enum`.
    pub value: Option<&'a Value>,
    /// The schemas that all apply.
    parts: Vec<&'a Value>,
}

/// What a `$ref` inside `root` points at.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}

impl<'a> Variant<'a> {
    pub fn all(root: &'a Value, schema: &'a Value) -> Vec<Self> {
        let mut variants = Vec::new();
        // Each holds the schemas that were taken in, and those that are still to be.
        let mut open = vec![(Vec::new(), vec![schema])];
        for _ in 0..MAX_STEPS {
            let Some((mut parts, mut waiting)) = open.pop() else { break };
            let Some(next) = waiting.pop() else {
                variants.extend(Self::split(&parts));
                continue;
            };
            if *next == false {
                continue;
            }
            if parts.iter().any(|part| std::ptr::eq(*part, next)) {
                open.push((parts, waiting));
                continue;
            }
            parts.push(next);
            waiting.extend(next["$ref"].as_str().and_then(|target| resolve(root, target)));
            waiting.extend(items(&next["allOf"]));
            let mut ways = vec![waiting];
            for union in ["anyOf", "oneOf"].into_iter().filter_map(|key| next[key].as_array()) {
                let with = |way: &Vec<&'a Value>, member| [way.as_slice(), &[member]].concat();
                ways = ways
                    .iter()
                    .flat_map(|way| union.iter().rev().map(move |it| with(way, it)))
                    .take(MAX_STEPS)
                    .collect();
            }
            open.extend(ways.into_iter().map(|way| (parts.clone(), way)));
        }
        variants
    }

    fn split(parts: &[&'a Value]) -> Vec<Self> {
        let allows = |kind: &str| {
            parts.iter().all(|part| {
                let names = match &part["type"] {
                    Value::Null => return true,
                    Value::Array(names) => names.as_slice(),
                    name => std::slice::from_ref(name),
                };
                names.iter().any(|name| is_within(kind, text(name)))
            })
        };
        let mut listed = parts.iter().filter_map(|part| {
            part.get("const")
                .map(std::slice::from_ref)
                .or(part["enum"].as_array().map(Vec::as_slice))
        });
        let variant = |kind, value| Self { kind, value, parts: parts.to_vec() };
        let of_value = |value: &'a Value| variant(kind_of(value), Some(value));
        if let Some(values) = listed.next() {
            let is_allowed =
                |it: &&Value| allows(kind_of(it)) && listed.clone().all(|all| all.contains(it));
            return values.iter().filter(is_allowed).map(of_value).collect();
        }
        let kinds = KINDS.map(|it| if it == "number" && !allows(it) { "integer" } else { it });
        let of_kind = |kind| match kind {
            "boolean" => BOOLEANS.iter().map(of_value).collect(),
            "null" => vec![of_value(&Value::Null)],
            _ => vec![variant(kind, None)],
        };
        kinds.into_iter().filter(|kind| allows(kind)).flat_map(of_kind).collect()
    }

    /// Whether this could be the reader's counterpart of `sent`: its type, its value and its tag agree.
    pub fn has_kind_of(&self, sent: &Self) -> bool {
        let has_other_tag = |(name, value): (&str, &Value)| {
            self.parts.len() > 1 && self.tags().any(|tag| tag.0 == name && tag.1 != value)
        };
        is_within(sent.kind, self.kind)
            && (self.value.is_none() || self.value == sent.value)
            && !sent.tags().any(has_other_tag)
    }

    /// The properties that have one fixed value, which tell the members of a union apart.
    fn tags(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.properties().filter_map(|(name, schema)| match items(&schema["enum"]) {
            [only] => Some((name, only)),
            _ => Some((name, schema.get("const")?)),
        })
    }

    pub fn describe(&self) -> String {
        match (self.value, self.tags().next(), self.kind) {
            (_, _, "boolean") => "a boolean".into(),
            (Some(value), ..) => format!("`{value}`"),
            (_, Some((name, value)), "object") => format!("an object whose `{name}` is `{value}`"),
            (_, _, "object" | "array" | "integer") => format!("an {}", self.kind),
            (_, _, "number") => "a number with a fraction".into(),
            _ => "any string".into(),
        }
    }

    pub fn each(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.each(keyword).next()
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.each("properties").flat_map(entries).map(|(name, schema)| (name.as_str(), schema))
    }

    pub fn property(&self, name: &str) -> Option<&'a Value> {
        self.each("properties").find_map(|properties| properties.get(name))
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.each("required").flat_map(items).map(text)
    }
}

fn is_within(kind: &str, other: &str) -> bool {
    kind == other || (kind, other) == ("integer", "number")
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
