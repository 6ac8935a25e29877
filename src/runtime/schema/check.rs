//! Checking a value against a schema, with errors that a model can act on.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use serde_json::Value;

use super::coerce::is_blank;
use super::error::{Hint, Step, ValidationError};
use super::node::{Id, Node, Type};
use super::pattern::{Pattern, Searcher};
use super::read::{Kind, read};
use super::recover::Waiver;
use super::scalar::{MAX_EXACT, canonical, check_count, check_number, has_value};
use crate::Object;

/// Ambiguous unions can take exponential time, so a check gives up after this many steps.
const MAX_STEPS: u32 = 10_000_000;
/// How many schemas deep a check goes. A written schema may refer to itself without end.
const MAX_DEPTH: u32 = 400;
/// A pattern search visits this many states in about the time of one step.
const STATES_PER_STEP: u32 = 4;

/// A schema that is ready to check values.
pub(crate) struct Checker {
    nodes: Vec<Node>,
    kind: Kind,
}

impl Checker {
    pub(super) fn new(schema: &Object, kind: Kind) -> Self {
        Self { nodes: read(schema, kind), kind }
    }

    /// Only a debug build checks outputs, so a schema with an unreadable rule must not stop it.
    pub fn for_output(schema: &Object) -> Option<Self> {
        Some(Self::new(schema, Kind::Output)).filter(|checker| checker.unreadable().is_empty())
    }

    /// The rules that cannot be enforced. A value that one applies to is refused.
    pub(super) fn unreadable(&self) -> Vec<String> {
        let rule = |node: &Node| node.logic.as_ref()?.unreadable.clone();
        self.nodes.iter().filter_map(rule).collect()
    }

    /// The first pattern that the regex engines of some hosts cannot compile.
    pub(super) fn unportable_pattern(&self) -> Option<&Pattern> {
        self.nodes.iter().filter_map(|node| node.pattern.as_ref()).find(|pattern| !pattern.portable)
    }

    pub fn check(&self, value: &Value) -> Result<(), ValidationError> {
        self.check_except(value, &[])
    }

    pub(super) fn check_except(
        &self,
        value: &Value,
        waived: &[Waiver],
    ) -> Result<(), ValidationError> {
        let pass = Pass { waived, ..self.pass() };
        let result = pass.check(0, value);
        // The error of an unreadable rule is lost where failing is allowed, as under `not`.
        pass.within_budget().and(result).and(pass.undecided.take().map_or(Ok(()), Err))
    }

    /// For a value that is valid as it is, the optional fields that are blank.
    pub(super) fn precheck(&self, value: &Value) -> Result<Option<Vec<Id>>, ValidationError> {
        let pass = self.pass();
        let fits = pass.fits(0, value);
        pass.within_budget()?;
        Ok((fits && pass.undecided.take().is_none()).then(|| pass.blanks.take()))
    }

    /// Coerces a value, removing the fields in `dropped` where they are blank. Returns the optional
    /// fields that are still blank.
    pub(super) fn coerce(&self, value: &mut Value, dropped: &[Id]) -> Vec<Id> {
        let pass = Pass { dropped, ..self.pass() };
        pass.coerce(0, value);
        pass.blanks.take()
    }

    /// Adds the form of a date or the like to the error of a type that could not parse it.
    pub(super) fn explain(&self, error: &mut ValidationError) {
        let pass = self.pass();
        let with_branches =
            |ids: &[Id]| ids.iter().flat_map(|id| pass.branches(*id)).collect::<Vec<_>>();
        let mut nodes = with_branches(&[0]);
        for step in error.path().iter().rev() {
            let child = |node: &&Node| match step {
                Step::Key(key) => pass.property(node, key),
                Step::Index(index) => node.item(*index),
            };
            nodes = with_branches(&nodes.iter().filter_map(child).collect::<Vec<_>>());
        }
        if let Some(form) = nodes.iter().find_map(|node| node.form.as_ref()) {
            return error.append(&format!("expected {form}"));
        }
        // serde loses the path inside a flattened struct or a tagged enum.
        for (name, id) in nodes.iter().flat_map(|node| &node.properties) {
            if let Some(form) = &self.nodes[*id].form {
                error.append(&format!("`{name}` takes {form}"));
            }
        }
    }

    fn pass(&self) -> Pass<'_> {
        Pass {
            nodes: &self.nodes,
            kind: self.kind,
            steps: Cell::new(0),
            depth: Cell::new(0),
            searcher: RefCell::default(),
            undecided: Cell::new(None),
            waived: &[],
            dropped: &[],
            blanks: RefCell::default(),
        }
    }
}

/// One walk over a value. Its results are invalid once its budget of steps is spent.
pub(super) struct Pass<'a> {
    pub nodes: &'a [Node],
    pub kind: Kind,
    steps: Cell<u32>,
    depth: Cell<u32>,
    searcher: RefCell<Searcher>,
    /// Set once the value has met an unreadable rule.
    pub undecided: Cell<Option<ValidationError>>,
    /// The rules that a check leaves to the input type.
    pub waived: &'a [Waiver],
    /// The optional fields that coercion removes when they are blank, even if blank fits.
    pub dropped: &'a [Id],
    /// The optional fields that were seen to be blank.
    pub blanks: RefCell<Vec<Id>>,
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
            let error = || ValidationError::expected(self.expectation(id), value);
            return if node.never { Err(error()) } else { self.mismatch(id, value, error) };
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
            self.check_union(id, branches, value)?;
        }
        match &node.logic {
            Some(logic) => self.check_logic(id, logic, value),
            None => Ok(()),
        }
    }

    pub fn has_type(&self, node: &Node, value: &Value) -> bool {
        let fits = |kind: &Type| match (kind, value) {
            (Type::Integer, Value::Number(number)) => {
                // serde takes no `1.0` for an integer, so an input fails here and is coerced. A float
                // too large for that passes, and is left to the bounds.
                let passes = |n: f64| self.kind == Kind::Output || n.abs() > MAX_EXACT as f64;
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
        for missing in node.required.iter().filter(|name| !has(name)) {
            let field = self.property(node, missing);
            // A field with bounds might be there under an alias, and so escape them.
            let waiver = field.filter(|id| !self.nodes[*id].has_bounds).map(Waiver::Required);
            if waiver.is_none_or(|waiver| !self.waived.contains(&waiver)) {
                let expected = field.map_or("a value".into(), |id| self.expectation(id));
                let error = ValidationError::new(format!("missing; expected {expected}"));
                return Err(error
                    .at_key(missing)
                    .with_hint(waiver.map_or(Hint::Refused, Hint::Waivable)));
            }
        }
        for (key, value) in object {
            self.spend(1);
            if is_blank(value) && !node.requires(key) {
                self.note_blank(node.named(key));
            }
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
