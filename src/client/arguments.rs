//! Reading the text of `NAME=VALUE` as the JSON value that a schema asks for.

use std::collections::HashSet;

use serde_json::Value;

use super::{Object, entries, items, text};

/// Bounds the expansion of `$ref`s and unions, which may be circular.
const MAX_ALTERNATIVES: usize = 256;

/// What a schema allows in one position, with `$ref`s followed and unions spread out.
pub struct Shape<'a> {
    root: &'a Value,
    alternatives: Vec<&'a Value>,
}

/// Adds `pairs` to `arguments`. A name with dots reaches into objects, and a repeated one fills a list.
pub fn assign(
    arguments: Object,
    pairs: &[(String, String)],
    schema: &Value,
) -> Result<Object, String> {
    let mut arguments = Value::Object(arguments);
    let mut seen = HashSet::new();
    for (name, written) in pairs {
        let (path, shape) = Shape::of(schema).find(name)?;
        let value = shape.read(written).map_err(|rule| format!("`{name}` must be {rule}"))?;
        let slot = path.into_iter().fold(&mut arguments, |parent, key| {
            if !parent.is_object() {
                *parent = Object::new().into();
            }
            &mut parent[key]
        });
        match (seen.insert(name), slot, value) {
            (true, slot, value) => *slot = value,
            (false, Value::Array(earlier), Value::Array(more)) => earlier.extend(more),
            _ => return Err(format!("`{name}` is given twice, and is not a list")),
        }
    }
    Ok(arguments.as_object_mut().map(std::mem::take).unwrap_or_default())
}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let distances = candidates.map(|it| (strsim::damerau_levenshtein(name, it), it));
    distances.min().filter(|(distance, _)| *distance <= name.len().div_ceil(3)).map(|(_, it)| it)
}

impl<'a> Shape<'a> {
    pub fn of(schema: &'a Value) -> Self {
        Self::new(schema, vec![schema])
    }

    fn new(root: &'a Value, mut alternatives: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while next < alternatives.len().min(MAX_ALTERNATIVES) {
            let schema = alternatives[next];
            let pointer = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
            alternatives.extend(pointer.and_then(|pointer| root.pointer(pointer)));
            alternatives
                .extend(["anyOf", "oneOf", "allOf"].iter().flat_map(|key| items(&schema[key])));
            next += 1;
        }
        Self { root, alternatives }
    }

    fn select(&self, select: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        Self::new(self.root, self.alternatives.iter().filter_map(|it| select(it)).collect())
    }

    pub fn property(&self, name: &str) -> Self {
        self.select(|it| it["properties"].get(name).or_else(|| it.get("additionalProperties")))
    }

    pub fn item(&self) -> Self {
        self.select(|it| it.get("items"))
    }

    /// The values that are listed as the only ones allowed, each with its title.
    pub fn choices(&self) -> Vec<(&'a Value, String)> {
        let label = |value: &Value, title: &Value| {
            title.as_str().or(value.as_str()).map_or_else(|| value.to_string(), str::to_owned)
        };
        let mut choices = Vec::new();
        for schema in &self.alternatives {
            choices
                .extend(schema.get("const").map(|value| (value, label(value, &schema["title"]))));
            let listed = items(&schema["enum"]).iter().enumerate();
            choices
                .extend(listed.map(|(at, value)| (value, label(value, &schema["enumNames"][at]))));
        }
        choices
    }

    /// The JSON Schema types that are allowed. With none, any is.
    pub fn types(&self) -> Vec<&'a str> {
        let declared = self.alternatives.iter().flat_map(|schema| match &schema["type"] {
            name @ Value::String(_) => std::slice::from_ref(name),
            names => items(names),
        });
        let listed = self.choices().into_iter().map(|(value, _)| type_of(value));
        let mut seen = HashSet::new();
        declared.map(text).chain(listed).filter(|name| seen.insert(*name)).collect()
    }

    /// The error completes "it must be".
    pub fn read(&self, written: &str) -> Result<Value, String> {
        let types = self.types();
        if types.contains(&"array") && !written.trim_start().starts_with('[') {
            return (self.read_one(written))
                .or_else(|_| Ok(Value::Array(vec![self.item().read_one(written)?])));
        }
        self.read_one(written)
    }

    fn read_one(&self, written: &str) -> Result<Value, String> {
        let types = self.types();
        let allows = |name: &str| types.is_empty() || types.contains(&name);
        let parsed = serde_json::from_str(written).ok().filter(|value: &Value| match value {
            // Where text will do, only what JSON would write the same way is taken for a number.
            Value::Number(number) if allows("string") && number.to_string() != written => false,
            Value::Number(_) => allows("number") || allows(type_of(value)),
            Value::Null | Value::String(_) if types.contains(&"string") => false,
            _ => allows(type_of(value)),
        });
        parsed.or_else(|| allows("string").then(|| written.into())).ok_or_else(|| {
            let names = types.iter().map(|name| match *name {
                "integer" => "a whole number of at most 64 bits",
                "number" => "a number",
                "boolean" => "true or false",
                "array" => "a JSON array",
                "object" => "a JSON object",
                other => other,
            });
            format!("{}, not `{written}`", names.collect::<Vec<_>>().join(" or "))
        })
    }

    /// The keys that lead to the argument `name`, and what it may be.
    fn find(mut self, mut name: &str) -> Result<(Vec<&str>, Self), String> {
        let mut path = Vec::new();
        loop {
            let properties = self.alternatives.iter().flat_map(|it| entries(&it["properties"]));
            let known: Vec<&str> = properties.map(|(name, _)| name.as_str()).collect();
            match name.split_once('.') {
                Some((first, rest)) if !known.contains(&name) && known.contains(&first) => {
                    path.push(first);
                    (self, name) = (self.property(first), rest);
                }
                // Most servers would ignore a misspelt name, and run without the argument.
                _ if !known.contains(&name) && !self.takes_any_name() => {
                    return Err(unknown_argument(name, &known));
                }
                _ => {
                    path.push(name);
                    return Ok((path, self.property(name)));
                }
            }
        }
    }

    fn takes_any_name(&self) -> bool {
        let is_open = |schema: &&Value| {
            schema.get("additionalProperties").is_some_and(|it| *it != false)
                || schema.get("patternProperties").is_some()
        };
        self.alternatives.iter().any(is_open)
            || self.alternatives.iter().all(|schema| schema.get("properties").is_none())
    }
}

fn unknown_argument(name: &str, known: &[&str]) -> String {
    let hint = match closest(name, known.iter().copied()) {
        Some(close) => format!("did you mean `{close}`?"),
        None if known.is_empty() => "it takes none".to_owned(),
        None => format!("there are `{}`", known.join("`, `")),
    };
    format!("there is no argument `{name}`; {hint}")
}

/// The narrowest JSON Schema type of a value.
pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn read(pairs: &[&str]) -> Result<Value, String> {
        let schema = json!({
            "type": "object",
            "properties": {
                "zip": { "type": "string" },
                "count": { "type": "integer" },
                "price": { "type": ["string", "number"] },
                "tags": { "type": "array", "items": { "type": "string" } },
                "level": { "enum": [1, 2] },
                "node": { "$ref": "#/$defs/Node" },
                "loop": { "$ref": "#/properties/loop" },
                "a.b": { "type": "boolean" },
            },
            "$defs": { "Node": { "type": "object", "properties": {
                "size": { "anyOf": [{ "type": "number" }, { "type": "null" }] },
                "next": { "$ref": "#/$defs/Node" },
            } } },
        });
        let split = |pair: &&str| pair.split_once('=').map(|(a, b)| (a.to_owned(), b.to_owned()));
        let pairs: Vec<_> = pairs.iter().filter_map(split).collect();
        assign(Object::new(), &pairs, &schema).map(Value::from)
    }

    #[test]
    fn values_are_read_by_their_schema() {
        let cases: [(&[&str], Value); 7] = [
            (&["zip=12345", "count=12345"], json!({ "zip": "12345", "count": 12345 })),
            (&["count=18446744073709551615"], json!({ "count": u64::MAX })),
            (&["price=1.10"], json!({ "price": "1.10" })),
            (&["tags=1", "tags=a,b", r#"tags=["c"]"#], json!({ "tags": ["1", "a,b", "c"] })),
            (&["level=2", "a.b=true"], json!({ "level": 2, "a.b": true })),
            (
                &["node.size=null", "node.next.size=2"],
                json!({ "node": { "size": null, "next": { "size": 2 } } }),
            ),
            (&["loop={}"], json!({ "loop": {} })),
        ];
        for (pairs, expected) in cases {
            assert_eq!(read(pairs), Ok(expected), "{pairs:?}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let cases: [(&[&str], &str); 4] = [
            (&["count=18446744073709551616"], "`count` must be a whole number"),
            (&["cuont=1"], "did you mean `count`?"),
            (&["node.colour=red"], "there are `size`, `next`"),
            (&["zip=1", "zip=2"], "given twice"),
        ];
        for (pairs, expected) in cases {
            let error = read(pairs).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_stays_text(written in r#"(null|true|-?[0-9.e]{1,6}|"a"|\[\]|\{\}|\PC*)"#) {
            prop_assert_eq!(read(&[&format!("zip={written}")]), Ok(json!({ "zip": written })));
        }
    }
}
