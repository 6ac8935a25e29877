//! The keywords that few schemas have: `not`, `if`, `contains`, `dependent…` and `unevaluated…`.

use serde_json::Value;

use super::ValidationError;
use super::check::Pass;
use super::node::{Id, Logic};
use super::scalar::check_count;

impl Pass<'_> {
    pub fn check_logic(&self, id: Id, logic: &Logic, value: &Value) -> Result<(), ValidationError> {
        if let Some(rule) = &logic.unreadable {
            let error =
                || ValidationError::new(format!("cannot be checked, since the schema {rule}"));
            self.undecided.set(Some(error()));
            return Err(error());
        }
        if logic.not.is_some_and(|not| self.fits(not, value)) {
            return Err(ValidationError::expected(
                "a value that the schema's `not` does not rule out",
                value,
            ));
        }
        let mut fitting = logic.exclusive.iter().filter(|branch| self.fits(**branch, value));
        if fitting.nth(1).is_some() {
            return Err(ValidationError::new(
                "fits several of the forms in `oneOf`, but must fit only one",
            ));
        }
        for consequence in self.consequences(logic, value) {
            self.check(consequence, value)?;
        }
        if let (Some((wanted, count)), Value::Array(items)) = (logic.contains, value) {
            let found = || items.iter().filter(|item| self.fits(wanted, item)).count();
            check_count(count, "`contains` item", found)?;
        }

        if let (Some(schema), Value::Object(fields)) = (logic.unevaluated_properties, value) {
            let applied = self.applied(id, value);
            for (key, field) in fields {
                if self.evaluates_field(&applied, key) {
                    continue;
                }
                if self.nodes[schema].never {
                    return Err(ValidationError::new("unknown field").at_key(key));
                }
                self.check(schema, field).map_err(|error| error.at_key(key))?;
            }
        }
        if let (Some(schema), Value::Array(items)) = (logic.unevaluated_items, value) {
            let applied = self.applied(id, value);
            for (index, item) in items.iter().enumerate() {
                if !self.evaluates_item(&applied, index, item) {
                    self.check(schema, item).map_err(|error| error.at_index(index))?;
                }
            }
        }
        Ok(())
    }

    /// The schemas that `if` and `dependent…` demand of this value.
    pub fn consequences(&self, logic: &Logic, value: &Value) -> Vec<Id> {
        let mut all = Vec::new();
        match logic.condition {
            Some(condition) if self.fits(condition, value) => all.extend(logic.then),
            Some(_) => all.extend(logic.otherwise),
            None => {}
        }
        for (name, dependent) in &logic.dependents {
            if value.get(name).is_some() {
                all.push(*dependent);
            }
        }
        all
    }

    /// The schema `id`, and then all within it that hold for this same value.
    pub fn applied(&self, id: Id, value: &Value) -> Vec<Id> {
        let mut applied = vec![id];
        let mut done = 0;
        while let Some(node) = applied.get(done).map(|id| &self.nodes[*id]) {
            let mut parts = node.all.clone();
            let mut optional = node.unions.concat();
            if let Some(logic) = &node.logic {
                parts.append(&mut self.consequences(logic, value));
                optional.extend(logic.condition);
            }
            optional.retain(|part| self.fits(*part, value));
            parts.append(&mut optional);
            for part in parts {
                if !applied.contains(&part) {
                    applied.push(part);
                }
            }
            done += 1;
        }
        applied
    }

    pub fn evaluates_field(&self, applied: &[Id], key: &str) -> bool {
        applied.iter().enumerate().any(|(position, id)| {
            self.spend(1);
            let node = &self.nodes[*id];
            let takes_rest = |logic: &Logic| position > 0 && logic.unevaluated_properties.is_some();
            self.property(node, key).is_some() || node.logic.as_deref().is_some_and(takes_rest)
        })
    }

    fn evaluates_item(&self, applied: &[Id], index: usize, item: &Value) -> bool {
        applied.iter().enumerate().any(|(position, id)| {
            self.spend(1);
            let node = &self.nodes[*id];
            let takes_it = |logic: &Logic| {
                (position > 0 && logic.unevaluated_items.is_some())
                    || logic.contains.is_some_and(|(wanted, _)| self.fits(wanted, item))
            };
            node.item(index).is_some() || node.logic.as_deref().is_some_and(takes_it)
        })
    }
}
