//! Finding out what schemars leaves out of a type's schema: the keys of a map, the aliases of a field,
//! and the fields that serde lets be absent.
//!
//! A probe is a made-up value that the type should refuse at one position. Its error tells what the
//! type expected there.

use serde_json::{Value, json};

use super::error::Hint;
use super::format::Format;
use super::guard::contain;
use super::numbers::{TYPE_RANGE, key_pattern};
use super::tidy::{FORM, NULLABLE, has_type};
use super::{entries, list};
use crate::Object;

/// The keyword for an object's aliases, each with its field. It is not published.
pub(super) const ALIASES: &str = "$aliases";
/// The keyword for the exact pattern of integer keys. It is only published, since the key's type
/// refuses the same keys in plainer words.
const KEYS: &str = "$keys";
/// A key that is no variant, number or character.
pub(super) const PROBE: &str = "(any key)";

/// A field's value that the decoder refuses before the field's type sees it.
pub(super) const MARKER: &str = "\0(probe)";

/// Decodes a value as the input type. `None` means that it decoded.
pub(super) type Decode = fn(Value) -> Option<Hint>;

/// Puts a value at some position in the arguments, and decodes them.
type Ask<'a> = &'a dyn Fn(Value) -> Option<Hint>;

/// What reads a field's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reader {
    /// A `with` or `deserialize_with` function.
    Function,
    /// serde's buffer for flattened structs and tagged enums, which hides the real reader.
    Buffer,
    Ignored,
    Option,
    /// A primitive, a `String` or a collection.
    Plain,
    Other,
}

impl Reader {
    /// Type names are not guaranteed. One that is not recognized only makes the check stricter.
    pub fn named(seed: &str) -> Self {
        let name = seed.strip_prefix("core::marker::PhantomData<").unwrap_or(seed);
        let plain = ["alloc::string", "alloc::vec", "alloc::collections", "std::collections"];
        match name {
            _ if name.contains("__DeserializeWith") => Self::Function,
            _ if name.starts_with("serde") && name.contains("::Content") => Self::Buffer,
            _ if name.starts_with("serde") && name.contains("::IgnoredAny") => Self::Ignored,
            _ if name.starts_with("core::option::Option<") => Self::Option,
            _ if !name.contains("::") || plain.iter().any(|it| name.starts_with(it)) => Self::Plain,
            _ => Self::Other,
        }
    }
}

pub(super) fn marker() -> Value {
    MARKER.into()
}

/// Whether a struct reads this position, and not a map or a `Value` that only has a struct's schema.
pub(super) fn is_struct(ask: Ask<'_>) -> bool {
    match ask(json!({ PROBE: MARKER })) {
        Some(Hint::Reader(Reader::Buffer)) => ask(false.into()).is_some(),
        Some(Hint::Reader(reader)) => reader == Reader::Ignored,
        refusal => refusal.is_some(),
    }
}

/// The schema with what the probes found.
pub(super) fn complete(schema: Object, decode: Decode) -> Object {
    // A hand-written `Deserialize` may panic on a value that the schema would have kept from it.
    // That is rare, and a guard can cost a thread, so each probe gets its own only after a panic.
    let copy = schema.clone();
    contain(move || probe(copy, &decode)).unwrap_or_else(|| {
        probe(schema, &|value| contain(move || decode(value)).unwrap_or(Some(Hint::Refused)))
    })
}

fn probe(mut schema: Object, ask: Ask<'_>) -> Object {
    let definitions = match schema.shift_remove("$defs") {
        Some(Value::Object(definitions)) => definitions,
        _ => Object::new(),
    };
    let mut prober = Prober { unvisited: definitions.clone(), definitions, is_untagged: false };
    prober.visit(&mut schema, &Object::new(), ask);
    if !prober.definitions.is_empty() {
        schema.insert("$defs".into(), prober.definitions.into());
    }
    schema
}

/// Replaces our private keywords with what hosts are shown.
pub(super) fn publish(schema: &mut Object) {
    schema.retain(|keyword, _| ![ALIASES, FORM, TYPE_RANGE].contains(&keyword.as_str()));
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
    /// Whether the position is inside an untagged enum, where another variant may be what decodes.
    is_untagged: bool,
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
        let mut whole = others.clone();
        if let Value::Object(mut fields) = self.sample_of(schema, 0) {
            whole.append(&mut fields);
        }
        // The other fields come last, so that a plain struct fails before it reads them.
        let ask_with = |mut fields: Object| {
            for (name, value) in &whole {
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

        self.relax_required(schema, &whole, ask);
        mark_nullable(schema, ask);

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
                    let outer = self.is_untagged;
                    let variants = parts.iter().filter(|part| part["type"] != "null").count();
                    self.is_untagged |= keyword == "anyOf" && variants > 1;
                    for part in parts.iter_mut().filter_map(Value::as_object_mut) {
                        self.visit(part, &others, ask);
                    }
                    self.is_untagged = outer;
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

    /// schemars requires an `Option` that has `with` or `schema_with`, though serde does not. `whole`
    /// is a sample of the object.
    fn relax_required(&self, schema: &mut Object, whole: &Object, ask: Ask<'_>) {
        let Some(Value::Array(required)) = schema.get_mut("required") else {
            return;
        };
        required.retain(|name| {
            let name = name.as_str().unwrap_or_default();
            let decodes_without = || {
                let mut others = whole.clone();
                others.shift_remove(name);
                !self.is_untagged && ask(others.into()).is_none()
            };
            let takes_null = || matches!(ask(json!({ name: null })), None | Some(Hint::Missing));
            let may_be_absent = match ask(json!({ name: MARKER })) {
                Some(Hint::Reader(Reader::Option)) => true,
                Some(Hint::Reader(Reader::Buffer)) => decodes_without(),
                Some(Hint::Reader(Reader::Other)) => takes_null() && decodes_without(),
                _ => false,
            };
            !(may_be_absent && is_struct(ask))
        });
        if required.is_empty() {
            schema.shift_remove("required");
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
        schema
            .as_object()
            .filter(|_| depth < 16)
            .map_or(Value::Null, |it| self.sample_of(it, depth))
    }

    fn sample_of(&self, schema: &Object, depth: u32) -> Value {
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
            Some("string") => Format::of(schema).map_or("1", |format| format.example).into(),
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

/// Marks the fields for which null differs from absence, as it does for an `Option<Option<T>>`. No
/// probe can see that difference: the signs are a custom reader, and a doc comment that mentions null.
fn mark_nullable(schema: &mut Object, ask: Ask<'_>) {
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for (name, field) in fields {
        let docs = field["description"].as_str().unwrap_or_default();
        let mut words = docs.split(|c: char| !c.is_alphanumeric());
        if words.any(|word| word.eq_ignore_ascii_case("null"))
            && let Value::Object(field) = field
            && (has_type(field, "null")
                || list(field, "anyOf").iter().any(|it| it["type"] == "null"))
            && let Some(Hint::Reader(Reader::Function | Reader::Other)) =
                ask(json!({ name: MARKER }))
        {
            field.entry(NULLABLE).or_insert(true.into());
        }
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
