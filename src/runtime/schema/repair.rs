//! Mending arguments as models send them: null for what is optional, JSON in a string, `1.0` for 1.
//!
//! It runs only on arguments that failed their check, and changes only parts that cannot fit as they
//! are. So text that merely looks like JSON stays text wherever text is allowed.

use serde_json::Value;

use super::check::{Checker, Pass};
use super::node::Id;

impl Checker {
    pub(super) fn repair(&self, value: &mut Value) {
        self.pass().repair(0, value);
    }
}

impl Pass<'_> {
    fn repair(&self, id: Id, value: &mut Value) {
        if !self.admits_type(id, value) {
            self.convert(id, value);
        }
        self.descend(|| self.repair_within(id, value));
    }

    fn convert(&self, id: Id, value: &mut Value) {
        let parsed = match &*value {
            Value::String(text) => serde_json::from_str(text).ok(),
            Value::Number(_) => Some(value.clone()),
            _ => None,
        };
        let Some(parsed) = parsed else { return };
        let integer = as_integer(&parsed);
        if let Some(better) = [Some(parsed), integer]
            .into_iter()
            .flatten()
            .find(|v| self.admits_type(id, v))
        {
            *value = better;
        }
    }

    fn repair_within(&self, id: Id, value: &mut Value) {
        let node = &self.nodes[id];
        match value {
            Value::Object(object) => object.retain(|key, value| {
                let Some(schema) = node.property(key) else {
                    return true;
                };
                if value.is_null() {
                    return node.requires(key) || self.admits_type(schema, value);
                }
                self.repair(schema, value);
                true
            }),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(schema) = node.item(index) {
                        self.repair(schema, item);
                    }
                }
            }
            _ => {}
        }
        for part in &node.all {
            self.repair(*part, value);
        }
        for branches in &node.unions {
            let candidates = self.candidates(branches, value);
            let fits = || {
                candidates
                    .iter()
                    .any(|branch| self.check(*branch, value).is_ok())
            };
            if let Some(&nearest) = candidates.first()
                && (candidates.len() == 1 || !fits())
            {
                self.repair(nearest, value);
            }
        }
    }
}

/// A float with no fraction, within the range where a float is exact.
fn as_integer(value: &Value) -> Option<Value> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let number = value
        .as_f64()
        .filter(|number| number.fract() == 0.0 && number.abs() <= EXACT)?;
    Some((number as i64).into())
}
