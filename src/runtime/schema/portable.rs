//! Valid rules that some hosts refuse: each is published in another way, or gives a warning.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::pattern::Pattern;
use super::tidy::{describe, has_type, walk};
use super::{entries, list};
use crate::Object;

const HEADER: &str = "x-mcp-header";
/// Holds a valid header annotation while the others are removed.
const VALID_HEADER: &str = "$header";
const PATTERN_SENTENCE: &str = "match the regular expression";

/// Publishes as a sentence each pattern that the regex engines of some hosts cannot compile.
pub(crate) fn describe_patterns(schema: &mut Object) {
    let is_refused = |source: &&str| !Pattern::is_portable(source);
    walk(schema, &mut |schema| {
        if let Some(source) = schema.get("pattern").and_then(Value::as_str).filter(is_refused) {
            let sentence = format!("Must {PATTERN_SENTENCE} `{source}`.");
            schema.shift_remove("pattern");
            describe(schema, &sentence);
        }
        let keys = || entries(schema, "patternProperties").map(|(source, _)| source.as_str());
        if keys().any(|source| is_refused(&source)) {
            let keys = keys().collect::<Vec<_>>().join("|");
            let sentence = format!("Further keys should {PATTERN_SENTENCE} `{keys}`.");
            schema.retain(|key, _| !key.ends_with("Properties") || key.starts_with('m'));
            describe(schema, &sentence);
        }
        // Without its pattern, a `not` would rule out too much.
        if schema.get("not").is_some_and(|not| not.to_string().contains(PATTERN_SENTENCE)) {
            schema.shift_remove("not");
        }
    });
}

/// A decimal is read from a number too, but only a string keeps all of its digits.
pub(super) fn decimal_as_string(schema: &mut Object) {
    if list(schema, "type") == ["string", "number"] && schema.contains_key("pattern") {
        schema["type"] = "string".into();
    }
}

/// The warnings about a tool's input. Header annotations that would make clients drop the tool are
/// removed.
pub(super) fn check_for_hosts(schema: &mut Object) -> Vec<String> {
    let mut warnings = Vec::new();
    for (name, _) in entries(schema, "properties") {
        if !is_portable_name(name) {
            warnings.push(format!(
                "has the argument `{name}`, which some hosts refuse: use up to 64 of `A-Z a-z 0-9 _ . -`"
            ));
        }
    }
    let count = warnings.len();
    let mut checked = schema.clone();
    keep_valid_headers(&mut checked, &mut HashSet::new());
    walk(&mut checked, &mut |schema| {
        if let Some(name) = schema.shift_remove(HEADER) {
            warnings.push(format!(
                "has `{HEADER}: {name}`, which is left out: it must be a header name that no other \
                 field has, on a string, integer or boolean field outside any list or enum"
            ));
        }
        if let Some(name) = schema.shift_remove(VALID_HEADER) {
            schema.insert(HEADER.into(), name);
        }
    });
    if warnings.len() > count {
        *schema = checked;
    }
    warnings
}

pub(super) fn is_portable_name(name: &str) -> bool {
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    (1..=64).contains(&name.len()) && name.bytes().all(fits)
}

fn keep_valid_headers(schema: &mut Object, taken: &mut HashSet<String>) {
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for field in fields.filter_map(|(_, field)| field.as_object_mut()) {
        if let Some(Value::String(name)) = field.get(HEADER)
            && axum::http::HeaderName::try_from(name).is_ok()
            && list(field, "type").is_empty()
            && ["string", "integer", "boolean"].iter().any(|kind| has_type(field, kind))
            && taken.insert(name.to_ascii_lowercase())
        {
            field.insert(VALID_HEADER.into(), json!(name));
            field.shift_remove(HEADER);
        }
        keep_valid_headers(field, taken);
    }
}
