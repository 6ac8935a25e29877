//! Coercing arguments as models send them: null or `""` for an optional field, JSON in a string,
//! `"True"`, `1.0` for 1, and a field under its alias.
//!
//! It changes only the parts that cannot be valid as they are. So text that merely looks like JSON
//! stays text wherever text is allowed.

use serde_json::Value;

use super::check::Pass;
use super::node::{Id, Logic, Node};
use super::read::Kind;
use super::scalar::as_integer;
use crate::Object;

impl Pass<'_> {
    pub fn coerce(&self, id: Id, value: &mut Value) {
        if !self.admits_type(id, value) || (is_blank(value) && !self.takes_blank(id, value)) {
            self.convert(id, value);
        }
        self.descend(|| self.coerce_within(id, value));
    }

    fn convert(&self, id: Id, value: &mut Value) {
        if !self.afford(value) {
            return;
        }
        let parsed = match &*value {
            Value::String(text) => {
                let is_keyword = |word: &&str| text.trim().eq_ignore_ascii_case(word);
                let keyword = ["true", "false", "null"].into_iter().find(is_keyword);
                serde_json::from_str(keyword.unwrap_or(text)).ok()
            }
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
            if !value.is_null() {
                self.coerce(schema, value);
            }
            if node.requires(key) {
                return true;
            }
            let is_map_entry = node.named(key).is_none() && !self.nodes[schema].never;
            if !is_blank(value) || is_map_entry {
                return !value.is_null() || self.admits_type(schema, value);
            }
            if self.is_near_a_name(schema, value) {
                return true;
            }
            let stays = self.takes_blank(schema, value) && !self.dropped.contains(&schema);
            self.note_blank(stays.then_some(schema));
            stays
        });
    }

    /// Under a written schema, free text that breaks a bound is an error even when it is blank.
    fn takes_blank(&self, id: Id, blank: &Value) -> bool {
        let is_free_text = || {
            self.nodes[id].values.is_none()
                && self.nodes[id].unions.is_empty()
                && self.admits_type(id, blank)
        };
        self.fits(id, blank)
            || self.is_near_a_name(id, blank)
            || (self.kind == Kind::Written && is_free_text())
    }

    /// Beside a variant `none`, the text `None` may mean that one, so it stays to be refused.
    fn is_near_a_name(&self, id: Id, blank: &Value) -> bool {
        let text = blank.as_str().unwrap_or_default();
        let is_name =
            |it: String| matches!(&*it, "none" | "NONE" | "UNDEFINED") && self.fits(id, &it.into());
        !self.fits(id, blank) && [text.to_lowercase(), text.to_uppercase()].into_iter().any(is_name)
    }

    pub fn note_blank(&self, field: Option<Id>) {
        let mut blanks = self.blanks.borrow_mut();
        let new = field.filter(|id| !blanks.contains(id));
        blanks.extend(new);
    }

    /// Coerces for the first branch that then fits, or else for the nearest, whose error is reported.
    fn coerce_union(&self, branches: &[Id], value: &mut Value) {
        let candidates = self.candidates(branches, value);
        if candidates.len() > 1 {
            if let Some(branch) = candidates.iter().find(|branch| self.fits(**branch, value)) {
                if !self.dropped.is_empty() {
                    self.coerce(*branch, value);
                }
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
            // If no branch fits, every branch's fields would count as unevaluated.
            let node = &self.nodes[id];
            let settled = |union: &Vec<Id>| union.iter().any(|branch| applied.contains(branch));
            if let (Value::Object(object), true) = (value, node.unions.iter().all(settled)) {
                let schema = |key: &str| (!self.evaluates_field(&applied, key)).then_some(rest);
                self.coerce_fields(node, object, &schema);
            }
        }
    }

    /// Charges the budget for copying or parsing a value, and says whether it sufficed.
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

/// Whether the value is text that hosts and models send for "nothing".
pub(super) fn is_blank(value: &Value) -> bool {
    value.as_str().map(str::trim_ascii).is_some_and(|text| {
        matches!(text, "" | "None" | "undefined") || text.eq_ignore_ascii_case("null")
    })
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
