//! Checking a value against a schema, with errors that a model can act on.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::{Number, Value};

use super::Fault;
use super::node::{self, Bound, Id, Node, Range, Type};
use crate::Object;

/// Ambiguous unions can take exponential time, so a check gives up after this many steps.
const MAX_STEPS: u32 = 10_000_000;
/// How many schemas deep a check goes. A written schema may refer to itself without end.
const MAX_DEPTH: u32 = 400;

/// A schema that is ready to check values.
pub(crate) struct Checker {
    nodes: Vec<Node>,
    /// Whether `1.0` passes as an integer. serde does not think so, so in an input it is mended.
    whole_floats: bool,
}

impl Checker {
    pub(super) fn for_input(schema: &Object) -> (Self, Vec<String>) {
        let (nodes, warnings) = node::read(schema);
        (
            Self {
                nodes,
                whole_floats: false,
            },
            warnings,
        )
    }

    pub fn for_output(schema: &Object) -> Self {
        Self {
            nodes: node::read(schema).0,
            whole_floats: true,
        }
    }

    pub fn check(&self, value: &Value) -> Result<(), Fault> {
        let pass = self.pass();
        let result = pass.check(0, value);
        if pass.steps.get() > MAX_STEPS {
            return Err(Fault::new("too deep or too complex to check"));
        }
        result
    }

    pub(super) fn pass(&self) -> Pass<'_> {
        Pass {
            nodes: &self.nodes,
            whole_floats: self.whole_floats,
            steps: Cell::new(0),
            depth: Cell::new(0),
        }
    }
}

/// One walk over a value.
pub(super) struct Pass<'a> {
    pub nodes: &'a [Node],
    whole_floats: bool,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl Pass<'_> {
    /// Takes one step down, unless the budget is spent.
    pub fn descend<T>(&self, step: impl FnOnce() -> T) -> Option<T> {
        let too_deep = self.depth.get() >= MAX_DEPTH;
        self.spend(if too_deep { MAX_STEPS } else { 1 });
        if self.steps.get() > MAX_STEPS {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = step();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }

    fn spend(&self, steps: u32) {
        self.steps.set(self.steps.get().saturating_add(steps));
    }

    pub fn check(&self, id: Id, value: &Value) -> Result<(), Fault> {
        self.descend(|| self.check_node(id, value))
            .unwrap_or_else(|| Err(Fault::new("")))
    }

    fn check_node(&self, id: Id, value: &Value) -> Result<(), Fault> {
        let node = &self.nodes[id];
        if !self.has_type(node, value) || !has_value(node, value) {
            return Err(Fault::expected(self.expectation(id), value));
        }
        match value {
            Value::Number(number) => check_number(node, number, value)?,
            Value::String(text) => check_string(node, text, value)?,
            Value::Array(items) => self.check_array(node, items)?,
            Value::Object(object) => self.check_object(node, object)?,
            Value::Null | Value::Bool(_) => {}
        }
        node.all
            .iter()
            .try_for_each(|part| self.check(*part, value))?;
        node.unions
            .iter()
            .try_for_each(|branches| self.check_union(branches, value))
    }

    pub fn has_type(&self, node: &Node, value: &Value) -> bool {
        let fits = |kind: &Type| match (kind, value) {
            (Type::Integer, Value::Number(number)) => {
                !number.is_f64()
                    || (self.whole_floats && number.as_f64().is_some_and(|n| n.fract() == 0.0))
            }
            (Type::Null, Value::Null)
            | (Type::Boolean, Value::Bool(_))
            | (Type::Number, Value::Number(_))
            | (Type::String, Value::String(_))
            | (Type::Array, Value::Array(_))
            | (Type::Object, Value::Object(_)) => true,
            _ => false,
        };
        !node.never && (node.types.is_empty() || node.types.iter().any(fits))
    }

    fn check_array(&self, node: &Node, items: &[Value]) -> Result<(), Fault> {
        check_count(node.item_count, "item", || items.len())?;
        let mut seen = node.unique.then(HashSet::new);
        for (index, item) in items.iter().enumerate() {
            if let Some(schema) = node.item(index) {
                self.check(schema, item)
                    .map_err(|fault| fault.at_index(index))?;
            }
            if seen.as_mut().is_some_and(|seen| !seen.insert(item)) {
                return Err(
                    Fault::new("repeats an earlier item, but all must differ").at_index(index)
                );
            }
        }
        Ok(())
    }

    fn check_object(&self, node: &Node, object: &Object) -> Result<(), Fault> {
        check_count(node.property_count, "field", || object.len())?;
        if let Some(missing) = node
            .required
            .iter()
            .find(|name| !object.contains_key(*name))
        {
            let expected = node
                .property(missing)
                .map_or("a value".into(), |id| self.expectation(id));
            return Err(Fault::new(format!("missing; expected {expected}")).at_key(missing));
        }
        for (key, value) in object {
            self.spend(1);
            let named = node
                .names
                .map_or(Ok(()), |names| self.check(names, &key.as_str().into()));
            let checked = named.and_then(|()| match node.property(key) {
                Some(schema) if self.nodes[schema].never => Err(unknown_field(node)),
                Some(schema) => self.check(schema, value),
                None => Ok(()),
            });
            checked.map_err(|fault| fault.at_key(key))?;
        }
        Ok(())
    }
}

pub(super) fn has_value(node: &Node, value: &Value) -> bool {
    let equal = |known: &Value| match (known, value) {
        (Value::Number(a), Value::Number(b)) => compare(a, b).is_eq(),
        _ => known == value,
    };
    node.values
        .as_ref()
        .is_none_or(|values| values.iter().any(equal))
}

fn unknown_field(node: &Node) -> Fault {
    let known: Vec<_> = node
        .properties
        .iter()
        .map(|(name, _)| format!("`{name}`"))
        .collect();
    let patterns = node
        .patterned
        .iter()
        .map(|(pattern, _)| format!("a name that matches `{pattern}`"));
    let known: Vec<_> = known.into_iter().chain(patterns).collect();
    let known = if known.is_empty() {
        "none".to_owned()
    } else {
        known.join(", ")
    };
    Fault::new(format!("unknown field; expected {known}"))
}

/// Integers are compared exactly: an `f64` cannot tell large ones apart.
fn compare(a: &Number, b: &Number) -> Ordering {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => a
            .as_f64()
            .partial_cmp(&b.as_f64())
            .unwrap_or(Ordering::Equal),
    }
}

fn is_multiple(number: &Number, step: &Number) -> bool {
    if let (Some(number), Some(step)) = (number.as_i128(), step.as_i128()) {
        return number.checked_rem(step).is_none_or(|rest| rest == 0);
    }
    let times = number.as_f64().unwrap_or_default() / step.as_f64().unwrap_or(1.0);
    (times - times.round()).abs() < 1e-9
}

fn check_number(node: &Node, number: &Number, value: &Value) -> Result<(), Fault> {
    for (bound, limit) in &node.bounds {
        let (holds, words) = match bound {
            Bound::AtLeast => (compare(number, limit).is_ge(), "at least"),
            Bound::AtMost => (compare(number, limit).is_le(), "at most"),
            Bound::Above => (compare(number, limit).is_gt(), "more than"),
            Bound::Below => (compare(number, limit).is_lt(), "less than"),
            Bound::MultipleOf => (is_multiple(number, limit), "a multiple of"),
        };
        if !holds {
            return Err(Fault::expected(format_args!("{words} {limit}"), value));
        }
    }
    Ok(())
}

fn check_string(node: &Node, text: &str, value: &Value) -> Result<(), Fault> {
    check_count(node.length, "character", || text.chars().count())?;
    match &node.pattern {
        Some(pattern) if !pattern.is_match(text) => Err(Fault::expected(
            format_args!("a string that matches `{pattern}`"),
            value,
        )),
        _ => Ok(()),
    }
}

fn check_count(range: Range, unit: &str, count: impl FnOnce() -> usize) -> Result<(), Fault> {
    if range.min.is_none() && range.max.is_none() {
        return Ok(());
    }
    let count = count() as u64;
    let (words, limit) = match range {
        Range { min: Some(min), .. } if count < min => ("at least", min),
        Range { max: Some(max), .. } if count > max => ("at most", max),
        _ => return Ok(()),
    };
    let plural = if limit == 1 { "" } else { "s" };
    Err(Fault::new(format!(
        "expected {words} {limit} {unit}{plural}, got {count}"
    )))
}
