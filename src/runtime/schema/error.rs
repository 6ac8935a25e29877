//! What is wrong with a JSON value, and where.

use std::fmt::{self, Write as _};

use serde::de::{self, Expected, Unexpected};
use serde_json::Value;

use super::probe::{PROBE, Reader};
use super::recover::Waiver;

/// The path is added as the error propagates, so a valid value costs nothing.
#[derive(Debug)]
pub struct ValidationError(Box<Details>);

#[derive(Debug)]
struct Details {
    problem: String,
    /// Innermost first.
    path: Vec<Step>,
    hint: Hint,
}

/// What an error reveals about the type or the schema that refused a value.
#[derive(Debug)]
pub(crate) enum Hint {
    /// Nothing more.
    Refused,
    /// It is a struct with these fields, aliases included.
    Fields(&'static [&'static str]),
    /// It was given this field twice.
    Twice(&'static str),
    /// It lacks a field.
    Missing,
    /// It is an enum.
    Enum,
    /// It was given the probe's text, and is an enum with these variants.
    Variants(&'static [&'static str]),
    /// It was given the probe's text, and describes itself so.
    Expects(String),
    /// It was given the probe's marker as a field, which this would have read.
    Reader(Reader),
    /// The schema refused the value, but the input type may take it.
    Waivable(Waiver),
}

#[derive(Debug)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl ValidationError {
    pub(super) fn new(problem: impl Into<String>) -> Self {
        Self(Box::new(Details { problem: problem.into(), path: Vec::new(), hint: Hint::Refused }))
    }

    pub(super) fn with_hint(mut self, hint: Hint) -> Self {
        self.0.hint = hint;
        self
    }

    pub(super) fn into_hint(self) -> Hint {
        self.0.hint
    }

    pub(super) fn waiver(&self) -> Option<Waiver> {
        if let Hint::Waivable(waiver) = self.0.hint { Some(waiver) } else { None }
    }

    /// Innermost first.
    pub(super) fn path(&self) -> &[Step] {
        &self.0.path
    }

    pub(super) fn append(&mut self, note: &str) {
        let _ = write!(self.0.problem, "; {note}");
    }

    pub(super) fn expected(what: impl fmt::Display, found: &Value) -> Self {
        let found = match found {
            Value::Array(_) => "an array".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            Value::String(text) => Value::from(shorten(text, 60)).to_string(),
            other => other.to_string(),
        };
        Self::new(format!("expected {what}, got {found}"))
    }

    pub(super) fn at_key(mut self, key: &str) -> Self {
        self.0.path.push(Step::Key(shorten(key, 60)));
        self
    }

    pub(super) fn at_index(mut self, index: usize) -> Self {
        self.0.path.push(Step::Index(index));
        self
    }

    /// A sentence such as ``invalid argument `rows[2].id`: expected an integer, got "x"``.
    pub(crate) fn about(&self, noun: &str) -> String {
        let mut path = String::new();
        for step in self.0.path.iter().rev() {
            let _ = match step {
                Step::Key(key) if path.is_empty() => write!(path, "{key}"),
                Step::Key(key) => write!(path, ".{key}"),
                Step::Index(index) => write!(path, "[{index}]"),
            };
        }
        if self.0.path.is_empty() {
            format!("invalid {noun}s: {self}")
        } else {
            format!("invalid {noun} `{path}`: {self}")
        }
    }
}

/// An error quotes the input, which may be megabytes long.
fn shorten(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl fmt::Display for ValidationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.problem)
    }
}

impl std::error::Error for ValidationError {}

/// The messages are serde's own.
impl de::Error for ValidationError {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self::new(shorten(&problem.to_string(), 500))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(de::value::Error::invalid_type(found, expected))
            .with_hint(expects(found, expected))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(de::value::Error::invalid_value(found, expected))
            .with_hint(expects(found, expected))
    }

    fn unknown_variant(found: &str, variants: &'static [&'static str]) -> Self {
        let hint = if found == PROBE { Hint::Variants(variants) } else { Hint::Refused };
        Self::custom(de::value::Error::unknown_variant(found, variants)).with_hint(hint)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::custom(de::value::Error::missing_field(field)).with_hint(Hint::Missing)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::custom(de::value::Error::duplicate_field(field)).with_hint(Hint::Twice(field))
    }
}

fn expects(found: Unexpected<'_>, expected: &dyn Expected) -> Hint {
    if found == Unexpected::Str(PROBE) {
        Hint::Expects(expected.to_string())
    } else {
        Hint::Refused
    }
}
