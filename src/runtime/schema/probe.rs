//! Asking a type what schemars leaves out of its schema: the keys of a map, and the aliases of a field.
//!
//! Each question is a value that the type must refuse at one place. Its error tells what it wanted.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use super::error::{Hint, ValidationError};
use super::numbers::key_pattern;
use super::{entries, list};
use crate::Object;

/// The keyword for an object's aliases, each with its field. It is not published.
pub(super) const ALIASES: &str = "$aliases";
/// The keyword for the exact pattern of integer keys. It is only published, since the key's type
/// refuses the same keys in plainer words.
const KEYS: &str = "$keys";
/// A key that is no variant, number or character.
pub(super) const PROBE: &str = "(any key)";

/// Decodes a value as the input type, and gives the error.
pub(crate) type Decode<'a> = &'a dyn Fn(Value) -> Option<ValidationError>;

/// Puts a value at some place in the arguments, decodes them, and gives what the type said.
type Ask<'a> = &'a dyn Fn(Value) -> Option<Hint>;

pub(super) fn complete(schema: &mut Object, decode: Decode<'_>) {
    // A hand-written `Deserialize` may panic on a value that the schema would have kept from it.
    let ask = |value| catch_unwind(AssertUnwindSafe(|| decode(value))).ok()??.into_hint();
    let definitions = match schema.shift_remove("$defs") {
        Some(Value::Object(definitions)) => definitions,
        _ => Object::new(),
    };
    let mut prober = Prober { unvisited: definitions.clone(), definitions };
    prober.visit(schema, &Object::new(), &ask);
    if !prober.definitions.is_empty() {
        schema.insert("$defs".into(), prober.definitions.into());
    }
}

/// Replaces this module's own keywords with what hosts are shown.
pub(super) fn publish(schema: &mut Object) {
    schema.shift_remove(ALIASES);
    if let Some(Value::String(pattern)) = schema.shift_remove(KEYS)
        && let Some(Value::Object(patterns)) = schema.get_mut("patternProperties")
        && let Some((_, values)) = std::mem::take(patterns).into_iter().next()
    {
        patterns.insert(pattern, values);
    }
}

struct Prober {
    definitions: Object,
    unvisited: Object,
}

impl Prober {
    /// `around` has the fields that the schemas around this one require of the same object.
    fn visit(&mut self, schema: &mut Object, around: &Object, ask: Ask<'_>) {
        if let Some(name) = definition_name(schema)
            && let Some(Value::Object(mut definition)) = self.unvisited.shift_remove(name)
        {
            self.visit(&mut definition, around, ask);
            self.definitions.insert(name.to_owned(), definition.into());
        }

        let mut others = around.clone();
        others.append(&mut self.required_fields(schema, 0));
        // The other fields come last, so that a plain struct answers before it reads them.
        let ask_with = |mut fields: Object| {
            for (name, value) in &others {
                fields.entry(name).or_insert_with(|| value.clone());
            }
            ask(fields.into())
        };
        let ask_at = |key: &str, value| ask_with(Object::from_iter([(key.to_owned(), value)]));

        let is_map = ["additionalProperties", "unevaluatedProperties", "patternProperties"]
            .iter()
            .any(|keyword| schema.get(*keyword).is_some_and(|values| values != false));
        if is_map {
            limit_keys(schema, ask_at(PROBE, Value::Null));
        } else if schema.contains_key("properties")
            && let Some(Hint::Fields(names)) = ask(false.into())
        {
            self.find_aliases(schema, names, ask);
        }

        let items: Vec<_> =
            list(schema, "prefixItems").iter().map(|item| self.sample(item, 0)).collect();
        for (keyword, value) in schema.iter_mut() {
            match (keyword.as_str(), value) {
                ("properties", Value::Object(fields)) => {
                    for (name, field) in fields {
                        self.enter(field, &|value| ask_at(name, value));
                    }
                }
                ("patternProperties", Value::Object(patterns)) => {
                    for field in patterns.values_mut() {
                        self.enter(field, &|value| ask_at("1", value));
                    }
                }
                ("additionalProperties" | "unevaluatedProperties", field) => {
                    self.enter(field, &|value| ask_at("1", value));
                }
                ("items", item) => self.enter(item, &|value| ask(vec![value].into())),
                ("prefixItems", Value::Array(all)) => {
                    for (index, item) in all.iter_mut().enumerate() {
                        self.enter(item, &|value| ask([&items[..index], &[value]].concat().into()));
                    }
                }
                ("oneOf" | "anyOf" | "allOf", Value::Array(parts)) => {
                    for part in parts.iter_mut().filter_map(Value::as_object_mut) {
                        self.visit(part, &others, ask);
                    }
                }
                _ => {}
            }
        }
    }

    fn enter(&mut self, schema: &mut Value, ask: Ask<'_>) {
        if let Value::Object(schema) = schema {
            self.visit(schema, &Object::new(), ask);
        }
    }

    /// A name is a field's alias if the struct, given both, says that it has that field twice.
    fn find_aliases(&self, schema: &mut Object, names: &[&str], ask: Ask<'_>) {
        let mut aliases = Object::new();
        for alias in names.iter().filter(|name| schema["properties"].get(name).is_none()) {
            for (name, field) in entries(schema, "properties") {
                let both = json!({ name: self.sample(field, 0), *alias: null });
                if matches!(ask(both), Some(Hint::Twice(twice)) if twice == name) {
                    aliases.insert((*alias).to_owned(), name.as_str().into());
                }
            }
        }
        if !aliases.is_empty() {
            schema.insert(ALIASES.into(), aliases.into());
        }
    }

    /// A small value that the schema's type is likely to decode.
    fn sample(&self, schema: &Value, depth: u32) -> Value {
        let (Value::Object(schema), ..16) = (schema, depth) else {
            return Value::Null;
        };
        if let Some(value) = schema.get("const").or(list(schema, "enum").first()) {
            return value.clone();
        }
        let defined = definition_name(schema).and_then(|name| self.definitions.get(name));
        let branch = list(schema, "anyOf").last().or(list(schema, "oneOf").first());
        let inner = defined.or(branch).map(|inner| self.sample(inner, depth + 1));
        let kind = list(schema, "type").last().or(schema.get("type"));
        match kind.and_then(Value::as_str) {
            Some("boolean") => false.into(),
            Some("integer" | "number") => 1.into(),
            Some("string") => sample_text(schema.get("format").and_then(Value::as_str)).into(),
            Some("array") => {
                let count = schema.get("minItems").and_then(Value::as_u64).unwrap_or(0);
                let item = |index| list(schema, "prefixItems").get(index).or(schema.get("items"));
                let items = (0..count.min(32) as usize).filter_map(item);
                items.map(|item| self.sample(item, depth + 1)).collect()
            }
            Some("object") => {
                let mut fields = self.required_fields(schema, depth);
                if let Some(Value::Object(mut more)) = inner {
                    fields.append(&mut more);
                }
                fields.into()
            }
            _ => inner.unwrap_or_default(),
        }
    }

    fn required_fields(&self, schema: &Object, depth: u32) -> Object {
        let mut fields = Object::new();
        for (name, field) in entries(schema, "properties") {
            if list(schema, "required").iter().any(|required| required == name) {
                fields.insert(name.clone(), self.sample(field, depth + 1));
            }
        }
        fields
    }
}

fn definition_name(schema: &Object) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix("#/$defs/")
}

fn sample_text(format: Option<&str>) -> &'static str {
    match format.unwrap_or_default() {
        "date" => "2000-01-01",
        "date-time" => "2000-01-01T00:00:00Z",
        "partial-date-time" => "2000-01-01T00:00:00",
        "partial-time" => "00:00:00",
        "ip" | "ipv4" => "192.0.2.1",
        "ipv6" => "::1",
        "uri" => "about:blank",
        "uuid" => "00000000-0000-0000-0000-000000000000",
        _ => "1",
    }
}

/// Narrows a map's schema to the keys that its key type takes.
fn limit_keys(schema: &mut Object, hint: Option<Hint>) {
    match hint {
        Some(Hint::Variants(names)) => name_keys(schema, names),
        Some(Hint::Expects(kind)) if kind == "a boolean" => name_keys(schema, &["true", "false"]),
        Some(Hint::Expects(kind))
            if kind == "a character" && !schema.contains_key("properties") =>
        {
            schema.insert("propertyNames".into(), json!({ "minLength": 1, "maxLength": 1 }));
        }
        Some(Hint::Expects(kind)) => {
            schema.extend(key_pattern(&kind).map(|pattern| (KEYS.to_owned(), pattern.into())));
        }
        _ => {}
    }
}

/// Gives the form that schemars gives a map whose keys are an enum with no doc comments.
fn name_keys(schema: &mut Object, names: &[&str]) {
    let rest = ["additionalProperties", "unevaluatedProperties"];
    let Some(keyword) = rest.into_iter().find(|keyword| schema.contains_key(*keyword)) else {
        return;
    };
    let values = std::mem::replace(&mut schema[keyword], false.into());
    if let Value::Object(fields) = schema.entry("properties").or_insert_with(|| json!({})) {
        for name in names {
            fields.entry(*name).or_insert_with(|| values.clone());
        }
    }
}
