//! From a type to the schema that hosts see, and from a model's arguments back to the type.
//!
//! An input has two schemas. The exact one, with its nulls and unions, checks arguments. The
//! published one is a copy that is simplified until every host accepts it.

mod check;
mod coerce;
mod decode;
mod derived;
mod encode;
mod error;
mod format;
mod guard;
mod logic;
mod merge;
mod node;
mod numbers;
mod pattern;
mod portable;
mod probe;
mod read;
mod recover;
mod scalar;
mod tidy;
mod union;

use std::sync::Arc;

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

pub(crate) use check::Checker;
pub(crate) use decode::Decoder;
pub(crate) use derived::InputType;
pub(crate) use encode::to_value;
pub(crate) use error::ValidationError;
pub(crate) use portable::describe_patterns;
use read::Kind;
use recover::Recovery;

use crate::Object;

/// A type's `JsonSchema::json_schema`.
pub(crate) type SchemaFn = fn(&mut SchemaGenerator) -> Schema;

/// Checks a value against the schema of a type. Unlike decoding, that compiles no code for the type.
pub(crate) fn check(value: &Value, schema: SchemaFn) -> Result<(), ValidationError> {
    let schema = generate(schema, SchemaSettings::draft2020_12().for_deserialize());
    Checker::new(&schema, Kind::Derived).check(value)
}

/// The arguments of a tool or a prompt, the variables of a URI, or the fields of a form.
pub(crate) struct Input {
    pub published: Arc<Object>,
    pub warnings: Vec<String>,
    /// Absent for `()` and unit structs, which ignore what they are given.
    checker: Option<Checker>,
    /// Absent for a written schema, which is followed to the letter.
    recovery: Option<Recovery>,
}

impl Input {
    /// The error, like each warning, completes a sentence that starts with the definition's name.
    pub fn of(input_type: InputType) -> Result<Self, String> {
        input_type.derive().prepare()
    }

    fn new(
        mut published: Object,
        mut warnings: Vec<String>,
        checker: Option<Checker>,
        recovery: Option<Recovery>,
    ) -> Self {
        warnings.append(&mut portable::check_for_hosts(&mut published));
        Self { published: Arc::new(published), warnings, checker, recovery }
    }

    /// A rule that cannot be enforced is only a warning here. Such a schema often comes from another
    /// program, and one odd pattern must not take away all the tools that are added with it.
    pub fn written(schema: Value) -> Result<Self, String> {
        match schema {
            Value::Object(schema) if schema.get("type").is_some_and(|kind| kind == "object") => {
                let checker = Checker::new(&schema, Kind::Written);
                let mut warnings = checker.unreadable();
                for warning in &mut warnings {
                    warning.push_str(". Arguments that it applies to are refused");
                }
                warnings.extend(checker.unportable_pattern().map(|pattern| {
                    format!("has the pattern `{pattern}`, which some hosts cannot compile")
                }));
                Ok(Self::new(schema, warnings, Some(checker), None))
            }
            _ => Err(r#"needs `"type": "object"` at the root of its input schema"#.into()),
        }
    }

    /// An elicitation form, which can carry only a few string formats.
    #[cfg(not(without = "questions"))]
    pub fn form(input_type: InputType) -> Result<Self, String> {
        let mut form = Self::of(input_type)?;
        tidy::walk(Arc::make_mut(&mut form.published), &mut |schema| {
            let known = |format: &Value| {
                ["email", "uri", "date", "date-time"].iter().any(|name| format == name)
            };
            schema.retain(|keyword, value| keyword != "format" || known(value));
        });
        Ok(form)
    }

    /// Here a rule that cannot be enforced is an error, since no answer could pass it.
    #[cfg(not(without = "questions"))]
    pub fn written_form(schema: Value) -> Result<Self, String> {
        let form = Self::written(schema)?;
        let rule = form.checker.as_ref().and_then(|checker| checker.unreadable().pop());
        rule.map_or(Ok(form), Err)
    }

    /// Checks arguments, and coerces the slips that models make.
    pub fn accept(&self, arguments: Object) -> Result<Value, ValidationError> {
        let Some(checker) = &self.checker else {
            return Ok(Value::Null);
        };
        let mut arguments = Value::Object(arguments);
        let (is_valid, blanks) = match checker.precheck(&arguments)? {
            Some(blanks) => (true, blanks),
            None => (false, checker.coerce(&mut arguments, &[])),
        };
        if let Some(recovery) = &self.recovery {
            recovery.drop_blanks(checker, &mut arguments, blanks);
        }
        if !is_valid && let Err(error) = checker.check(&arguments) {
            match &self.recovery {
                Some(recovery) => recovery.waive(checker, &arguments, error)?,
                None => return Err(error),
            }
        }
        Ok(arguments)
    }

    /// Completes the error of an input type that refused what [`Self::accept`] let through.
    pub fn explain(&self, mut error: ValidationError) -> ValidationError {
        if let Some(checker) = &self.checker {
            checker.explain(&mut error);
        }
        error
    }

    pub fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        entries(&self.published, "properties")
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.published.get("properties")?.get(name)
    }

    pub fn requires(&self, name: &str) -> bool {
        list(&self.published, "required").iter().any(|required| required == name)
    }

    /// All values of a field that has only a few, as a user would type them.
    pub fn choices(&self, name: &str) -> Vec<String> {
        let Some(Value::Object(field)) = self.field(name) else {
            return Vec::new();
        };
        if field.get("type").is_some_and(|kind| kind == "boolean") {
            return vec!["true".into(), "false".into()];
        }
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        list(field, "enum").iter().map(text).collect()
    }
}

/// The schema of `structuredContent`, and whether the output is wrapped in `{"result": …}` for it.
pub(crate) fn output(output_type: SchemaFn) -> (Object, bool) {
    let mut schema = generate(output_type, SchemaSettings::draft2020_12().for_serialize());
    let wrapped = schema.get("type").is_none_or(|kind| kind != "object");
    if wrapped {
        let definitions = schema.shift_remove("$defs");
        let wrapper =
            json!({ "type": "object", "properties": { "result": schema }, "required": ["result"] });
        schema = into_object(wrapper);
        schema.extend(definitions.map(|definitions| ("$defs".to_owned(), definitions)));
    }
    tidy::walk(&mut schema, &mut |schema| {
        schema.shift_remove(tidy::NULLABLE);
        tidy::for_any_host(schema);
    });
    let any_object = || into_object(json!({ "type": "object", "properties": {} }));
    (merge::into_one_object(schema).unwrap_or_else(any_object), wrapped)
}

fn generate(schema_fn: SchemaFn, mut settings: SchemaSettings) -> Object {
    settings.inline_subschemas = true;
    let mut generator = settings.into_generator();
    let mut schema = into_object(schema_fn(&mut generator).to_value());
    let definitions = generator.take_definitions(false);
    if !definitions.is_empty() {
        schema.insert("$defs".into(), definitions.into());
    }
    schema
}

/// The object form of a schema.
fn into_object(schema: Value) -> Object {
    match schema {
        Value::Object(schema) => schema,
        Value::Bool(false) => Object::from_iter([("not".to_owned(), json!({}))]),
        _ => Object::new(),
    }
}

/// The array under `key`, or an empty one.
fn list<'a>(schema: &'a Object, key: &str) -> &'a [Value] {
    schema.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The entries of the object under `key`, if there is one.
fn entries<'a>(
    schema: &'a Object,
    key: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    schema.get(key).and_then(Value::as_object).into_iter().flatten()
}
