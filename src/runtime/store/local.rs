//! The store's operations on a plain table under a lock, and the table that is in memory.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Mutex;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::backend::{Backend, Condition, Result, Write, now};
use super::{Count, Held, Record, StoreError, Version};
use crate::lock;

/// How much memory the records of one space may take. A flood of one kind leaves the others working.
const MAX_SPACE_BYTES: usize = 256 * 1024 * 1024;
/// What a record takes in memory beside its key and value, roughly.
const RECORD_OVERHEAD: usize = 128;

/// A record without its value.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Header {
    pub key: String,
    pub version: Version,
    pub expires: i64,
    pub holder: Option<String>,
}

/// Plain storage, expired records included.
pub(super) trait Table: Send {
    /// Keeps other processes out until the file is dropped.
    fn exclude_others(&self) -> io::Result<Option<std::fs::File>> {
        Ok(None)
    }

    fn header(&self, key: &str) -> io::Result<Option<Header>>;
    fn value(&self, key: &str) -> io::Result<String>;
    fn set(&mut self, header: Header, value: String) -> io::Result<()>;
    fn remove(&mut self, key: &str) -> io::Result<()>;
    fn held(&self) -> io::Result<Vec<Header>>;
    fn expired(&self, now: i64) -> io::Result<Vec<Header>>;

    fn live(&self, key: &str) -> io::Result<Option<Header>> {
        Ok(self.header(key)?.filter(|header| header.expires > now()))
    }
}

pub(super) struct Local<T> {
    table: Mutex<T>,
    shared: bool,
}

impl<T: Table> Local<T> {
    pub fn new(table: T, shared: bool) -> Self {
        Self { table: Mutex::new(table), shared }
    }

    fn atomically<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut T) -> io::Result<R>,
    ) -> BoxFuture<'static, Result<R>> {
        let mut table = lock(&self.table);
        let result = table.exclude_others().and_then(|_lock| work(&mut table));
        Box::pin(std::future::ready(result.map_err(StoreError::unavailable)))
    }
}

impl<T: Table> Backend for Local<T> {
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Record<String>>>> {
        self.atomically(|table| {
            let read = |Header { version, .. }| Ok(Record { value: table.value(key)?, version });
            table.live(key)?.map(read).transpose()
        })
    }

    fn write(&self, write: Write) -> BoxFuture<'_, Result<bool>> {
        let Write { key, condition, value, version, ttl, holder } = write;
        self.atomically(|table| {
            let current = table.live(&key)?.map(|header| header.version);
            let allowed = match condition {
                Condition::Always => true,
                Condition::Absent => current.is_none(),
                Condition::Unchanged(expected) => current == Some(expected),
            };
            if allowed {
                table.set(Header { key, version, expires: now() + ttl, holder }, value)?;
            }
            Ok(allowed)
        })
    }

    fn take<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>>> {
        self.atomically(|table| {
            let Some(_) = table.live(key)? else { return Ok(None) };
            let value = table.value(key)?;
            table.remove(key).map(|()| Some(value))
        })
    }

    fn count<'a>(&'a self, key: &'a str, window: i64) -> BoxFuture<'a, Result<Count>> {
        self.atomically(|table| {
            let (hits, expires) = match table.live(key)? {
                Some(header) => (table.value(key)?.parse().unwrap_or(0) + 1, header.expires),
                None => (1, now() + window),
            };
            let header =
                Header { key: key.to_owned(), version: Version(hits), expires, holder: None };
            table.set(header, hits.to_string())?;
            Ok(Count::new(hits, expires - now()))
        })
    }

    fn held<'a>(&'a self, holder: &'a str) -> BoxFuture<'a, Result<Vec<Held>>> {
        self.atomically(|table| {
            let mut found = Vec::new();
            for header in table.held()? {
                let own_holder = header.holder.unwrap_or_default();
                let orphaned = table.live(&own_holder)?.is_none();
                if header.expires > now() && (orphaned || own_holder == holder) {
                    found.push(Held { key: header.key, version: header.version, orphaned });
                }
            }
            Ok(found)
        })
    }

    fn sweep(&self) -> BoxFuture<'_, Result<()>> {
        self.atomically(|table| {
            table.expired(now())?.iter().try_for_each(|it| table.remove(&it.key))
        })
    }

    fn is_shared(&self) -> bool {
        self.shared
    }
}

#[derive(Default)]
pub(super) struct Memory {
    records: HashMap<String, (Header, String)>,
    /// The keys of the records that have a holder.
    held: HashSet<String>,
    bytes_by_space: HashMap<String, usize>,
}

impl Memory {
    fn bytes_in_space_of(&mut self, key: &str) -> &mut usize {
        let space = key.split_once('/').map_or("", |(space, _)| space);
        self.bytes_by_space.entry(space.to_owned()).or_default()
    }
}

impl Table for Memory {
    fn header(&self, key: &str) -> io::Result<Option<Header>> {
        Ok(self.records.get(key).map(|(header, _)| header.clone()))
    }

    fn value(&self, key: &str) -> io::Result<String> {
        Ok(self.records[key].1.clone())
    }

    /// A full space takes no new key. Its records can still change, so that running tasks can end.
    fn set(&mut self, header: Header, value: String) -> io::Result<()> {
        let key = header.key.clone();
        if !self.records.contains_key(&key) && *self.bytes_in_space_of(&key) >= MAX_SPACE_BYTES {
            let limit = MAX_SPACE_BYTES >> 20;
            return Err(io::Error::other(format!(
                "it holds its limit of {limit} MiB in memory until some records expire (see --store)"
            )));
        }
        self.remove(&key)?;
        *self.bytes_in_space_of(&key) += size(&key, &value);
        self.held.extend(header.holder.as_ref().map(|_| key.clone()));
        self.records.insert(key, (header, value));
        Ok(())
    }

    fn remove(&mut self, key: &str) -> io::Result<()> {
        if let Some((_, value)) = self.records.remove(key) {
            *self.bytes_in_space_of(key) -= size(key, &value);
            self.held.remove(key);
        }
        Ok(())
    }

    fn held(&self) -> io::Result<Vec<Header>> {
        Ok(self.held.iter().map(|key| self.records[key].0.clone()).collect())
    }

    fn expired(&self, now: i64) -> io::Result<Vec<Header>> {
        let headers = self.records.values().map(|(header, _)| header);
        Ok(headers.filter(|header| header.expires <= now).cloned().collect())
    }
}

fn size(key: &str, value: &str) -> usize {
    2 * key.len() + value.len() + RECORD_OVERHEAD
}
