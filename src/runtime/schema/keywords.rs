//! Looking up a schema's keywords.
//!
//! Preparing one tool takes hundreds of lookups, most of which miss. In a debug build, hashing their
//! keys would be over half of a large server's start, so a schema with few keywords is scanned.

use serde_json::Value;

use crate::Object;

const FEW: usize = 8;

pub(super) trait Keywords {
    fn keyword(&self, name: &str) -> Option<&Value>;
    fn keyword_mut(&mut self, name: &str) -> Option<&mut Value>;
    /// Keeps the order of the others.
    fn take_keyword(&mut self, name: &str) -> Option<Value>;

    fn has_keyword(&self, name: &str) -> bool {
        self.keyword(name).is_some()
    }
}

impl Keywords for Object {
    fn keyword(&self, name: &str) -> Option<&Value> {
        if self.len() > FEW {
            return self.get(name);
        }
        for (key, value) in self {
            if key.len() == name.len() && key == name {
                return Some(value);
            }
        }
        None
    }

    fn keyword_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.keyword(name)?;
        self.get_mut(name)
    }

    fn take_keyword(&mut self, name: &str) -> Option<Value> {
        self.keyword(name)?;
        self.shift_remove(name)
    }
}
