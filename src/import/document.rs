//! An OpenAPI document as JSON values: reading it, following references, and finding a value's place.

use std::cell::Cell;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, ptr};

use anyhow::{Context, Result, bail};
use percent_encoding::percent_decode_str;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use crate::diagnostic::{Diagnostic, Place, Source};

const MAX_BYTES: u64 = 64 << 20;
const MAX_REFERENCES_IN_A_ROW: usize = 64;

pub struct Document {
    source: Arc<Source>,
    pub root: Value,
    pub version: Version,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Swagger2,
    OpenApi30,
    /// And later.
    OpenApi31,
}

/// Why an operation cannot become a tool.
#[derive(Clone)]
pub enum Problem<'a> {
    /// The document breaks a rule at this value. Nothing is imported.
    Invalid(&'a Value, String),
    /// The document is right, but asks for what the importer cannot do. The operation is skipped.
    Unsupported(String),
}

impl Document {
    /// `name` is the file as messages call it.
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        let mut bytes = Vec::new();
        fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read `{name}`"))?;
        if bytes.len() as u64 > MAX_BYTES {
            bail!("`{name}` is over the limit of {} MiB", MAX_BYTES >> 20);
        }
        let Ok(text) = String::from_utf8(bytes) else {
            bail!(Diagnostic::error(format!("`{name}` is not UTF-8")).help("save it as UTF-8"));
        };
        Self::parse(Source::new(name, &text))
    }

    fn parse(source: Arc<Source>) -> Result<Self> {
        let root = parse(&source)?;
        let mut document = Self { source, root, version: Version::OpenApi31 };
        let stated = document.root.get("openapi").or(document.root.get("swagger"));
        let Some(stated) = stated else {
            let error = Diagnostic::error("this is not an OpenAPI document")
                .at(Place::new(&document.source, 0..0), "it has no `openapi` or `swagger` key")
                .help("give the API's OpenAPI 3 or Swagger 2 file, in JSON or YAML");
            return Err(error.into());
        };
        // Unquoted in YAML, `2.0` is a number.
        let number = stated.as_str().map_or_else(|| stated.to_string(), str::to_owned);
        document.version = match number.split('.').collect::<Vec<_>>()[..] {
            ["2", ..] => Version::Swagger2,
            ["3"] | ["3", "0", ..] => Version::OpenApi30,
            ["3", ..] => Version::OpenApi31,
            _ => {
                let error = document.error(stated, &format!("version {number} is not known"));
                return Err(error.help("the importer reads OpenAPI 3 and Swagger 2").into());
            }
        };
        Ok(document)
    }

    /// What a `$ref` points at.
    pub fn target<'a>(&'a self, reference: &'a Value) -> Result<&'a Value, Problem<'a>> {
        let Some(text) = reference.as_str() else {
            return Err(Problem::Invalid(reference, "`$ref` must be a string".into()));
        };
        let Some(pointer) =
            text.strip_prefix('#').filter(|it| !it.starts_with(char::is_alphabetic))
        else {
            return Err(Problem::Unsupported(format!(
                "it refers to {text:?}, and only pointers into this file are followed: bundle the document first"
            )));
        };
        (self.root.pointer(&percent_decode_str(pointer).decode_utf8_lossy()))
            .or_else(|| self.root.pointer(pointer))
            .ok_or_else(|| Problem::Invalid(reference, format!("{text:?} leads nowhere")))
    }

    /// The object itself, or the one at the end of its references. `what` has an article.
    pub fn object<'a>(&'a self, start: &'a Value, what: &str) -> Result<&'a Value, Problem<'a>> {
        let mut value = start;
        for _ in 0..MAX_REFERENCES_IN_A_ROW {
            match value.get("$ref") {
                Some(reference) => value = self.target(reference)?,
                None if value.is_object() => return Ok(value),
                None => return Err(Problem::Invalid(value, format!("{what} must be an object"))),
            }
        }
        Err(Problem::Invalid(&start["$ref"], "this reference leads in a circle".into()))
    }

    /// An error that points at one of this document's values. It parses the text again.
    pub fn error(&self, value: &Value, rule: &str) -> Diagnostic {
        let mut path = Vec::new();
        find(&self.root, value, &mut path);
        let last_key = Cell::new(0..0);
        let seed = Locate { path: &path, last_key: &last_key };
        // A failure leaves the place of the last key that was reached.
        let _ = serde_saphyr::with_deserializer_from_str_with_options(
            &self.source.text,
            yaml_options(),
            |deserializer| seed.deserialize(deserializer),
        );
        let steps = path.iter().map(|it| it.replace('~', "~0").replace('/', "~1"));
        let pointer = steps.collect::<Vec<_>>().join("/");
        Diagnostic::error(rule)
            .at(Place::new(&self.source, last_key.take()), "")
            .note(format!("at `#/{}`", pointer.escape_debug()))
    }
}

/// The entries of an object, and none of anything else.
pub fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// The items of an array, and none of anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string that is not blank.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|it| !it.is_empty())
}

/// A scalar as text. YAML makes a number of much that was meant as a string.
pub fn scalar_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn parse(source: &Arc<Source>) -> Result<Value> {
    let invalid = |format: &str, range, message: String| {
        let error = Diagnostic::error(format!("`{}` is not valid {format}", source.path));
        let message = message.split(" at line ").next().unwrap_or_default().to_owned();
        anyhow::Error::from(
            error.at(Place::new(source, range), message).help("fix it, and import again"),
        )
    };
    let yaml = || serde_saphyr::from_str_with_options::<Value>(&source.text, yaml_options());
    if !source.text.trim_start().starts_with('{') {
        return yaml().map_err(|error| {
            let range = error.location().map_or(0..0, range_of);
            invalid("YAML", range, error.without_snippet().to_string())
        });
    }
    serde_json::from_str(&source.text).or_else(|error| {
        let is_named_json = source.path.to_ascii_lowercase().ends_with(".json");
        (!is_named_json).then(yaml).and_then(Result::ok).ok_or_else(|| {
            let lines = source.text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let end = lines.map(str::len).sum::<usize>() + error.column();
            invalid("JSON", end.saturating_sub(1)..end, error.to_string())
        })
    })
}

fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        // Otherwise the country `NO` is false.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: 100,
            max_events: 20_000_000,
            max_nodes: 10_000_000,
            enforce_alias_anchor_ratio: false,
        },
    }
}

fn range_of(location: serde_saphyr::Location) -> Range<usize> {
    let span = location.span();
    let start = span.byte_offset().unwrap_or(span.offset()) as usize;
    start..start + span.byte_len().unwrap_or(span.len()) as usize
}

/// Leaves in `path` the keys that lead to the very value `wanted`.
fn find(value: &Value, wanted: &Value, path: &mut Vec<String>) -> bool {
    let mut search = |key: &dyn fmt::Display, child| {
        let is_found = find(child, wanted, path);
        if is_found {
            path.insert(0, key.to_string());
        }
        is_found
    };
    ptr::eq(value, wanted)
        || entries(value).any(|(key, child)| search(&key, child))
        || items(value).iter().enumerate().any(|(index, child)| search(&index, child))
}

/// Walks the text along a path. JSON is YAML too, so one parser serves both.
#[derive(Clone, Copy)]
struct Locate<'a> {
    path: &'a [String],
    last_key: &'a Cell<Range<usize>>,
}

impl<'de> DeserializeSeed<'de> for Locate<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.path {
            [] => Err(serde::de::Error::custom("arrived")),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Locate<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<Spanned<String>>()? {
            if key.value == self.path[0] {
                self.last_key.set(range_of(key.defined));
                return map.next_value_seed(Self { path: &self.path[1..], ..self });
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        for _ in 0..self.path[0].parse().unwrap_or(0) {
            list.next_element::<IgnoredAny>()?;
        }
        if self.path.len() > 1 {
            list.next_element_seed(Self { path: &self.path[1..], ..self })?;
        } else if let Some(item) = list.next_element::<Spanned<IgnoredAny>>()? {
            self.last_key.set(range_of(item.defined));
        }
        Ok(())
    }
}
