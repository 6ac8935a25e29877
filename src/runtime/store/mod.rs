//! Expiring records and messages, shared by every process of a server. `--store` says where they are.
//!
//! Tasks, rate limits and sign-in are built on this, and a handler or middleware can use it too:
//!
//! ```
//! # use std::time::Duration;
//! # #[tokio::main] async fn main() -> Result<(), chapplin::store::StoreError> {
//! let store = chapplin::store::Store::memory();
//! store.put("invite/7f3a", &"ada@example.com", Duration::from_secs(600)).await?;
//! assert_eq!(store.take::<String>("invite/7f3a").await?.as_deref(), Some("ada@example.com"));
//! assert_eq!(store.take::<String>("invite/7f3a").await?, None);
//! # Ok(()) }
//! ```

mod backend;
mod folder;
mod local;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
mod replicas;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::broadcast;

pub use backend::{Count, Held, Message, Record, StoreError, Version};

pub(crate) use self::backend::now;
use self::backend::{Backend, Condition, Result, Write};
use self::local::{Local, Memory};

/// How often expired records are deleted, in milliseconds. Until then they are only hidden.
const SWEEP_INTERVAL: i64 = 60_000;
/// Longer keys are stored by their hash, because PostgreSQL limits the size of an index entry.
const MAX_KEY_LENGTH: usize = 512;

/// A server's store. It is cheap to clone. Values are JSON, and each operation is atomic.
///
/// A key is `SPACE/NAME`. The runtime's own spaces are `task`, `runner`, `rate`, `session`, `message`
/// and those that start with `sign-in`.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
    last_sweep: Arc<AtomicI64>,
}

impl Store {
    /// A store in this process's memory.
    pub fn memory() -> Self {
        Self::new(Local::new(Memory::default(), false))
    }

    /// The store at `sqlite:PATH` or `postgres://…`. Servers with different names can share a database
    /// and see nothing of each other. Nothing connects until the store is used.
    #[allow(unused_variables, reason = "only the stores behind features have servers' names")]
    pub fn open(url: &str, server_name: &str) -> Result<Self> {
        let lacks = |feature| {
            StoreError::unusable(format_args!(
                "this server was built without the {feature} store: add `features = [\"{feature}\"]` \
                 to the `chapplin` dependency in Cargo.toml"
            ))
        };
        match url.split_once(':') {
            #[cfg(feature = "sqlite")]
            Some(("sqlite", path)) => Ok(Self::new(sqlite::Sqlite::open(path, server_name)?)),
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => {
                Ok(Self::new(postgres::Postgres::open(url, server_name)?))
            }
            Some((scheme, _)) if scheme == "sqlite" => Err(lacks("sqlite")),
            Some((scheme, _)) if scheme.starts_with("postgres") => Err(lacks("postgres")),
            // The URL may hold a password, so the message does not repeat it.
            _ => Err(StoreError::unusable("the store must be `sqlite:PATH` or `postgres://…`")),
        }
    }

    /// The store that `chapplin dev` gives its servers: a folder, which outlasts each rebuild.
    #[doc(hidden)]
    pub fn folder(path: &Path) -> Self {
        Self::new(Local::new(folder::Folder::new(path), true))
    }

    fn new(backend: impl Backend + 'static) -> Self {
        Self { backend: Arc::new(backend), last_sweep: Arc::default() }
    }

    /// Whether other processes can see the records, and so whether they outlast this one.
    pub fn is_shared(&self) -> bool {
        self.backend.is_shared()
    }

    /// Reads a record.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<Record<T>>> {
        let Some(Record { value, version }) = self.backend.get(&storable(key)).await? else {
            return Ok(None);
        };
        Ok(Some(Record { value: decode(&value)?, version }))
    }

    /// Writes a record that lasts for `ttl`, whatever was there.
    pub async fn put(&self, key: &str, value: &impl Serialize, ttl: Duration) -> Result<()> {
        self.write(key, Condition::Always, encode(value)?, ttl, None).await.map(drop)
    }

    /// Writes a record only if its version is still `expected`, where `None` means that there is no
    /// record. Gives the new version, or `None` if someone else came first.
    pub async fn swap(
        &self,
        key: &str,
        expected: Option<Version>,
        value: &impl Serialize,
        ttl: Duration,
    ) -> Result<Option<Version>> {
        self.swap_held(key, expected, value, ttl, None).await
    }

    /// [`Store::swap`], naming the record's holder: the key of another record, which a process keeps
    /// alive for as long as it works on this one. See [`Store::held`].
    pub async fn swap_held(
        &self,
        key: &str,
        expected: Option<Version>,
        value: &impl Serialize,
        ttl: Duration,
        holder: Option<&str>,
    ) -> Result<Option<Version>> {
        let condition = expected.map_or(Condition::Absent, Condition::Unchanged);
        self.write(key, condition, encode(value)?, ttl, holder).await
    }

    /// The records that `holder` holds, and the orphans: those whose holder has expired or was taken.
    pub async fn held(&self, holder: &str) -> Result<Vec<Held>> {
        self.backend.held(&storable(holder)).await
    }

    /// Removes a record and gives its value. Of several callers at once, only one gets it.
    pub async fn take<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.backend.take(&storable(key)).await?.as_deref().map(decode).transpose()
    }

    /// Adds one to a counter. The first hit starts a window, at whose end the counter is gone.
    pub async fn count(&self, key: &str, window: Duration) -> Result<Count> {
        self.sweep_if_due();
        self.backend.count(&storable(key), milliseconds(window)).await
    }

    /// Sends a message to the server's other replicas, in the background. Only PostgreSQL carries
    /// messages, and it drops them while it is down.
    pub fn publish(&self, topic: &str, body: impl FnOnce() -> Value) {
        if let Some(bus) = self.backend.bus() {
            bus.publish(topic, body());
        }
    }

    /// The messages that other replicas publish from now on, if this store carries any.
    pub fn subscribe(&self) -> Option<broadcast::Receiver<Message>> {
        self.backend.bus().map(|bus| bus.subscribe())
    }

    async fn write(
        &self,
        key: &str,
        condition: Condition,
        value: String,
        ttl: Duration,
        holder: Option<&str>,
    ) -> Result<Option<Version>> {
        self.sweep_if_due();
        let version = Version::random();
        let (key, holder) = (storable(key).into(), holder.map(|key| storable(key).into()));
        let write = Write { key, condition, value, version, ttl: milliseconds(ttl), holder };
        Ok(self.backend.write(write).await?.then_some(version))
    }

    fn sweep_if_due(&self) {
        let due = |last| (now() - last >= SWEEP_INTERVAL).then(now);
        if self.last_sweep.fetch_update(Ordering::Relaxed, Ordering::Relaxed, due).is_ok() {
            let backend = self.backend.clone();
            // A sweep that fails is made up for by the next.
            tokio::spawn(async move { backend.sweep().await });
        }
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::memory()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

/// The key itself, unless it is too long or holds a NUL, which PostgreSQL's text cannot.
fn storable(key: &str) -> Cow<'_, str> {
    if key.len() <= MAX_KEY_LENGTH && !key.contains('\0') {
        return key.into();
    }
    format!("hashed/{}", hash(key)).into()
}

pub(crate) fn hash(key: &str) -> String {
    BASE64.encode(Sha256::digest(key))
}

/// At most a thousand years, so that no sum of times overflows.
fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis().min(1000 * 365 * 86_400_000) as i64
}

fn encode(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value)
        .map_err(|error| StoreError::unusable(format_args!("cannot store the value: {error}")))
}

fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|error| StoreError::unusable(format_args!("cannot read a stored value: {error}")))
}
