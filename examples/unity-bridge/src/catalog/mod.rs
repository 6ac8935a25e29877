//! From the editor's description of its tools to names and JSON Schemas that every host accepts.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The strictest hosts take no longer name for a tool or a parameter.
const MAX_NAME: usize = 64;

/// What a reply to `get-tool-details` comes to.
#[derive(Debug, Default, PartialEq)]
pub struct Catalog {
    pub tools: Vec<EditorTool>,
    /// Why each entry that could not be read was left out.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EditorTool {
    /// What MCP clients call it.
    pub name: String,
    /// What the editor calls it.
    pub method: String,
    pub description: String,
    pub schema: Value,
    /// The editor's name for each parameter, by its name in the schema.
    parameters: HashMap<String, String>,
}

// The editor's own shapes, with its mix of casings. It sends null for whatever it lacks.

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    name: String,
    description: Option<String>,
    display_development_only: Option<bool>,
    parameter_schema: Option<Parameters>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Parameters {
    properties: Option<Map<String, Value>>,
    required: Option<HashSet<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Parameter {
    r#type: Option<String>,
    description: Option<String>,
    default_value: Option<Value>,
    r#enum: Option<Vec<String>>,
}

impl Catalog {
    /// Gives `None` if the reply is no list of tools. One bad entry costs only that tool.
    pub fn read(reply: &Value, development_tools: bool) -> Option<Self> {
        let entries = reply["Tools"].as_array()?;
        let mut catalog = Self::default();
        let mut names = Names::default();
        // chapplin adds the last two for the long calls.
        for taken in [crate::tools::status::NAME, "wait_for_task", "cancel_task"] {
            names.claim(taken);
        }
        for entry in entries {
            let tool = Details::deserialize(entry).and_then(|details| {
                let listed = development_tools || details.display_development_only != Some(true);
                listed.then(|| details.into_tool(&mut names)).transpose()
            });
            match tool {
                Ok(tool) => catalog.tools.extend(tool),
                Err(error) => catalog.skipped.push(format!("{}: {error}", entry["name"])),
            }
        }
        Some(catalog)
    }
}

impl EditorTool {
    /// Whether the editor says that its security settings would refuse a call. Only it decides.
    pub fn is_blocked(&self) -> bool {
        self.description.starts_with("[BLOCKED]")
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameters.contains_key(name)
    }

    /// A call's arguments, under the editor's names.
    pub fn params(&self, arguments: Map<String, Value>) -> Value {
        let rename = |(name, value)| (self.parameters.get(&name).cloned().unwrap_or(name), value);
        Value::Object(arguments.into_iter().map(rename).collect())
    }
}

impl Details {
    fn into_tool(self, tool_names: &mut Names) -> serde_json::Result<EditorTool> {
        let declared = self.parameter_schema.unwrap_or_default();
        let required = declared.required.unwrap_or_default();

        let mut schema = json!({ "type": "object", "properties": {} });
        let mut required_names = Vec::new();
        let mut parameters = HashMap::new();
        let mut names = Names::default();
        for (original, parameter) in declared.properties.unwrap_or_default() {
            let name = names.claim(&original);
            schema["properties"][&name] = Parameter::deserialize(parameter)?.into_schema();
            if required.contains(&original) {
                required_names.push(name.clone());
            }
            parameters.insert(name, original);
        }
        if !required_names.is_empty() {
            schema["required"] = required_names.into();
        }

        let description = self.description.filter(|text| !text.is_empty());
        Ok(EditorTool {
            name: tool_names.claim(&self.name),
            description: description.unwrap_or_else(|| format!("Run {} in Unity", self.name)),
            method: self.name,
            schema,
            parameters,
        })
    }
}

impl Parameter {
    /// The editor's `Type` is coarse: it names no array's items, and may call a dictionary or a class
    /// `array` or `string`. The default tells more, and without one the schema admits each reading.
    fn into_schema(self) -> Value {
        let choices = self.r#enum.unwrap_or_default();
        let kind = self.r#type.unwrap_or_default().to_lowercase();
        let default = self.default_value.unwrap_or_default();
        let object = json!({ "type": "object", "properties": {} });
        let (mut schema, fits) = match (kind.as_str(), &default) {
            // An enum's default comes as its C# integer, which is no index and so tells no name.
            _ if !choices.is_empty() => {
                let fits = choices.iter().any(|choice| default == *choice);
                (json!({ "type": "string", "enum": choices }), fits)
            }
            ("number" | "integer" | "int" | "float" | "double", _) => {
                (json!({ "type": "number" }), default.is_number())
            }
            ("boolean" | "bool", _) => (json!({ "type": "boolean" }), default.is_boolean()),
            ("object", _) | (_, Value::Object(_)) => (object, default.is_object()),
            (_, Value::Array(items)) => (array_like(items), true),
            ("array", _) => (json!({ "anyOf": [array_like(&[]), object] }), false),
            (_, Value::Null) => (json!({ "anyOf": [{ "type": "string" }, object] }), false),
            _ => (json!({ "type": "string" }), default.is_string()),
        };
        if let Some(description) = self.description.filter(|text| !text.is_empty()) {
            schema["description"] = description.into();
        }
        if fits {
            schema["default"] = default;
        }
        schema
    }
}

/// The schema of arrays like `example`. Some hosts refuse an array with no `items` at all.
fn array_like(example: &[Value]) -> Value {
    let items = match example {
        [] => json!({}),
        _ if example.iter().all(Value::is_string) => json!({ "type": "string" }),
        _ if example.iter().all(Value::is_number) => json!({ "type": "number" }),
        _ => json!({}),
    };
    json!({ "type": "array", "items": items })
}

/// Gives out distinct names of `A-Z a-z 0-9 _ -`. One other name can make a host drop all tools.
#[derive(Default)]
struct Names {
    taken: HashSet<String>,
    clashes: usize,
}

impl Names {
    fn claim(&mut self, wanted: &str) -> String {
        let safe = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let characters = wanted.chars().map(|c| if safe(c) { c } else { '_' });
        let base: String = characters.take(MAX_NAME).collect();
        let mut name = base.clone();
        while name.is_empty() || !self.taken.insert(name.clone()) {
            self.clashes += 1;
            let suffix = format!("_{}", self.clashes + 1);
            name = format!("{base:.room$}{suffix}", room = MAX_NAME - suffix.len());
        }
        name
    }
}
