//! An operation's request body: the media type to send, and what it is made of.

use serde_json::Value;

use super::document::{Document, Problem, Version, entries, text};
use super::operation::{self, Operation, Parameter};
use super::schema::Schema;

pub const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

pub struct Body<'a> {
    pub media_type: &'a str,
    pub format: Format,
    pub schema: &'a Value,
    /// How a form writes each property.
    encoding: &'a Value,
    pub description: Option<&'a str>,
    pub is_required: bool,
}

/// In the order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Json,
    Form,
    Multipart,
    Text,
    Binary,
}

impl<'a> Body<'a> {
    /// A form of Swagger 2 has no schema: its fields are among the parameters.
    pub fn of(
        document: &'a Document,
        operation: &Operation<'a>,
        parameters: &[Parameter<'a>],
    ) -> Result<Option<Self>, Problem<'a>> {
        let mut offered = Vec::new();
        let owner;
        if let Some(body) = operation.value.get("requestBody").filter(|it| !it.is_null()) {
            if document.version == Version::OpenApi30 && matches!(operation.method, "get" | "head")
            {
                return Ok(None);
            }
            owner = document.object(body, "a request body")?;
            let content = entries(&owner["content"]);
            offered.extend(content.map(|(name, it)| (name, &it["schema"], &it["encoding"])));
        } else {
            let consumes = operation.inherited(document, "consumes");
            let consumes: Vec<_> = consumes.iter().filter_map(text).collect();
            let fields: Vec<_> = parameters.iter().filter(|it| it.location == "formData").collect();
            if let Some(body) = parameters.iter().find(|it| it.location == "body") {
                owner = body.value;
                let names = if consumes.is_empty() { vec![JSON] } else { consumes };
                offered.extend(names.into_iter().map(|it| (it, &owner["schema"], &Value::Null)));
            } else if fields.is_empty() {
                return Ok(None);
            } else {
                let is_multipart = fields.iter().any(|it| it.value["type"] == "file")
                    || consumes.contains(&MULTIPART) && !consumes.contains(&FORM);
                owner = &Value::Null;
                offered.push((if is_multipart { MULTIPART } else { FORM }, owner, owner));
            }
        }
        let (description, is_required) = (text(&owner["description"]), owner["required"] == true);
        let bodies = offered.into_iter().map(|(name, schema, encoding)| {
            // A schema that cannot be read is reported only if its media type is the one chosen.
            let merged = Schema::of(document, &[schema]).unwrap_or_default();
            let (media_type, format) = classify(name, &merged);
            Self { media_type, format, schema, encoding, description, is_required }
        });
        Ok(bodies.min_by_key(|it| (it.format, it.media_type != JSON)))
    }

    /// The variant of `chapplin::api::Style` that a form's `encoding` asks for.
    pub fn style_of(&self, property: &str) -> Option<&'static str> {
        let encoding = &self.encoding[property];
        if self.format == Format::Json {
            None
        } else if encoding.get("style").or(encoding.get("explode")).is_some() {
            Some(operation::style(encoding, "form"))
        } else {
            self.media_type_of(property).filter(|it| is_json(it)).map(|_| "Json")
        }
    }

    /// The media type of a part, if the document allows just one.
    pub fn media_type_of(&self, property: &str) -> Option<&'a str> {
        text(&self.encoding[property]["contentType"]).filter(|it| !it.contains([',', '*']))
    }
}

pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.ends_with("/json") || essence.ends_with("+json")
}

fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// The media type to send, which cannot be a range, and how a body of that type is given.
fn classify<'a>(name: &'a str, schema: &Schema) -> (&'a str, Format) {
    let essence = essence(name);
    let is_text = essence.starts_with("text/")
        || ["xml", "yaml", "ndjson", "graphql", "sql"].iter().any(|it| essence.ends_with(it));
    match essence.as_str() {
        FORM => (FORM, Format::Form),
        MULTIPART => (MULTIPART, Format::Multipart),
        "text/*" => ("text/plain", Format::Text),
        "*/*" | "application/*" | "application/*+json" if !schema.is_binary() => {
            (JSON, Format::Json)
        }
        _ if essence.contains('*') => ("application/octet-stream", Format::Binary),
        _ if is_json(name) => (name, Format::Json),
        _ if is_text => (name, Format::Text),
        _ => (name, Format::Binary),
    }
}
