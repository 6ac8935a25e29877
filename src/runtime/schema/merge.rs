//! Merging a union at the root of a schema into one object.
//!
//! Model APIs refuse a whole request for one tool with a root union. The merged schema admits all that
//! the union did, and its description says which fields go together.

use serde_json::{Value, json};

use super::tidy::{describe, has_type, one_line, string_values};
use super::{entries, into_object, list};
use crate::Object;

/// `None` if no object fits the schema.
pub(super) fn into_one_object(mut schema: Object) -> Option<Object> {
    let typed = schema.contains_key("type");
    if (typed && !has_type(&schema, "object")) || schema.contains_key("not") {
        return None;
    }
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert_with(|| json!({}));

    for part in take(&mut schema, "allOf") {
        let part = into_one_object(into_object(part))?;
        describe(&mut schema, part.get("description").and_then(Value::as_str).unwrap_or_default());
        add_properties(&mut schema, &part);
        require(&mut schema, list(&part, "required").iter());
    }
    for union in ["oneOf", "anyOf"] {
        if !schema.contains_key(union) {
            continue;
        }
        let branches = take(&mut schema, union).into_iter().map(into_object);
        let branches: Vec<_> = branches.filter_map(into_one_object).collect();
        let in_all =
            |name: &&Value| branches.iter().all(|branch| list(branch, "required").contains(name));
        require(&mut schema, list(branches.first()?, "required").iter().filter(in_all));
        for branch in &branches {
            add_properties(&mut schema, branch);
        }
        let forms: Vec<_> = branches.iter().map(summary).collect();
        describe(&mut schema, &format!("One of these forms:\n{}", forms.join("\n")));
        schema.shift_remove("unevaluatedProperties");
    }
    Some(schema)
}

fn take(schema: &mut Object, keyword: &str) -> Vec<Value> {
    match schema.shift_remove(keyword) {
        Some(Value::Array(all)) => all,
        _ => Vec::new(),
    }
}

fn require<'a>(schema: &mut Object, names: impl Iterator<Item = &'a Value>) {
    for name in names {
        if let Value::Array(required) = schema.entry("required").or_insert_with(|| json!([]))
            && !required.contains(name)
        {
            required.push(name.clone());
        }
    }
}

fn add_properties(schema: &mut Object, branch: &Object) {
    let Some(Value::Object(merged)) = schema.get_mut("properties") else {
        return;
    };
    for (name, property) in entries(branch, "properties") {
        match merged.get_mut(name) {
            Some(earlier) => widen(earlier, property),
            None => drop(merged.insert(name.clone(), property.clone())),
        }
    }
}

/// Makes `earlier` admit what `other` does too.
fn widen(earlier: &mut Value, other: &Value) {
    if earlier == other {
        return;
    }
    let strings = |schema: &Value| schema.as_object().and_then(string_values).map(<[_]>::to_vec);
    if let (Some(mut values), Some(mut more)) = (strings(earlier), strings(other)) {
        more.retain(|value| !values.contains(value));
        values.extend(more);
        *earlier = json!({ "type": "string", "enum": values });
    } else if let Some(Value::Array(branches)) = earlier.get_mut("anyOf") {
        if !branches.contains(other) {
            branches.push(other.clone());
        }
    } else {
        *earlier = json!({ "anyOf": [earlier.take(), other] });
    }
}

/// One line for a branch, such as ``- `op`: "add", `n`, `note` (optional). Adds a number.``
fn summary(branch: &Object) -> String {
    let mut fields: Vec<_> = entries(branch, "properties").collect();
    fields.sort_by_key(|(_, property)| property.get("const").is_none());
    let fields = fields.into_iter().map(|(name, property)| match property.get("const") {
        Some(tag) => format!("`{name}`: {tag}"),
        None if list(branch, "required").iter().any(|required| required == name) => {
            format!("`{name}`")
        }
        None => format!("`{name}` (optional)"),
    });
    let fields: Vec<_> = fields.collect();
    let fields = if fields.is_empty() { "no further fields".to_owned() } else { fields.join(", ") };
    match branch.get("description").and_then(Value::as_str) {
        Some(doc) => format!("- {fields}. {}", one_line(doc)),
        None => format!("- {fields}"),
    }
}
