//! What each kind of store implements, and the values that pass through it.

use std::fmt;
use std::time::SystemTime;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::broadcast;

pub(super) type Result<T> = std::result::Result<T, StoreError>;

/// Times are in milliseconds, by the store's own clock. An expired record counts as absent everywhere.
pub(super) trait Backend: Send + Sync {
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Record<String>>>>;
    /// Gives `false` if the write's condition does not hold.
    fn write(&self, write: Write) -> BoxFuture<'_, Result<bool>>;
    fn take<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>>>;
    fn count<'a>(&'a self, key: &'a str, window: i64) -> BoxFuture<'a, Result<Count>>;
    fn held<'a>(&'a self, holder: &'a str) -> BoxFuture<'a, Result<Vec<Held>>>;
    /// Deletes expired records.
    fn sweep(&self) -> BoxFuture<'_, Result<()>>;

    fn is_shared(&self) -> bool {
        true
    }

    fn bus(&self) -> Option<&dyn Bus> {
        None
    }
}

/// Carries messages between replicas.
pub(super) trait Bus {
    fn publish(&self, topic: &str, body: Value);
    fn subscribe(&self) -> broadcast::Receiver<Message>;
    #[cfg(feature = "postgres")]
    fn send(&self, topic: &str, body: Value) -> BoxFuture<'_, Result<()>>;
    #[cfg(feature = "postgres")]
    fn latest<'a>(&'a self, prefix: &'a str, limit: i64) -> BoxFuture<'a, Result<Vec<String>>>;
}

pub(super) struct Write {
    pub key: String,
    pub condition: Condition,
    pub value: String,
    pub version: Version,
    pub ttl: i64,
    pub holder: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Condition {
    Always,
    Absent,
    Unchanged(Version),
}

/// A stored value.
#[derive(Clone, Debug, PartialEq)]
pub struct Record<T> {
    /// What was written.
    pub value: T,
    /// What [`Store::swap`](super::Store::swap) needs to replace it.
    pub version: Version,
}

/// Names one write. It is random, so a record that was removed and written again has another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version(pub(super) i64);

impl Version {
    pub(super) fn random() -> Self {
        Self(u64::from_str_radix(&crate::random_token()[16..], 16).unwrap_or_default() as i64)
    }
}

/// The state of a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The hits in this window, with the one just made.
    pub hits: u64,
    /// What is left of the window.
    pub resets_in: std::time::Duration,
}

impl Count {
    pub(super) fn new(hits: i64, resets_in: i64) -> Self {
        let resets_in = std::time::Duration::from_millis(resets_in.max(0).unsigned_abs());
        Self { hits: hits.unsigned_abs(), resets_in }
    }
}

/// A record that has a holder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    /// The record's key.
    pub key: String,
    /// The record's version.
    pub version: Version,
    /// Whether the holder is gone.
    pub orphaned: bool,
}

/// What a subscriber hears.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// Another replica published this.
    Published {
        /// What kind of message it is.
        topic: String,
        /// What it says.
        body: Value,
    },
    /// Listening has begun, or begun again after an outage. Messages before this may have been lost.
    Gap,
}

/// Why the store could not do something. A write that failed may still have been made.
#[derive(Clone, Debug)]
pub struct StoreError {
    message: String,
    temporary: bool,
}

impl StoreError {
    pub(super) fn unavailable(reason: impl fmt::Display) -> Self {
        Self { message: format!("the store is unavailable: {reason}"), temporary: true }
    }

    pub(super) fn unusable(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), temporary: false }
    }

    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub(super) fn newer_format(found: i32, known: i32) -> Self {
        Self::unusable(format_args!(
            "the store has format {found}, from a newer release of chapplin, and this server knows \
             only format {known}: upgrade the server, or give it another store. Nothing was changed"
        ))
    }

    /// Whether trying again later may help.
    pub fn is_temporary(&self) -> bool {
        self.temporary
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for StoreError {}

/// Milliseconds since 1970.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}
