//! The sessions of 2025 clients.
//!
//! A session id holds what the client declared in `initialize`, so any process can serve it. It needs
//! no signature: it says nothing that the client could not have declared. Only a client that sets a log
//! level, subscribes or opens a stream takes up memory.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use rmcp::model::RequestId;
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::budget::{Account, Overload, Permit, Quota};
use crate::call::Capabilities;
use crate::engine::Engine;
use crate::serve::session::Settings;
use crate::serve::waiters::Waiters;
use crate::{Identity, lock};

pub(super) static HEADER: HeaderName = HeaderName::from_static("mcp-session-id");

const MAX_ID_LENGTH: usize = 256;
/// How many ended sessions are remembered, at least.
const ENDED: usize = 512;

/// A session, as that of one caller: someone else who learns the id has another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SessionKey {
    pub id: Arc<str>,
    pub subject: Option<Arc<str>>,
}

impl SessionKey {
    pub fn of(headers: &HeaderMap, identity: Option<&Identity>) -> Option<Self> {
        let id = headers.get(&HEADER)?.to_str().ok().filter(|id| id.len() <= MAX_ID_LENGTH)?;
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

/// A request in either direction.
pub(super) type RequestKey = (SessionKey, RequestId);

pub(super) struct Sessions {
    quota: Arc<Quota>,
    timeout: Duration,
    known: Mutex<Known>,
    /// The clients' requests that can be cancelled. A client may reuse an id, so each has a number too.
    running: Waiters<(RequestKey, u64), ()>,
    /// Our questions that await an answer.
    asked: Waiters<RequestKey, Result<Value, String>>,
    /// The open streams, each waiting to be told that the store has newer subscriptions.
    #[cfg(feature = "postgres")]
    pub streams: Waiters<(SessionKey, u64), ()>,
}

#[derive(Default)]
struct Known {
    sessions: HashMap<SessionKey, Session>,
    /// The sessions that clients ended lately, and those before them.
    ended: [HashSet<SessionKey>; 2],
    last_sweep: Option<Instant>,
}

struct Session {
    settings: Arc<Settings>,
    used: Instant,
    /// Ends the open stream, when it is replaced or the session ends.
    stream: Option<DropGuard>,
    account: Account,
    _permit: Permit,
}

impl Session {
    /// An open stream holds the settings too.
    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.settings) == 1
    }
}

impl Sessions {
    pub fn new(engine: &Engine) -> Self {
        let (known, running, asked) = Default::default();
        let (quota, timeout) =
            (engine.shared.budget.sessions.clone(), engine.options.session_timeout);
        Self {
            quota,
            timeout,
            known,
            running,
            asked,
            #[cfg(feature = "postgres")]
            streams: Waiters::default(),
        }
    }

    /// Records a request in a session. It is false if the client has ended that.
    pub fn touch(&self, key: &SessionKey) -> bool {
        let (mut known, now) = (lock(&self.known), Instant::now());
        known.sessions.get_mut(key).into_iter().for_each(|session| session.used = now);
        if known.last_sweep.is_none_or(|last| now - last > self.timeout / 16) {
            known.last_sweep = Some(now);
            known.sessions.retain(|_, session| {
                session.used = if session.is_idle() { session.used } else { now };
                now - session.used < self.timeout
            });
        }
        !known.ended.iter().any(|ended| ended.contains(key))
    }

    pub fn find(&self, key: &SessionKey) -> Option<Arc<Settings>> {
        Some(lock(&self.known).sessions.get(key)?.settings.clone())
    }

    pub fn find_or_add(
        &self,
        key: &SessionKey,
        account: Account,
    ) -> Result<Arc<Settings>, Overload> {
        let sessions = &mut lock(&self.known).sessions;
        if let Some(session) = sessions.get(key) {
            return Ok(session.settings.clone());
        }
        // A caller who has no room gives up the older half of its own idle sessions.
        let _permit = self.quota.take(account, 1).or_else(|overload| {
            let is_spare = |it: &Session| it.account == account && it.is_idle();
            let mut uses: Vec<_> =
                sessions.values().filter(|it| is_spare(it)).map(|it| it.used).collect();
            uses.sort_unstable();
            let median = *uses.get(uses.len().saturating_sub(1) / 2).ok_or(overload)?;
            sessions.retain(|_, it| !is_spare(it) || it.used > median);
            self.quota.take(account, 1)
        })?;
        let settings = Arc::<Settings>::default();
        let session = Session {
            settings: settings.clone(),
            used: Instant::now(),
            stream: None,
            account,
            _permit,
        };
        sessions.insert(key.clone(), session);
        Ok(settings)
    }

    /// A notification must reach a client once, so a new stream ends the one before it.
    pub fn open_stream(&self, key: &SessionKey) -> CancellationToken {
        let ended = CancellationToken::new();
        if let Some(session) = lock(&self.known).sessions.get_mut(key) {
            session.stream = Some(ended.clone().drop_guard());
        }
        ended
    }

    pub fn end(&self, key: SessionKey) {
        self.cancel(&key, None);
        let Known { sessions, ended: [lately, before], .. } = &mut *lock(&self.known);
        sessions.remove(&key);
        if lately.len() >= ENDED {
            *before = std::mem::take(lately);
        }
        lately.insert(key);
    }

    pub fn await_cancellation(&self, key: RequestKey) -> impl Future<Output = ()> {
        static NUMBER: AtomicU64 = AtomicU64::new(0);
        self.running.wait((key, NUMBER.fetch_add(1, Ordering::Relaxed)))
    }

    /// Cancels one request of a session, or all of them.
    pub fn cancel(&self, session: &SessionKey, id: Option<&RequestId>) {
        self.running.wake(|((its_session, its_id), _)| {
            its_session == session && id.is_none_or(|id| id == its_id)
        });
    }

    pub fn await_answer(&self, key: RequestKey) -> impl Future<Output = Result<Value, String>> {
        self.asked.wait(key)
    }

    pub fn answer(&self, key: RequestKey, answer: Result<Value, String>) {
        self.asked.deliver(&key, answer);
    }
}

#[cfg(feature = "postgres")]
impl Sessions {
    pub fn has_asked(&self, key: &RequestKey) -> bool {
        self.asked.any(|it| it == key)
    }

    pub fn is_running(&self, session: &SessionKey, id: &RequestId) -> bool {
        self.running.any(|((its_session, its_id), _)| its_session == session && its_id == id)
    }

    pub fn find_with_account(&self, key: &SessionKey) -> Option<(Arc<Settings>, Account)> {
        lock(&self.known).sessions.get(key).map(|it| (it.settings.clone(), it.account))
    }
}
