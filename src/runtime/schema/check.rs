//! Checking a value against a schema, with errors that a model can act on.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use serde_json::Value;

use super::ValidationError;
use super::node::{Id, Node, Type};
use super::pattern::{Pattern, Searcher};
use super::read::{Kind, read};
use super::scalar::{MAX_EXACT, canonical, check_count, check_number, has_value};
use crate::Object;

/// Ambiguous unions can take exponential time, so a check gives up after this many steps.
const MAX_STEPS: u32 = 10_000_000;
/// How many schemas deep a check goes. A written schema may refer to itself without end.
const MAX_DEPTH: u32 = 400;
/// A search for a pattern follows this many states in about the time of a step.
const STATES_PER_STEP: u32 = 4;

/// A schema that is ready to check values.
pub(crate) struct Checker {
    nodes: Vec<Node>,
    /// Whether `1.0` passes as an integer. serde does not think so, so in an input it is coerced.
    whole_floats: bool,
}

impl Checker {
    pub(super) fn new(schema: &Object, kind: Kind) -> Self {
        Self { nodes: read(schema, kind), whole_floats: kind == Kind::Output }
    }

    /// Only a debug build checks outputs, so a schema with an unreadable rule must not stop it.
    pub fn for_output(schema: &Object) -> Option<Self> {
        Some(Self::new(schema, Kind::Output)).filter(|checker| checker.unreadable().is_empty())
    }

    /// The rules that cannot be enforced. A value that meets one is refused.
    pub(super) fn unreadable(&self) -> Vec<String> {
        let rule = |node: &Node| node.logic.as_ref()?.unreadable.clone();
        self.nodes.iter().filter_map(rule).collect()
    }

    pub fn check(&self, value: &Value) -> Result<(), ValidationError> {
        let pass = self.pass();
        let result = pass.check(0, value);
        // The error of an unreadable rule is lost where failing is allowed, as under `not`.
        pass.within_budget().and(result).and(pass.undecided.take().map_or(Ok(()), Err))
    }

    /// Checks a value. If it does not fit, coerces it and checks again.
    pub(super) fn accept(&self, value: &mut Value) -> Result<(), ValidationError> {
        let pass = self.pass();
        let fits = pass.fits(0, value);
        pass.within_budget()?;
        if fits && pass.undecided.take().is_none() {
            return Ok(());
        }
        self.pass().coerce(0, value);
        self.check(value)
    }

    fn pass(&self) -> Pass<'_> {
        Pass {
            nodes: &self.nodes,
            whole_floats: self.whole_floats,
            steps: Cell::new(0),
            depth: Cell::new(0),
            searcher: RefCell::default(),
            undecided: Cell::new(None),
        }
    }
}

/// One walk over a value. Once its budget is spent, its answers mean nothing.
pub(super) struct Pass<'a> {
    pub nodes: &'a [Node],
    whole_floats: bool,
    steps: Cell<u32>,
    depth: Cell<u32>,
    searcher: RefCell<Searcher>,
    /// Set once the value has met an unreadable rule.
    pub undecided: Cell<Option<ValidationError>>,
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

    pub fn spend(&self, steps: u32) {
        self.steps.set(self.steps.get().saturating_add(steps));
    }

    pub fn within_budget(&self) -> Result<(), ValidationError> {
        if self.steps.get() > MAX_STEPS {
            return Err(ValidationError::new("too deep or too complex to check"));
        }
        Ok(())
    }

    pub fn fits(&self, id: Id, value: &Value) -> bool {
        self.check(id, value).is_ok()
    }

    pub fn check(&self, id: Id, value: &Value) -> Result<(), ValidationError> {
        self.descend(|| self.check_node(id, value)).unwrap_or_else(|| Err(ValidationError::new("")))
    }

    fn check_node(&self, id: Id, value: &Value) -> Result<(), ValidationError> {
        let node = &self.nodes[id];
        if !self.has_type(node, value) || !has_value(node, value) {
            return Err(ValidationError::expected(self.expectation(id), value));
        }
        match value {
            Value::Number(number) => check_number(node, number, value)?,
            Value::String(text) => self.check_string(node, text, value)?,
            Value::Array(items) => self.check_array(node, items)?,
            Value::Object(object) => self.check_object(node, object)?,
            Value::Null | Value::Bool(_) => {}
        }
        for part in &node.all {
            self.check(*part, value)?;
        }
        for branches in &node.unions {
            self.check_union(branches, value)?;
        }
        match &node.logic {
            Some(logic) => self.check_logic(id, logic, value),
            None => Ok(()),
        }
    }

    pub fn has_type(&self, node: &Node, value: &Value) -> bool {
        let fits = |kind: &Type| match (kind, value) {
            (Type::Integer, Value::Number(number)) => {
                // A float too large to be coerced passes, and is left to the bounds.
                let passes = |n: f64| self.whole_floats || n.abs() > MAX_EXACT as f64;
                !number.is_f64() || number.as_f64().is_some_and(|n| n.fract() == 0.0 && passes(n))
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

    fn check_string(&self, node: &Node, text: &str, value: &Value) -> Result<(), ValidationError> {
        check_count(node.length, "character", || text.chars().count())?;
        match &node.pattern {
            Some(pattern) if !self.matches(pattern, text) => Err(ValidationError::expected(
                format_args!("a string that matches `{pattern}`"),
                value,
            )),
            _ => Ok(()),
        }
    }

    fn matches(&self, pattern: &Pattern, text: &str) -> bool {
        let fuel = (MAX_STEPS + 1).saturating_sub(self.steps.get()) * STATES_PER_STEP;
        let mut left = fuel;
        let found = self.searcher.borrow_mut().finds(pattern, text, &mut left);
        self.spend((fuel - left).div_ceil(STATES_PER_STEP));
        found
    }

    fn check_array(&self, node: &Node, items: &[Value]) -> Result<(), ValidationError> {
        check_count(node.item_count, "item", || items.len())?;
        let mut seen = node.unique.then(HashSet::new);
        for (index, item) in items.iter().enumerate() {
            if let Some(schema) = node.item(index) {
                self.check(schema, item).map_err(|error| error.at_index(index))?;
            }
            if seen.as_mut().is_some_and(|seen| !seen.insert(canonical(item))) {
                return Err(ValidationError::new("repeats an earlier item, but all must differ")
                    .at_index(index));
            }
        }
        Ok(())
    }

    fn check_object(&self, node: &Node, object: &Object) -> Result<(), ValidationError> {
        check_count(node.property_count, "field", || object.len())?;
        // Comparing a few keys is quicker than hashing one.
        let has = |name: &String| match object.len() {
            ..=8 => object.keys().any(|key| key == name),
            _ => object.contains_key(name),
        };
        if let Some(missing) = node.required.iter().find(|name| !has(name)) {
            let expected =
                self.property(node, missing).map_or("a value".into(), |id| self.expectation(id));
            return Err(
                ValidationError::new(format!("missing; expected {expected}")).at_key(missing)
            );
        }
        for (key, value) in object {
            self.spend(1);
            if let Err(error) = self.check_field(node, key, value) {
                return Err(error.at_key(key));
            }
        }
        Ok(())
    }

    fn check_field(&self, node: &Node, key: &str, value: &Value) -> Result<(), ValidationError> {
        if let Some(names) = node.names {
            self.check(names, &key.into())?;
        }
        // A name and any number of patterns can apply to one field.
        let mut schema = node.named(key);
        for (pattern, other) in &node.patterned {
            if self.matches(pattern, key)
                && let Some(earlier) = schema.replace(*other)
            {
                self.check(earlier, value)?;
            }
        }
        match schema.or(node.additional) {
            Some(schema) if self.nodes[schema].never => Err(self.unknown_field(node, key)),
            Some(schema) => self.check(schema, value),
            None => Ok(()),
        }
    }

    /// The first schema for the value under `key`.
    pub fn property(&self, node: &Node, key: &str) -> Option<Id> {
        let patterned = || {
            let mut patterned = node.patterned.iter();
            Some(patterned.find(|(pattern, _)| self.matches(pattern, key))?.1)
        };
        node.named(key).or_else(patterned).or(node.additional)
    }

    fn unknown_field(&self, node: &Node, key: &str) -> ValidationError {
        if let Some((_, name)) = node.aliases.iter().find(|(alias, _)| alias == key) {
            return ValidationError::new(format!("another name for `{name}`, which is given too"));
        }
        let mut known = Vec::new();
        for (name, id) in &node.properties {
            if !self.nodes[*id].never {
                known.push(format!("`{name}`"));
            }
        }
        for (pattern, _) in &node.patterned {
            known.push(format!("a name that matches `{pattern}`"));
        }
        if known.is_empty() {
            known.push("none".into());
        }
        ValidationError::new(format!("unknown field; expected {}", known.join(", ")))
    }
}
