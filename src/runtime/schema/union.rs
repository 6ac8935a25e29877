//! Finding the branch of a union that a value is meant for, and saying what would have fitted.

use serde_json::Value;

use super::check::Pass;
use super::error::{Hint, ValidationError};
use super::node::{Id, Node, Type};
use super::scalar::has_value;
use crate::Object;

impl Pass<'_> {
    pub fn check_union(
        &self,
        id: Id,
        branches: &[Id],
        value: &Value,
    ) -> Result<(), ValidationError> {
        let mut nearest = None;
        let candidates = self.candidates(branches, value);
        for branch in &candidates {
            match self.check(*branch, value) {
                Ok(()) => return Ok(()),
                Err(error) => drop(nearest.get_or_insert(error)),
            }
        }
        match nearest {
            // serde might read the value as another branch, past that one's bounds: waive nothing.
            Some(error) if candidates.len() > 1 => Err(error.with_hint(Hint::Refused)),
            Some(error) => Err(error),
            None => self.mismatch(id, value, || self.no_branch(branches, value)),
        }
    }

    /// A schema, and all those within it that describe the same value.
    pub fn branches(&self, id: Id) -> Vec<&Node> {
        let node = &self.nodes[id];
        let inner = node.all.iter().chain(node.unions.iter().flatten());
        let inner = inner.filter_map(|id| self.descend(|| self.branches(*id)));
        std::iter::once(node).chain(inner.flatten()).collect()
    }

    /// The branches that `value` may be meant for. Those whose required fields it has come first.
    pub fn candidates(&self, branches: &[Id], value: &Value) -> Vec<Id> {
        let plausible = |id: &Id| {
            let node = &self.nodes[*id];
            let tagged =
                |object: &Object| self.tags(node).all(|(name, tag)| object.get(name) == Some(tag));
            self.admits_type(*id, value)
                && has_value(node, value)
                && value.as_object().is_none_or(tagged)
        };
        let mut candidates: Vec<_> = branches.iter().copied().filter(plausible).collect();
        candidates
            .sort_by_key(|id| self.nodes[*id].required.iter().any(|name| value[name].is_null()));
        candidates
    }

    /// Whether the schema takes any value of this one's type.
    pub fn admits_type(&self, id: Id, value: &Value) -> bool {
        let node = &self.nodes[id];
        let same_type =
            |other: &Value| std::mem::discriminant(other) == std::mem::discriminant(value);
        let admits = |id: &Id| self.admits_type(*id, value);
        let inner = || {
            node.all.iter().all(admits) && node.unions.iter().all(|union| union.iter().any(admits))
        };
        self.has_type(node, value)
            && node.values.as_ref().is_none_or(|values| values.iter().any(same_type))
            && self.descend(inner).unwrap_or(false)
    }

    /// The required fields that have one possible string, as the tag of an enum has.
    fn tags<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = (&'a str, &'a Value)> {
        node.properties.iter().filter_map(|(name, id)| match self.nodes[*id].values.as_deref() {
            Some([tag @ Value::String(_)]) if node.requires(name) => Some((name.as_str(), tag)),
            _ => None,
        })
    }

    fn no_branch(&self, branches: &[Id], value: &Value) -> ValidationError {
        let tags: Vec<_> = branches.iter().flat_map(|id| self.tags(&self.nodes[*id])).collect();
        let (Some((name, _)), true) = (tags.first(), value.is_object()) else {
            return ValidationError::expected(self.alternatives(branches), value);
        };
        let expected = one_of(tags.iter().filter(|(other, _)| other == name).map(|(_, tag)| *tag));
        match value.get(name) {
            Some(found) => ValidationError::expected(expected, found).at_key(name),
            None => ValidationError::new(format!("missing; expected {expected}")).at_key(name),
        }
    }

    /// What fits a schema, in a few words.
    pub fn expectation(&self, id: Id) -> String {
        let node = &self.nodes[id];
        let inner = || match (node.all.first(), node.unions.first()) {
            (Some(part), _) => self.expectation(*part),
            (None, Some(branches)) => self.alternatives(branches),
            (None, None) => "a value".to_owned(),
        };
        let names = node.types.iter().filter(|kind| **kind != Type::Null || node.types.len() == 1);
        let names = names.map(|kind| match kind {
            Type::Null => "null",
            Type::Boolean => "true or false",
            Type::Integer => "an integer",
            Type::Number => "a number",
            Type::String => "a string",
            Type::Array => "an array",
            Type::Object => "an object",
        });
        match &node.values {
            _ if node.never => "nothing".to_owned(),
            Some(values) if values.is_empty() => "nothing".to_owned(),
            Some(values) => {
                one_of(values.iter().filter(|value| !value.is_null() || values.len() == 1))
            }
            None if node.types.is_empty() => self.descend(inner).unwrap_or_default(),
            None => names.collect::<Vec<_>>().join(" or "),
        }
    }

    fn alternatives(&self, branches: &[Id]) -> String {
        let mut all = Vec::new();
        for text in branches.iter().map(|id| self.expectation(*id)) {
            if text != "null" && !all.contains(&text) {
                all.push(text);
            }
        }
        all.join(" or ")
    }
}

fn one_of<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    let values: Vec<_> = values.map(Value::to_string).collect();
    format!("{}{}", if values.len() > 1 { "one of " } else { "" }, values.join(", "))
}
