//! Coercing arguments as models send them: null for what is optional, JSON in a string, `1.0` for 1,
//! and a field under its alias.
//!
//! It runs only on arguments that failed their check, and changes only parts that cannot fit as they
//! are. So text that merely looks like JSON stays text wherever text is allowed.

use serde_json::Value;

use super::check::Pass;
use super::node::{Id, Logic, Node};
use super::scalar::as_integer;
use crate::Object;

impl Pass<'_> {
    pub fn coerce(&self, id: Id, value: &mut Value) {
        if !self.admits_type(id, value) {
            self.convert(id, value);
        }
        self.descend(|| self.coerce_within(id, value));
    }

    fn convert(&self, id: Id, value: &mut Value) {
        if !self.afford(value) {
            return;
        }
        let parsed = match &*value {
            Value::String(text) => serde_json::from_str(text).ok(),
            Value::Number(_) => Some(value.clone()),
            _ => None,
        };
        let Some(parsed) = parsed else { return };
        let integer = as_integer(&parsed);
        if let Some(better) =
            [Some(parsed), integer].into_iter().flatten().find(|v| self.admits_type(id, v))
        {
            *value = better;
        }
    }

    fn coerce_within(&self, id: Id, value: &mut Value) {
        let node = &self.nodes[id];
        match value {
            Value::Object(object) => {
                rename_aliases(node, object);
                self.coerce_fields(node, object, &|key| self.property(node, key));
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(schema) = node.item(index) {
                        self.coerce(schema, item);
                    }
                }
            }
            _ => {}
        }
        for part in &node.all {
            self.coerce(*part, value);
        }
        for branches in &node.unions {
            self.coerce_union(branches, value);
        }
        if let Some(logic) = &node.logic {
            self.coerce_logic(id, logic, value);
        }
    }

    fn coerce_fields(&self, node: &Node, object: &mut Object, schema: &dyn Fn(&str) -> Option<Id>) {
        object.retain(|key, value| {
            let Some(schema) = schema(key) else {
                return true;
            };
            if value.is_null() {
                return node.requires(key) || self.admits_type(schema, value);
            }
            self.coerce(schema, value);
            true
        });
    }

    /// Coerces for the first branch that then fits, or else for the nearest, whose error will be told.
    fn coerce_union(&self, branches: &[Id], value: &mut Value) {
        let candidates = self.candidates(branches, value);
        if candidates.len() > 1 {
            if candidates.iter().any(|branch| self.fits(*branch, value)) {
                return;
            }
            for branch in &candidates {
                if !self.afford(value) {
                    return;
                }
                let mut coerced = value.clone();
                self.coerce(*branch, &mut coerced);
                if self.fits(*branch, &coerced) {
                    *value = coerced;
                    return;
                }
            }
        }
        if let Some(nearest) = candidates.first() {
            self.coerce(*nearest, value);
        }
    }

    fn coerce_logic(&self, id: Id, logic: &Logic, value: &mut Value) {
        for consequence in self.consequences(logic, value) {
            self.coerce(consequence, value);
        }
        if let Some(rest) = logic.unevaluated_properties {
            let applied = self.applied(id, value);
            // With no branch that fits, the fields of all would be taken for the rest.
            let node = &self.nodes[id];
            let settled = |union: &Vec<Id>| union.iter().any(|branch| applied.contains(branch));
            if let (Value::Object(object), true) = (value, node.unions.iter().all(settled)) {
                let schema = |key: &str| (!self.evaluates_field(&applied, key)).then_some(rest);
                self.coerce_fields(node, object, &schema);
            }
        }
    }

    /// Pays for copying or parsing a value, if the budget allows.
    fn afford(&self, value: &Value) -> bool {
        let cost = |text: &str| u32::try_from(1 + text.len() / 16).unwrap_or(u32::MAX);
        self.spend(value.as_str().map_or(1, cost));
        match value {
            _ if self.within_budget().is_err() => false,
            Value::Array(items) => items.iter().all(|item| self.afford(item)),
            Value::Object(fields) => fields.iter().all(|(key, field)| {
                self.spend(cost(key));
                self.afford(field)
            }),
            _ => true,
        }
    }
}

fn rename_aliases(node: &Node, object: &mut Object) {
    for (alias, name) in &node.aliases {
        if object.get(name).is_none_or(Value::is_null)
            && let Some(value) = object.shift_remove(alias)
        {
            object.insert(name.clone(), value);
        }
    }
}
