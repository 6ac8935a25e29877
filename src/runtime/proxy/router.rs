//! Which request a message belongs to, where all share one channel: stdio, or a 2025 server's GET stream.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::lock;

/// How long a call that was given up may still be the source of a question.
const LATE_QUESTION_TIME: Duration = Duration::from_secs(5);
const INBOX: usize = 256;

/// Hands each message that came on a shared channel to whoever waits for it.
pub(super) struct Router {
    open: Mutex<BTreeMap<u64, Open>>,
    /// Callers whose calls were given up, and when.
    abandoned: Mutex<BTreeMap<String, Instant>>,
    /// For what belongs to no request.
    unclaimed: mpsc::Sender<Value>,
    /// Fires when no further request can be sent.
    pub lost: CancellationToken,
}

struct Open {
    inbox: mpsc::Sender<Value>,
    /// Whose call it is. A request of our own has none.
    caller: Option<String>,
    is_answering: bool,
}

impl Router {
    pub fn new(unclaimed: mpsc::Sender<Value>) -> Self {
        let (open, abandoned, lost) = Default::default();
        Self { open, abandoned, unclaimed, lost }
    }

    /// Gives the inbox of a new request.
    pub fn add(&self, id: u64, caller: Option<String>) -> mpsc::Receiver<Value> {
        let (inbox, receiver) = mpsc::channel(INBOX);
        lock(&self.open).insert(id, Open { inbox, caller, is_answering: false });
        receiver
    }

    pub fn remove(&self, id: u64, is_abandoned: bool) {
        let caller = lock(&self.open).remove(&id).and_then(|it| it.caller);
        if let Some(caller) = caller.filter(|_| is_abandoned) {
            let mut abandoned = lock(&self.abandoned);
            abandoned.retain(|_, time| time.elapsed() < LATE_QUESTION_TIME);
            abandoned.insert(caller, Instant::now());
        }
    }

    /// The id of the caller's request that has been open longest.
    pub fn oldest_call(&self) -> Option<u64> {
        lock(&self.open).iter().find(|(_, it)| it.caller.is_some()).map(|(id, _)| *id)
    }

    /// Notes whether a request's caller is busy with a question.
    pub fn set_answering(&self, id: u64, is_answering: bool) {
        if let Some(open) = lock(&self.open).get_mut(&id) {
            open.is_answering = is_answering;
        }
    }

    pub fn deliver(&self, message: Value) {
        let open = lock(&self.open);
        let method = message["method"].as_str();
        let addressee = match method {
            None => message["id"].as_u64().and_then(|id| open.get(&id)),
            Some("notifications/progress") => {
                message["params"]["progressToken"].as_u64().and_then(|id| open.get(&id))
            }
            Some("elicitation/create" | "sampling/createMessage" | "notifications/message") => {
                self.only_caller(&open)
            }
            Some(_) => None,
        };
        match addressee {
            // A flood of notifications must leave room for the response.
            Some(it) if message.get("id").is_none() && it.inbox.capacity() < INBOX / 4 => {}
            Some(it) => drop(it.inbox.try_send(message)),
            None => self.leave_unclaimed(message),
        }
    }

    pub fn leave_unclaimed(&self, message: Value) {
        if message.get("method").is_some() {
            let _ = self.unclaimed.try_send(message);
        }
    }

    /// Ends every exchange, once it has read what came for it.
    pub fn close(&self) {
        self.lost.cancel();
        lock(&self.open).clear();
    }

    /// On a shared channel, a 2025 server does not say which call a question is for. One caller must
    /// never get another's, so it is passed on only if all calls in progress are the same caller's.
    fn only_caller<'a>(&self, open: &'a BTreeMap<u64, Open>) -> Option<&'a Open> {
        let calls = || open.values().filter(|it| it.caller.is_some());
        // Calls that are soon over come and go, so the oldest is the likeliest to be still there.
        let chosen = calls().min_by_key(|it| it.is_answering)?;
        let is_other = |(caller, time): (&String, &Instant)| {
            Some(caller) != chosen.caller.as_ref() && time.elapsed() < LATE_QUESTION_TIME
        };
        let is_alone = calls().all(|it| it.caller == chosen.caller)
            && !lock(&self.abandoned).iter().any(is_other);
        is_alone.then_some(chosen)
    }
}
