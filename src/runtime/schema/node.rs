//! A JSON Schema, in a form that is quick to check against.

use serde_json::{Number, Value};

use super::pattern::Pattern;

/// An index into the nodes. The root is 0.
pub(super) type Id = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

#[derive(Default)]
pub(super) struct Node {
    /// The schema `false`.
    pub never: bool,
    /// Empty for any type.
    pub types: Vec<Type>,
    pub values: Option<Vec<Value>>,
    pub bounds: Vec<(Bound, Number)>,
    pub length: Range,
    pub pattern: Option<Pattern>,
    pub prefix: Vec<Id>,
    pub items: Option<Id>,
    pub item_count: Range,
    pub unique: bool,
    pub properties: Vec<(String, Id)>,
    pub patterned: Vec<(Pattern, Id)>,
    pub additional: Option<Id>,
    pub names: Option<Id>,
    pub required: Vec<String>,
    pub property_count: Range,
    /// `allOf`, and `$ref`.
    pub all: Vec<Id>,
    /// `anyOf` and `oneOf`. One branch of each must fit.
    pub unions: Vec<Vec<Id>>,
    pub logic: Option<Box<Logic>>,
    /// Each alias, with the published name of its field.
    pub aliases: Vec<(String, String)>,
    /// The form of a string, in words. It is not checked, but explains a decoding error.
    pub form: Option<String>,
    /// Whether this schema or one inside it has a limit that the Rust type does not enforce.
    pub has_bounds: bool,
}

/// The keywords that few schemas have.
#[derive(Default, PartialEq)]
pub(super) struct Logic {
    pub not: Option<Id>,
    /// The branches of `oneOf`, of which no two may fit.
    pub exclusive: Vec<Id>,
    pub condition: Option<Id>,
    pub then: Option<Id>,
    pub otherwise: Option<Id>,
    pub contains: Option<(Id, Range)>,
    /// A field, and the schema that its object must then fit.
    pub dependents: Vec<(String, Id)>,
    pub unevaluated_properties: Option<Id>,
    pub unevaluated_items: Option<Id>,
    /// A rule that could not be read. It completes a sentence that starts with "the schema".
    pub unreadable: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Bound {
    AtLeast,
    AtMost,
    Above,
    Below,
    MultipleOf,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Range {
    pub min: Option<u64>,
    pub max: Option<u64>,
}

impl Node {
    pub fn named(&self, key: &str) -> Option<Id> {
        self.properties.iter().find(|(name, _)| name == key).map(|(_, id)| *id)
    }

    pub fn item(&self, index: usize) -> Option<Id> {
        self.prefix.get(index).copied().or(self.items)
    }

    pub fn requires(&self, key: &str) -> bool {
        self.required.iter().any(|name| name == key)
    }
}
