//! A JSON Schema, read once into a form that is quick to check against.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use serde_json::{Number, Value};

use super::list;
use crate::Object;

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
    pub pattern: Option<Regex>,
    pub prefix: Vec<Id>,
    pub items: Option<Id>,
    pub item_count: Range,
    pub unique: bool,
    pub properties: Vec<(String, Id)>,
    pub patterned: Vec<(Regex, Id)>,
    pub additional: Option<Id>,
    pub names: Option<Id>,
    pub required: Vec<String>,
    pub property_count: Range,
    /// `allOf`, and `$ref`.
    pub all: Vec<Id>,
    /// `anyOf` and `oneOf`. One branch of each must fit.
    pub unions: Vec<Vec<Id>>,
}

#[derive(Clone, Copy)]
pub(super) enum Bound {
    AtLeast,
    AtMost,
    Above,
    Below,
    MultipleOf,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Range {
    pub min: Option<u64>,
    pub max: Option<u64>,
}

impl Node {
    /// The schema for the value under `key`.
    pub fn property(&self, key: &str) -> Option<Id> {
        let named = self
            .properties
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, id)| *id);
        let patterned = || {
            self.patterned
                .iter()
                .find(|(pattern, _)| pattern.is_match(key))
        };
        named
            .or_else(|| patterned().map(|(_, id)| *id))
            .or(self.additional)
    }

    pub fn item(&self, index: usize) -> Option<Id> {
        self.prefix.get(index).copied().or(self.items)
    }

    pub fn requires(&self, key: &str) -> bool {
        self.required.iter().any(|name| name == key)
    }
}

/// The nodes, and a warning for each rule that cannot be enforced.
pub(super) fn read(root: &Object) -> (Vec<Node>, Vec<String>) {
    let references = HashMap::from([("#", 0)]);
    let mut reader = Reader {
        root,
        nodes: vec![Node::default()],
        references,
        warnings: Vec::new(),
    };
    reader.nodes[0] = reader.object(root);
    (reader.nodes, reader.warnings)
}

struct Reader<'a> {
    root: &'a Object,
    nodes: Vec<Node>,
    references: HashMap<&'a str, Id>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    fn add(&mut self, schema: &'a Value) -> Id {
        let node = self.node(schema);
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_all(&mut self, schema: &'a Object, keyword: &str) -> Vec<Id> {
        list(schema, keyword)
            .iter()
            .map(|child| self.add(child))
            .collect()
    }

    fn node(&mut self, schema: &'a Value) -> Node {
        match schema {
            Value::Object(schema) => self.object(schema),
            other => Node {
                never: other == false,
                ..Node::default()
            },
        }
    }

    fn object(&mut self, schema: &'a Object) -> Node {
        let text = |keyword| schema.get(keyword).and_then(Value::as_str);
        let entries = |keyword| {
            schema
                .get(keyword)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
        };
        let count = |keyword| schema.get(keyword).and_then(Value::as_u64);
        let range = |min, max| Range {
            min: count(min),
            max: count(max),
        };
        let bounds = [
            ("minimum", Bound::AtLeast),
            ("maximum", Bound::AtMost),
            ("exclusiveMinimum", Bound::Above),
            ("exclusiveMaximum", Bound::Below),
            ("multipleOf", Bound::MultipleOf),
        ];
        let bound = |(keyword, bound)| Some((bound, schema.get(keyword)?.as_number()?.clone()));
        let types = text("type")
            .into_iter()
            .chain(list(schema, "type").iter().filter_map(Value::as_str));

        let mut all = self.add_all(schema, "allOf");
        all.extend(text("$ref").and_then(|target| self.reference(target)));
        let mut unions = vec![self.add_all(schema, "oneOf"), self.add_all(schema, "anyOf")];
        unions.retain(|branches| !branches.is_empty());
        let patterned: Vec<_> = entries("patternProperties")
            .filter_map(|(pattern, child)| Some((self.regex(pattern)?, self.add(child))))
            .collect();
        // A key that an unreadable pattern would have matched must not count as additional.
        let keys_are_known = patterned.len() == entries("patternProperties").count();
        let additional = schema
            .get("additionalProperties")
            .filter(|_| keys_are_known);

        Node {
            never: schema
                .get("not")
                .and_then(Value::as_object)
                .is_some_and(Object::is_empty),
            types: types.filter_map(type_named).collect(),
            values: match schema.get("const") {
                Some(value) => Some(vec![value.clone()]),
                None => schema.get("enum").and_then(Value::as_array).cloned(),
            },
            bounds: bounds.into_iter().filter_map(bound).collect(),
            length: range("minLength", "maxLength"),
            pattern: text("pattern").and_then(|pattern| self.regex(pattern)),
            prefix: self.add_all(schema, "prefixItems"),
            items: schema.get("items").map(|child| self.add(child)),
            item_count: range("minItems", "maxItems"),
            unique: schema
                .get("uniqueItems")
                .is_some_and(|unique| unique == true),
            properties: entries("properties")
                .map(|(name, child)| (name.clone(), self.add(child)))
                .collect(),
            patterned,
            additional: additional.map(|child| self.add(child)),
            names: schema.get("propertyNames").map(|child| self.add(child)),
            required: list(schema, "required")
                .iter()
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect(),
            property_count: range("minProperties", "maxProperties"),
            all,
            unions,
        }
    }

    /// Follows a pointer into this schema. Nothing is ever fetched.
    fn reference(&mut self, target: &'a str) -> Option<Id> {
        if let Some(id) = self.references.get(target) {
            return Some(*id);
        }
        let found = target.strip_prefix("#/").and_then(|pointer| {
            let pointer = percent_decode_str(pointer).decode_utf8().ok()?;
            let (first, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
            self.root.get(first)?.pointer(rest)
        });
        let Some(schema) = found else {
            self.warnings.push(format!(
                "refers to `{target}`, which is not in its schema and is not enforced"
            ));
            return None;
        };
        // The id is taken first, so that the schema can refer to itself.
        let id = self.nodes.len();
        self.nodes.push(Node::default());
        self.references.insert(target, id);
        self.nodes[id] = self.node(schema);
        Some(id)
    }

    fn regex(&mut self, pattern: &str) -> Option<Regex> {
        let warn = |error: &_| {
            self.warnings.push(format!(
                "has the pattern `{pattern}`, which is not enforced: {error}"
            ))
        };
        Regex::new(pattern).inspect_err(warn).ok()
    }
}

fn type_named(name: &str) -> Option<Type> {
    Some(match name {
        "null" => Type::Null,
        "boolean" => Type::Boolean,
        "integer" => Type::Integer,
        "number" => Type::Number,
        "string" => Type::String,
        "array" => Type::Array,
        "object" => Type::Object,
        _ => return None,
    })
}
