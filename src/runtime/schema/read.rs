//! Reading a JSON Schema into nodes: draft 2020-12, and draft-07's forms of the same rules.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::node::{Bound, Id, Logic, Node, Range, Type};
use super::numbers::TYPE_RANGE;
use super::pattern::Pattern;
use super::probe::ALIASES;
use super::scalar::canonical;
use super::tidy::{FORM, has_type};
use super::{entries, list};
use crate::Object;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Derived from an input type. serde takes the first variant that fits, so `oneOf` acts as `anyOf`.
    Derived,
    Written,
    Output,
}

pub(super) fn read(root: &Object, kind: Kind) -> Vec<Node> {
    let mut reader = Reader {
        root,
        kind,
        nodes: vec![Node::default()],
        parents: vec![0],
        unread: vec![(0, root)],
        references: HashMap::from([("#", 0)]),
    };
    while let Some((id, schema)) = reader.unread.pop() {
        reader.nodes[id] = reader.node(schema);
        reader.parents.resize(reader.nodes.len(), id);
    }
    for (id, parent) in reader.parents.into_iter().enumerate().rev() {
        reader.nodes[parent].has_bounds |= reader.nodes[id].has_bounds;
    }
    reader.nodes
}

struct Reader<'a> {
    root: &'a Object,
    kind: Kind,
    nodes: Vec<Node>,
    /// For each node, the earlier one that added it.
    parents: Vec<Id>,
    /// A list rather than recursion, since a chain of references can have any length.
    unread: Vec<(Id, &'a Object)>,
    references: HashMap<&'a str, Id>,
}

impl<'a> Reader<'a> {
    fn node(&mut self, schema: &'a Object) -> Node {
        let text = |keyword| schema.get(keyword).and_then(Value::as_str);
        let bounds = [
            ("minimum", Bound::AtLeast),
            ("maximum", Bound::AtMost),
            ("exclusiveMinimum", Bound::Above),
            ("exclusiveMaximum", Bound::Below),
            ("multipleOf", Bound::MultipleOf),
        ];
        let bound = |(keyword, bound)| Some((bound, schema.get(keyword)?.as_number()?.clone()));
        let types =
            text("type").into_iter().chain(list(schema, "type").iter().filter_map(Value::as_str));
        let (prefix, items) = match schema.get("items") {
            Some(Value::Array(_)) => ("items", "additionalItems"),
            _ => ("prefixItems", "items"),
        };
        let mut node = Node {
            never: schema.get("not").and_then(Value::as_object).is_some_and(Object::is_empty),
            types: types.filter_map(type_named).collect(),
            values: values(schema),
            bounds: bounds.into_iter().filter_map(bound).collect(),
            length: range(schema, "minLength", "maxLength"),

            prefix: self.children(schema, prefix),
            items: self.child(schema, items),
            item_count: range(schema, "minItems", "maxItems"),
            unique: schema.get("uniqueItems").is_some_and(|unique| unique == true),
            additional: self.child(schema, "additionalProperties"),
            names: self.child(schema, "propertyNames"),
            required: names(list(schema, "required")),
            property_count: range(schema, "minProperties", "maxProperties"),
            all: self.children(schema, "allOf"),
            form: text(FORM).map(str::to_owned),
            has_bounds: has_bounds(schema),
            ..Node::default()
        };
        for (name, child) in entries(schema, "properties") {
            node.properties.push((name.clone(), self.add(child)));
        }

        if self.kind == Kind::Derived {
            // An alias fails the check, so that it is coerced and then checked as its field.
            for (alias, name) in entries(schema, ALIASES) {
                node.properties.push((alias.clone(), self.add(&Value::Bool(false))));
                node.aliases.push((alias.clone(), name.as_str().unwrap_or_default().into()));
            }
        }

        let mut logic = self.logic(schema);
        logic.unreadable = self.add_fallible(schema, &mut node).err();
        for union in ["oneOf", "anyOf"] {
            let branches = self.children(schema, union);
            if union == "oneOf" && self.kind != Kind::Derived {
                logic.exclusive.clone_from(&branches);
            }
            if !branches.is_empty() {
                node.unions.push(branches);
            }
        }
        node.logic = (logic != Logic::default()).then(|| Box::new(logic));
        node
    }

    /// Adds the rules that can fail to parse: patterns and references.
    fn add_fallible(&mut self, schema: &'a Object, node: &mut Node) -> Result<(), String> {
        let text = |keyword| schema.get(keyword).and_then(Value::as_str);
        node.pattern = text("pattern").map(pattern).transpose()?;
        for (source, child) in entries(schema, "patternProperties") {
            node.patterned.push((pattern(source)?, self.add(child)));
        }
        if let Some(target) = text("$ref") {
            node.all.push(self.reference(target)?);
        }
        if schema.contains_key("$dynamicRef") || schema.contains_key("$recursiveRef") {
            return Err("has a dynamic reference, which cannot be enforced: use `$ref`".into());
        }
        Ok(())
    }

    fn logic(&mut self, schema: &'a Object) -> Logic {
        let mut dependents = Vec::new();
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            for (name, dependent) in entries(schema, keyword) {
                let id = self.add(dependent);
                if let Value::Array(required) = dependent {
                    self.nodes[id].required = names(required);
                }
                dependents.push((name.clone(), id));
            }
        }
        let mut count = range(schema, "minContains", "maxContains");
        count.min.get_or_insert(1);
        Logic {
            not: self.child(schema, "not"),
            exclusive: Vec::new(),
            condition: self.child(schema, "if"),
            then: self.child(schema, "then"),
            otherwise: self.child(schema, "else"),
            contains: self.child(schema, "contains").map(|id| (id, count)),
            dependents,
            unevaluated_properties: self.child(schema, "unevaluatedProperties"),
            unevaluated_items: self.child(schema, "unevaluatedItems"),
            unreadable: None,
        }
    }

    fn child(&mut self, schema: &'a Object, keyword: &str) -> Option<Id> {
        Some(self.add(schema.get(keyword)?))
    }

    fn children(&mut self, schema: &'a Object, keyword: &str) -> Vec<Id> {
        list(schema, keyword).iter().map(|child| self.add(child)).collect()
    }

    fn add(&mut self, schema: &'a Value) -> Id {
        let id = self.nodes.len();
        self.nodes.push(Node { never: schema == false, ..Node::default() });
        if let Value::Object(schema) = schema {
            self.unread.push((id, schema));
        }
        id
    }

    /// Follows a pointer or an anchor within this schema. Nothing is ever fetched.
    fn reference(&mut self, target: &'a str) -> Result<Id, String> {
        if let Some(id) = self.references.get(target) {
            return Ok(*id);
        }
        let schema = self.find(target).ok_or_else(|| {
            format!("refers to `{target}`, which is not in its schema: copy it into `$defs`")
        })?;
        let id = self.add(schema);
        self.references.insert(target, id);
        Ok(id)
    }

    fn find(&self, target: &str) -> Option<&'a Value> {
        let fragment = percent_decode_str(target.strip_prefix('#')?).decode_utf8().ok()?;
        let Some(pointer) = fragment.strip_prefix('/') else {
            return self.root.values().find_map(|child| anchored(child, &fragment));
        };
        let (first, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        self.root.get(first)?.pointer(rest)
    }
}

fn has_bounds(schema: &Object) -> bool {
    let is_bound = |keyword: &String| match keyword.as_str() {
        "minimum" | "maximum" => !schema.contains_key(TYPE_RANGE),
        "pattern" | "multipleOf" | "contains" | "not" | "if" | "$ref" => true,
        // Strings are the names of an enum's variants. Other lists narrow a wider type.
        "enum" | "const" => !has_type(schema, "string") || schema.contains_key("format"),
        _ => ["min", "max", "exclusive"].iter().any(|start| keyword.starts_with(start)),
    };
    schema.keys().any(is_bound)
}

fn anchored<'a>(schema: &'a Value, anchor: &str) -> Option<&'a Value> {
    let within = |child| anchored(child, anchor);
    match schema {
        Value::Object(_) if schema["$anchor"] == anchor => Some(schema),
        Value::Object(children) => children.values().find_map(within),
        Value::Array(children) => children.iter().find_map(within),
        _ => None,
    }
}

fn pattern(source: &str) -> Result<Pattern, String> {
    Pattern::new(source)
        .map_err(|why| format!("has the pattern `{source}`, which cannot be enforced: {why}"))
}

/// The values that both `enum` and `const` allow.
fn values(schema: &Object) -> Option<Vec<Value>> {
    let only = schema.get("const");
    let listed = schema.get("enum").and_then(Value::as_array).map(Vec::as_slice);
    let mut values = Vec::new();
    for value in listed.or(only.map(std::slice::from_ref))? {
        let value = canonical(value);
        if only.is_none_or(|only| canonical(only) == value) {
            values.push(value.into_owned());
        }
    }
    Some(values)
}

fn names(names: &[Value]) -> Vec<String> {
    names.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn range(schema: &Object, min: &str, max: &str) -> Range {
    let count = |keyword| canonical(schema.get(keyword)?).as_u64();
    Range { min: count(min), max: count(max) }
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
