//! Arguments that a 2026 client repeats in `Mcp-Param-*` headers, for proxies to route by.
//!
//! rmcp can compare them too, but it does so before it is known whether the caller may see the tool, so
//! its refusal would reveal a hidden one.

use axum::http::HeaderMap;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;

use crate::Object;

/// The properties that have an `x-mcp-header`: the path of each, and its header's name.
pub(crate) struct HeaderParams(Vec<(Vec<String>, String)>);

impl HeaderParams {
    pub(super) fn of(schema: &Object) -> Self {
        let (mut found, mut queue) = (Vec::new(), vec![(Vec::new(), schema)]);
        while let Some((path, schema)) = queue.pop() {
            let name = schema.get("x-mcp-header").and_then(Value::as_str);
            if let Some(name) = name.filter(|name| !name.is_empty() && !path.is_empty()) {
                found.push((path.clone(), format!("Mcp-Param-{name}")));
            }
            for (key, property) in
                schema.get("properties").and_then(Value::as_object).into_iter().flatten()
            {
                queue.extend(
                    property
                        .as_object()
                        .map(|it| ([&path[..], std::slice::from_ref(key)].concat(), it)),
                );
            }
        }
        Self(found)
    }

    pub fn check(&self, headers: &HeaderMap, arguments: &Object) -> Result<(), String> {
        for (path, name) in &self.0 {
            let argument =
                path[1..].iter().fold(arguments.get(&path[0]), |value, key| value?.get(key));
            let argument =
                argument.filter(|it| it.is_string() || it.is_number() || it.is_boolean());
            let mut values = headers.get_all(name.as_str()).iter();
            let problem = match (values.next(), values.next(), argument) {
                (None, _, None) => continue,
                (None, ..) => "is missing",
                (Some(header), None, Some(argument)) if agree(header.as_bytes(), argument) => {
                    continue;
                }
                _ => "does not match",
            };
            return Err(format!(
                "the header {name} for the argument `{}` {problem}",
                path.join(".")
            ));
        }
        Ok(())
    }
}

fn agree(header: &[u8], argument: &Value) -> bool {
    let text = match header.strip_prefix(b"=?base64?").and_then(|it| it.strip_suffix(b"?=")) {
        Some(encoded) => BASE64.decode(encoded).ok(),
        None => header.is_ascii().then(|| header.to_vec()),
    };
    let text = text.and_then(|text| String::from_utf8(text).ok());
    text.is_some_and(|text| match argument {
        Value::String(argument) => text == *argument,
        // `42.0` is the integer 42.
        other => without_zero_fraction(&text) == without_zero_fraction(&other.to_string()),
    })
}

fn without_zero_fraction(number: &str) -> &str {
    let zeros = |(_, fraction): &(&str, &str)| fraction.bytes().all(|digit| digit == b'0');
    number.split_once('.').filter(zeros).map_or(number, |(whole, _)| whole)
}
