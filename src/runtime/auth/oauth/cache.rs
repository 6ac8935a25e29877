//! A map of limited size whose entries expire.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::lock;

pub(super) struct Cache<V> {
    capacity: usize,
    lifetime: Duration,
    entries: Mutex<HashMap<String, (V, Instant)>>,
}

impl<V: Clone> Cache<V> {
    pub fn new(capacity: usize, lifetime: Duration) -> Self {
        Self { capacity, lifetime, entries: Mutex::default() }
    }

    pub fn get(&self, key: &str) -> Option<V> {
        let entries = lock(&self.entries);
        let (value, added) = entries.get(key)?;
        (added.elapsed() < self.lifetime).then(|| value.clone())
    }

    /// A full cache starts again, which costs one more fetch for each entry still in use.
    pub fn insert(&self, key: String, value: V) {
        let mut entries = lock(&self.entries);
        if entries.len() >= self.capacity {
            entries.clear();
        }
        entries.insert(key, (value, Instant::now()));
    }
}
