//! One view of a schema in any version: references followed, `allOf` merged, and null set apart.

use std::ptr;

use serde_json::Value;

use super::document::{Document, Problem, entries, items, text};

/// References, `allOf` branches and wrappers that one schema may be made of.
const MAX_PARTS: usize = 256;

/// The keywords that give a schema a Rust type of its own.
const STRUCTURE: [&str; 8] =
    ["properties", "required", "additionalProperties", "items", "enum", "const", "oneOf", "anyOf"];

/// Schemas that all apply to a value. Where they disagree, the outermost counts.
#[derive(Clone, Default)]
pub struct Schema<'a> {
    parts: Vec<&'a Value>,
    /// The alternatives of its `oneOf` or `anyOf`, if there are several besides null.
    pub branches: Vec<&'a Value>,
    has_null_branch: bool,
}

pub struct Property<'a> {
    pub name: &'a str,
    pub schemas: Vec<&'a Value>,
    pub is_required: bool,
    /// Whether one of `schemas` applies, rather than all.
    pub is_choice: bool,
}

/// Equal for schemas that differ at most in annotations and bounds.
pub type Identity = Vec<*const Value>;

impl<'a> Schema<'a> {
    pub fn of(document: &'a Document, schemas: &[&'a Value]) -> Result<Self, Problem<'a>> {
        let mut schema = Self::default();
        for value in schemas {
            schema.add(document, value)?;
        }
        Ok(schema)
    }

    fn add(&mut self, document: &'a Document, value: &'a Value) -> Result<(), Problem<'a>> {
        if !value.is_object() || self.parts.iter().any(|it| ptr::eq(*it, value)) {
            return Ok(());
        }
        if self.parts.len() == MAX_PARTS {
            let reason = format!("one of its schemas merges more than {MAX_PARTS} others");
            return Err(Problem::Unsupported(reason));
        }
        self.parts.push(value);
        if let Some(reference) = value.get("$ref") {
            document.object(value, "a schema").map(drop).or_else(|problem| match problem {
                Problem::Invalid(Value::Bool(_), _) => Ok(()),
                problem => Err(problem),
            })?;
            self.add(document, document.target(reference)?)?;
        }
        for branch in items(&value["allOf"]) {
            self.add(document, branch)?;
        }
        // Real branches overlap, so `oneOf` is read as `anyOf`.
        for union in [&value["oneOf"], &value["anyOf"]] {
            let (nulls, others): (Vec<_>, Vec<_>) = items(union).iter().partition(|it| is_null(it));
            self.has_null_branch |= !nulls.is_empty();
            match others[..] {
                [only] => self.add(document, only)?,
                _ if self.branches.is_empty() => self.branches = others,
                _ => {}
            }
        }
        Ok(())
    }

    /// The keyword's value, or null.
    pub fn get(&self, keyword: &str) -> &'a Value {
        self.parts.iter().find_map(|part| part.get(keyword)).unwrap_or(&Value::Null)
    }

    pub fn all(&self, keyword: &str) -> Vec<&'a Value> {
        self.parts.iter().filter_map(|part| part.get(keyword)).collect()
    }

    pub fn description(&self) -> Option<&'a str> {
        self.parts.iter().find_map(|part| text(&part["description"]))
    }

    pub fn identity(&self) -> Identity {
        let is_structure = |part: &Value, keyword: &&str| match *keyword {
            // A wrapper that only adds null is the type that it wraps.
            "oneOf" | "anyOf" => items(&part[keyword]).iter().filter(|it| !is_null(it)).count() > 1,
            // On a parameter of Swagger 2, it is a boolean.
            "required" => part["required"].is_array(),
            _ => part.get(keyword).is_some(),
        };
        let parts = self.parts.iter().copied();
        parts
            .filter(|part| STRUCTURE.iter().any(|it| is_structure(part, it)))
            .map(ptr::from_ref)
            .collect()
    }

    /// Takes every version's way to say so, in any version.
    pub fn is_nullable(&self) -> bool {
        self.has_null_branch
            || self.get("nullable") == true
            || self.get("x-nullable") == true
            || items(self.get("type")).iter().any(|it| it == "null")
    }

    /// The stated types but for null, or else the one that the keywords imply.
    pub fn types(&self) -> Vec<&'a str> {
        let stated = self.get("type");
        let stated =
            stated.as_str().into_iter().chain(items(stated).iter().filter_map(Value::as_str));
        let mut types: Vec<_> = stated.filter(|it| *it != "null").collect();
        if types.is_empty() {
            if self.get("properties").is_object() || self.get("additionalProperties").is_object() {
                types.push("object");
            } else if self.get("items").is_object() {
                types.push("array");
            }
        }
        types
    }

    /// The values that it is limited to, but for null.
    pub fn constants(&self) -> Vec<&'a Value> {
        let of_part = |part: &&'a Value| match part.get("const") {
            Some(value) => Some(std::slice::from_ref(value)),
            None => part["enum"].as_array().map(Vec::as_slice),
        };
        let values = self.parts.iter().find_map(of_part).unwrap_or_default();
        values.iter().filter(|it| !it.is_null()).collect()
    }

    /// Whether it stands for a file's bytes.
    pub fn is_binary(&self) -> bool {
        let has_media_type = self.get("contentMediaType").as_str().is_some_and(|it| {
            !it.starts_with("text/")
                && !it.ends_with("json")
                && self.get("contentEncoding").is_null()
        });
        self.get("type") == "file"
            || self.get("format") == "binary"
            || self.get("contentEncoding") == "binary"
            || has_media_type
    }

    pub fn has_properties(&self) -> bool {
        self.parts.iter().any(|part| entries(&part["properties"]).next().is_some())
    }

    /// Its own properties, then those that only some of its branches have.
    pub fn properties(&self, document: &'a Document) -> Result<Vec<Property<'a>>, Problem<'a>> {
        let required: Vec<_> = self.all("required").into_iter().flat_map(items).collect();
        let mut all: Vec<Property> = Vec::new();
        let mut add = |schema: &Self, is_choice| {
            for (name, value) in schema.all("properties").into_iter().flat_map(entries) {
                match all.iter_mut().find(|it| it.name == name) {
                    Some(known) if known.is_choice == is_choice => known.schemas.push(value),
                    Some(_) => {}
                    None => {
                        let is_required = required.iter().any(|it| *it == name);
                        all.push(Property { name, schemas: vec![value], is_required, is_choice });
                    }
                }
            }
        };
        add(self, false);
        for branch in &self.branches {
            add(&Self::of(document, &[branch])?, true);
        }
        for name in required.iter().filter_map(|it| it.as_str()) {
            if all.iter().all(|it| it.name != name) {
                all.push(Property {
                    name,
                    schemas: Vec::new(),
                    is_required: true,
                    is_choice: false,
                });
            }
        }
        Ok(all)
    }

    /// Whether an object is expected to have keys besides its properties.
    pub fn is_open(&self) -> bool {
        let further = self.get("additionalProperties");
        further == true
            || further.is_object()
            || self.get("patternProperties").is_object()
            // Its subtypes add properties, and need not be listed anywhere.
            || !self.get("discriminator").is_null()
    }
}

fn is_null(schema: &Value) -> bool {
    schema["type"] == "null"
        || items(&schema["enum"]) == [Value::Null]
        || schema.get("const") == Some(&Value::Null)
}
