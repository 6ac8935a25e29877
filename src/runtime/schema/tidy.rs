//! Rewrites of a generated schema, each for something that real hosts refuse.

use serde_json::{Value, json};

use super::{into_object, list};
use crate::Object;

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

/// The string formats that schemars has made up, each in words.
fn unknown_format(schema: &Object) -> Option<&'static str> {
    Some(match schema.get("format")?.as_str()? {
        "ip" => "An IPv4 or IPv6 address.",
        "partial-time" => "A time with no offset, such as 09:30:00.",
        "partial-date-time" => "A date and time with no offset, such as 2030-01-31T09:30:00.",
        "zoned-date-time" => {
            "A date and time in a zone, such as 2030-01-31T09:30:00+01:00[Europe/Oslo]."
        }
        _ => return None,
    })
}

/// The clean-up that inputs and outputs share. It keeps the set of valid values.
///
/// A validator warns about each format that it does not know, which floods a client's terminal.
pub(super) fn for_any_host(schema: &mut Object) {
    schema.shift_remove("$schema");
    if has_type(schema, "integer") || has_type(schema, "number") {
        schema.shift_remove("format");
    }
    if let Some(words) = unknown_format(schema) {
        schema.shift_remove("format");
        describe(schema, words);
    }
    plain_enum(schema);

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

/// schemars makes a union of a unit enum as soon as one variant has a doc comment.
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
