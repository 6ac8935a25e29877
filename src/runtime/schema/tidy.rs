//! Rewrites of a generated schema, each for something that real hosts refuse.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::format::Format;
use super::{into_object, list, numbers};
use crate::Object;

/// The keyword for a string's format in words. It is not published.
pub(super) const FORM: &str = "$form";
/// The keyword by which an optional field is published as admitting null.
pub(super) const NULLABLE: &str = "x-nullable";

const UNIONS: [&str; 2] = ["oneOf", "anyOf"];

/// Applies `rewrite` to every schema, innermost first, and turns boolean schemas into objects.
///
/// It follows keywords alone, so a property named `format` or a `default` of `true` is left as it is.
pub(super) fn walk(schema: &mut Object, rewrite: &mut dyn FnMut(&mut Object)) {
    for (keyword, value) in schema.iter_mut() {
        let children: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("additionalProperties" | "unevaluatedProperties", Value::Bool(false)) => continue,
            ("properties" | "patternProperties" | "$defs", Value::Object(map)) => {
                map.values_mut().collect()
            }
            ("oneOf" | "anyOf" | "allOf" | "prefixItems", Value::Array(all)) => {
                all.iter_mut().collect()
            }
            (
                "items"
                | "additionalProperties"
                | "unevaluatedProperties"
                | "propertyNames"
                | "contains"
                | "not"
                | "if"
                | "then"
                | "else",
                child,
            ) => vec![child],
            _ => continue,
        };
        for child in children {
            if child.is_boolean() {
                *child = into_object(child.take()).into();
            }
            if let Value::Object(child) = child {
                walk(child, rewrite);
            }
        }
    }
    rewrite(schema);
}

/// The clean-up that inputs and outputs share. It keeps the set of valid values.
///
/// A validator warns about each format that it does not know, which floods a client's terminal.
pub(super) fn for_any_host(schema: &mut Object) {
    schema.shift_remove("$schema");
    numbers::shorten_floats(schema);
    if has_type(schema, "integer") || has_type(schema, "number") {
        schema.shift_remove("format");
    }
    if let Some(sentence) = Format::of(schema).and_then(Format::sentence) {
        schema.shift_remove("format");
        describe(schema, &sentence);
    }
    plain_enum(schema);

    // The meta-schema forbids a repeated name, as from a flattened struct, and an empty tuple.
    for keyword in ["required", "enum", "type"] {
        if let Some(Value::Array(values)) = schema.get_mut(keyword) {
            let mut seen = HashSet::new();
            values.retain(|value| seen.insert(value.clone()));
        }
    }
    if list(schema, "prefixItems").is_empty() {
        schema.shift_remove("prefixItems");
    }

    // Some hosts refuse an array without `items`, and draft-07 does not know `prefixItems`.
    if has_type(schema, "array") && !schema.contains_key("items") {
        let mut kinds = Vec::new();
        for item in list(schema, "prefixItems") {
            if !kinds.contains(item) {
                kinds.push(item.clone());
            }
        }
        let items = match kinds.len() {
            0 => json!({}),
            1 => kinds.remove(0),
            _ => json!({ "anyOf": kinds }),
        };
        schema.insert("items".into(), items);
    }
}

/// Keeps the words for a string's format, which [`for_any_host`] may remove.
pub(super) fn note_form(schema: &mut Object) {
    let form = Format::of(schema).and_then(Format::expectation);
    schema.extend(form.map(|form| (FORM.to_owned(), form.into())));
}

/// Publishes null for a marked field. It takes a union, as more hosts refuse a list of types.
pub(super) fn restore_null(schema: &mut Object) {
    if schema.shift_remove(NULLABLE).is_some_and(|marked| marked == true) {
        let mut plain = std::mem::take(schema);
        for keyword in ["title", "description", "default"] {
            schema.extend(plain.shift_remove_entry(keyword));
        }
        schema.insert("anyOf".into(), json!([plain, { "type": "null" }]));
    }
}

/// Makes an optional value its plain type.
pub(super) fn without_null(schema: &mut Object) {
    if schema.get("default").is_some_and(Value::is_null) {
        schema.shift_remove("default");
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum")
        && values.len() > 1
    {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(types)) = schema.get_mut("type")
        && types.len() > 1
    {
        types.retain(|kind| kind != "null");
        if types.len() == 1 {
            schema["type"] = types.remove(0);
        }
    }
    for union in UNIONS {
        let Some(Value::Array(branches)) = schema.get_mut(union) else {
            continue;
        };
        let is_null = |branch: &Value| branch.get("type").is_some_and(|kind| kind == "null");
        if branches.iter().all(is_null) || !branches.iter().any(is_null) {
            continue;
        }
        branches.retain(|branch| !is_null(branch));
        if branches.len() == 1 {
            let only = into_object(branches.remove(0));
            schema.shift_remove(union);
            absorb(schema, only);
        }
    }
}

/// Moves a lone branch into its parent. The field's description goes before the type's.
fn absorb(schema: &mut Object, branch: Object) {
    for (keyword, value) in branch {
        match (keyword.as_str(), value) {
            ("description", Value::String(text)) => describe(schema, &text),
            (_, value) => {
                schema.entry(keyword).or_insert(value);
            }
        }
    }
}

/// Turns a union of strings into one `enum`. schemars makes such a union for a unit enum as soon as
/// one variant has a doc comment.
fn plain_enum(schema: &mut Object) {
    let Some(union) = UNIONS.into_iter().find(|union| schema.contains_key(*union)) else {
        return;
    };
    let (mut values, mut notes) = (Vec::new(), Vec::new());
    for branch in list(schema, union) {
        let Some(names) = branch.as_object().and_then(string_values) else {
            return;
        };
        if let Some(doc) = branch.get("description").or(branch.get("title")).and_then(Value::as_str)
        {
            let names: Vec<_> = names.iter().filter_map(Value::as_str).collect();
            notes.push(format!("- `{}`: {}", names.join("`, `"), one_line(doc)));
        }
        values.extend_from_slice(names);
    }
    if values.is_empty() {
        return;
    }
    schema.shift_remove(union);
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), values.into());
    describe(schema, &notes.join("\n"));
}

/// The strings that a schema is limited to, if it is.
pub(super) fn string_values(schema: &Object) -> Option<&[Value]> {
    let values = schema.get("const").map_or_else(|| list(schema, "enum"), std::slice::from_ref);
    (!values.is_empty() && values.iter().all(Value::is_string)).then_some(values)
}

/// Adds a paragraph to the description.
pub(super) fn describe(schema: &mut Object, paragraph: &str) {
    match schema.get_mut("description") {
        _ if paragraph.is_empty() => {}
        Some(Value::String(text)) => *text = format!("{text}\n\n{paragraph}"),
        _ => drop(schema.insert("description".into(), paragraph.into())),
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn has_type(schema: &Object, name: &str) -> bool {
    schema.get("type").is_some_and(|kind| kind == name)
        || list(schema, "type").iter().any(|kind| kind == name)
}
