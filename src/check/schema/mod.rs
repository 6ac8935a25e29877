//! Comparing two JSON Schemas: whether all that one side may send is something that the other reads.
//!
//! For an input, the old schema describes what is sent and the new one what is read. For an output it
//! is the other way round. A change that this cannot prove safe counts as breaking.

mod limits;
mod variant;

use std::collections::HashMap;

use serde_json::Value;

use crate::client::items;
use variant::Variant;
pub use variant::resolve;

/// Deeper than any real schema, and shallow enough for the stack.
const MAX_DEPTH: usize = 200;
static ANY: Value = Value::Bool(true);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Such as `filter.tags[]`. It is empty for the root.
    pub path: String,
    /// Completes a sentence whose subject is the field.
    pub what: String,
}

pub fn breaking_changes(old: &Value, new: &Value, side: Side) -> Vec<Change> {
    let (sent_root, read_root) = side.choose((old, new), (new, old));
    let mut comparison = Comparison { side, sent_root, read_root, known: HashMap::new(), depth: 0 };
    comparison.schemas(sent_root, read_root)
}

struct Comparison<'a> {
    side: Side,
    sent_root: &'a Value,
    read_root: &'a Value,
    /// The outcome for each pair of schemas, by address. A pair that is under way counts as safe, which
    /// ends the recursion of a type that holds itself.
    known: HashMap<(*const Value, *const Value), Vec<Change>>,
    depth: usize,
}

impl Side {
    pub fn choose<T>(self, input: T, output: T) -> T {
        match self {
            Self::Input => input,
            Self::Output => output,
        }
    }
}

impl Change {
    fn new(what: impl Into<String>) -> Self {
        Self { path: String::new(), what: what.into() }
    }

    fn under(mut self, parent: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{parent}{dot}{}", self.path);
        self
    }
}

impl<'a> Comparison<'a> {
    fn schemas(&mut self, sent: &'a Value, read: &'a Value) -> Vec<Change> {
        /// More would only repeat a shared type's change for each of its uses.
        const MAX_CHANGES: usize = 50;
        let pair = (std::ptr::from_ref(sent), std::ptr::from_ref(read));
        if let Some(changes) = self.known.get(&pair) {
            return changes.clone();
        }
        if self.depth == MAX_DEPTH {
            return vec![Change::new("is nested too deeply to compare")];
        }
        self.known.insert(pair, Vec::new());
        self.depth += 1;
        let readers = Variant::all(self.read_root, read);
        let mut changes = Vec::new();
        for variant in Variant::all(self.sent_root, sent) {
            for change in self.closest(&variant, &readers) {
                if changes.len() < MAX_CHANGES && !changes.contains(&change) {
                    changes.push(change);
                }
            }
        }
        self.depth -= 1;
        self.known.insert(pair, changes.clone());
        changes
    }

    /// The changes against whichever of `readers` is most like `sent`.
    fn closest(&mut self, sent: &Variant<'a>, readers: &[Variant<'a>]) -> Vec<Change> {
        let candidates = readers.iter().filter(|read| read.has_kind_of(sent));
        let outcomes = candidates.map(|read| self.variants(sent, read));
        outcomes.min_by_key(Vec::len).unwrap_or_else(|| {
            let verb = self.side.choose("no longer takes", "may now be");
            vec![Change::new(format!("{verb} {}", sent.describe()))]
        })
    }

    fn variants(&mut self, sent: &Variant<'a>, read: &Variant<'a>) -> Vec<Change> {
        let mut changes = limits::compare(sent, read, self.side);
        match sent.kind {
            "object" => changes.extend(self.objects(sent, read)),
            "array" => changes.extend(self.arrays(sent, read)),
            _ => {}
        }
        // A long-running tool keeps its output's rules under `else`.
        if let Some(condition) = read.get("if") {
            if sent.get("if") != Some(condition) {
                changes.push(Change::new("has another `if`, which cannot be compared"));
                return changes;
            }
            for branch in ["then", "else"] {
                let [sent, read] = [sent, read].map(|it| it.get(branch).unwrap_or(&ANY));
                changes.extend(self.schemas(sent, read));
            }
        }
        changes
    }

    fn objects(&mut self, sent: &Variant<'a>, read: &Variant<'a>) -> Vec<Change> {
        let side = self.side;
        let rest = |object: &Variant<'a>| object.get("additionalProperties");
        let mut changes = Vec::new();
        for (name, schema) in sent.properties() {
            let found = match read.property(name).or(rest(read)) {
                Some(Value::Bool(false)) => vec![Change::new(side.choose(
                    "is gone, and unknown ones are refused",
                    "is new, and the old schema refuses unknown ones",
                ))],
                reader => self.schemas(schema, reader.unwrap_or(&ANY)),
            };
            changes.extend(found.into_iter().map(|change| change.under(name)));
        }
        let is_gone = |name: &str| {
            side == Side::Output && read.property(name).is_some() && sent.property(name).is_none()
        };
        for (name, schema) in read.properties() {
            if is_gone(name) {
                changes.push(Change::new("is gone").under(name));
            } else if let (None, Some(any_key @ Value::Object(_))) =
                (sent.property(name), rest(sent))
            {
                changes.extend(self.schemas(any_key, schema).into_iter().map(|it| it.under(name)));
            }
        }
        for name in read.required().filter(|it| !is_gone(it) && !sent.required().any(|s| s == *it))
        {
            changes.push(
                Change::new(side.choose("is now required", "may now be missing")).under(name),
            );
        }
        // Nobody sends keys that a schema does not mention, so only a map's are compared.
        if let (Some(values @ (Value::Object(_) | Value::Bool(true))), Some(reader)) =
            (rest(sent), rest(read))
        {
            changes.extend(self.schemas(values, reader).into_iter().map(|it| it.under("*")));
        }
        changes
    }

    fn arrays(&mut self, sent: &Variant<'a>, read: &Variant<'a>) -> Vec<Change> {
        let ((sent_head, sent_rest), (read_head, read_rest)) = (positions(sent), positions(read));
        let most = sent.get("maxItems").and_then(Value::as_u64).unwrap_or(u64::MAX);
        let mut changes = Vec::new();
        for index in (0..=sent_head.len().max(read_head.len())).filter(|it| (*it as u64) < most) {
            let sent = sent_head.get(index).unwrap_or(sent_rest);
            let found = self.schemas(sent, read_head.get(index).unwrap_or(read_rest));
            changes.extend(found.into_iter().map(|change| change.under("[]")));
        }
        changes
    }
}

/// The schemas of an array's first items, and that of the rest, in either draft's form.
fn positions<'a>(array: &Variant<'a>) -> (&'a [Value], &'a Value) {
    match array.get("items") {
        Some(Value::Array(head)) => (head, array.get("additionalItems").unwrap_or(&ANY)),
        rest => (array.get("prefixItems").map_or(&[], items), rest.unwrap_or(&ANY)),
    }
}
