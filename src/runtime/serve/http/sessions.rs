//! The sessions of 2025 clients.
//!
//! A session id holds what the client declared in `initialize`, so any process can serve it. It needs
//! no signature: it says nothing that the client could not have declared. Only a client that sets a log
//! level, subscribes or opens a stream takes up memory.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, HeaderValue};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde_json::Value;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::call::Capabilities;
use crate::engine::Answered;
use crate::serve::session::{Settings, too_many_sessions};
use crate::{Identity, lock};

pub(super) const HEADER: &str = "mcp-session-id";

/// A session with no stream and no use for this long gives way when the table is full.
const IDLE_TIME: Duration = Duration::from_secs(5 * 60);
const MAX_ID_LENGTH: usize = 256;
/// How many ended sessions are remembered, at least.
const ENDED: usize = 512;

/// A session, as that of one caller: someone else who learns the id has another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SessionKey {
    id: Arc<str>,
    subject: Option<Arc<str>>,
}

impl SessionKey {
    pub fn of(headers: &HeaderMap, identity: Option<&Identity>) -> Option<Self> {
        let id = headers.get(HEADER)?.to_str().ok().filter(|id| id.len() <= MAX_ID_LENGTH)?;
        Some(Self { id: id.into(), subject: identity.map(|identity| identity.subject().into()) })
    }

    /// A new id, for the parameters of `initialize`: `<random>.<capabilities>.<client's name>`.
    pub fn mint(params: &Value) -> Option<HeaderValue> {
        let capabilities = Capabilities::declared(&params["capabilities"]).0;
        let name = params["clientInfo"]["name"].as_str().unwrap_or_default();
        let name = BASE64.encode(&name[..name.floor_char_boundary(64)]);
        format!("{}.{capabilities}.{name}", crate::random_token()).try_into().ok()
    }

    pub fn capabilities(&self) -> Capabilities {
        Capabilities(self.id.split('.').nth(1).and_then(|bits| bits.parse().ok()).unwrap_or(0))
    }

    pub fn client_name(&self) -> Option<String> {
        String::from_utf8(BASE64.decode(self.id.split('.').nth(2)?).ok()?).ok()
    }
}

/// A request in either direction: its session, and its id as JSON.
pub(super) type RequestKey = (SessionKey, String);

pub(super) struct Sessions {
    limit: u32,
    known: Mutex<HashMap<SessionKey, Session>>,
    /// The sessions that clients ended lately, and those before them.
    ended: Mutex<[HashSet<SessionKey>; 2]>,
    /// The clients' requests that can be cancelled.
    pub running: Table<()>,
    /// Our questions that await an answer.
    pub asked: Table<Result<Value, String>>,
}

struct Session {
    settings: Arc<Settings>,
    used: Instant,
    /// Ends the open stream, when it is replaced or the session ends.
    stream: Option<tokio_util::sync::DropGuard>,
}

impl Sessions {
    pub fn new(limit: u32) -> Self {
        Self {
            limit,
            known: Mutex::default(),
            ended: Mutex::default(),
            running: Table::default(),
            asked: Table::default(),
        }
    }

    pub fn find(&self, key: &SessionKey) -> Option<Arc<Settings>> {
        let mut known = lock(&self.known);
        let session = known.get_mut(key)?;
        session.used = Instant::now();
        Some(session.settings.clone())
    }

    pub fn find_or_add(&self, key: &SessionKey) -> Answered<Arc<Settings>> {
        let mut known = lock(&self.known);
        let is_full =
            |known: &HashMap<_, _>| known.len() >= self.limit as usize && !known.contains_key(key);
        if is_full(&known) {
            // An open stream holds the settings too.
            known.retain(|_, session| {
                Arc::strong_count(&session.settings) > 1 || session.used.elapsed() < IDLE_TIME
            });
        }
        if is_full(&known) {
            return Err(too_many_sessions(self.limit));
        }
        let new = || Session { settings: Arc::default(), used: Instant::now(), stream: None };
        let session = known.entry(key.clone()).or_insert_with(new);
        session.used = Instant::now();
        Ok(session.settings.clone())
    }

    /// A notice must reach a client once, so a new stream ends the one before it.
    pub fn open_stream(&self, key: &SessionKey) -> Answered<(Arc<Settings>, CancellationToken)> {
        let (settings, ended) = (self.find_or_add(key)?, CancellationToken::new());
        if let Some(session) = lock(&self.known).get_mut(key) {
            session.stream = Some(ended.clone().drop_guard());
        }
        Ok((settings, ended))
    }

    pub fn end(&self, key: SessionKey) {
        lock(&self.known).remove(&key);
        let [lately, before] = &mut *lock(&self.ended);
        if lately.len() >= ENDED {
            *before = std::mem::take(lately);
        }
        lately.insert(key);
    }

    pub fn has_ended(&self, key: &SessionKey) -> bool {
        lock(&self.ended).iter().any(|ended| ended.contains(key))
    }
}

/// Where one request waits for a message that another will bring.
pub(super) struct Table<T>(Mutex<HashMap<RequestKey, oneshot::Sender<T>>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Table<T> {
    /// Starts to wait at once. If `key` is already awaited, the wait never ends.
    pub fn wait(&self, key: RequestKey) -> impl Future<Output = T> {
        let (sender, receiver) = oneshot::channel();
        let mut table = lock(&self.0);
        let place = (!table.contains_key(&key)).then(|| {
            table.insert(key.clone(), sender);
            Place(self, key)
        });
        async move {
            let _place = place;
            match receiver.await {
                Ok(message) => message,
                Err(_) => std::future::pending().await,
            }
        }
    }

    pub fn deliver(&self, key: &RequestKey, message: T) {
        if let Some(sender) = lock(&self.0).remove(key) {
            let _ = sender.send(message);
        }
    }
}

struct Place<'a, T>(&'a Table<T>, RequestKey);

impl<T> Drop for Place<'_, T> {
    fn drop(&mut self) {
        lock(&self.0.0).remove(&self.1);
    }
}
