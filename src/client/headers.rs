//! The HTTP headers that repeat parts of a message, for proxies that route without reading bodies.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::entries;

type Headers = Vec<(String, String)>;

pub fn for_version(version: Option<&str>) -> Headers {
    version.map(|version| ("mcp-protocol-version".into(), version.into())).into_iter().collect()
}

/// `Mcp-Method`, `Mcp-Name` and `Mcp-Param-*`, which the 2026 protocol requires.
pub fn for_routing(message: &Value, input_schema: &Value) -> Headers {
    let Some(method) = message["method"].as_str() else { return Vec::new() };
    let params = &message["params"];
    let mut headers = vec![("mcp-method".to_owned(), method.to_owned())];
    let name = ["name", "uri", "taskId"].into_iter().find_map(|key| params[key].as_str());
    headers.extend(name.map(|name| ("mcp-name".to_owned(), encode(name))));
    add_arguments(&params["arguments"], input_schema, &mut headers);
    headers
}

fn add_arguments(value: &Value, schema: &Value, headers: &mut Headers) {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => {
            for (name, property) in entries(&schema["properties"]) {
                add_arguments(&value[name], property, headers);
            }
            return;
        }
    };
    if let Some(name) = schema["x-mcp-header"].as_str() {
        headers.push((format!("mcp-param-{name}"), encode(&text)));
    }
}

fn encode(value: &str) -> String {
    let survives = value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && value.trim() == value
        && !value.starts_with("=?base64?");
    match survives {
        true => value.to_owned(),
        false => format!("=?base64?{}?=", BASE64_STANDARD.encode(value)),
    }
}
