//! Limits on what callers can make the server keep, and each caller's share of them.
//!
//! Behind a proxy all anonymous callers have one address, so a share must not apply while there is
//! plenty. The last quarter of a quota is the reserve: a caller gets into it only while it holds less
//! than 1/32 of the whole. Small requests and results get into part of it whoever sends them, so that
//! ordinary calls go on beside a greedy caller who has the same address.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use crate::{Error, ErrorKind, Options, lock};

/// The quotas of one server.
pub(crate) struct Budget {
    pub calls: Arc<Quota>,
    /// Questions that a 2025 client has not answered. A 2026 client's cost the server nothing.
    pub questions: Arc<Quota>,
    /// Open streams of notifications.
    pub streams: Arc<Quota>,
    /// The 2025 sessions that have settings.
    pub sessions: Arc<Quota>,
    /// Requests and unread results, in bytes.
    pub memory: Arc<Quota>,
    /// Open streams and subscriptions, in bytes. They last, so they must not take from `memory`.
    pub listeners: Arc<Quota>,
}

impl Budget {
    pub fn new(options: &Options) -> Self {
        let sessions = options.max_sessions as usize;
        Self {
            calls: Quota::new("calls", "--max-calls", options.max_calls as usize),
            questions: Quota::new("questions", "--max-questions", options.max_questions as usize),
            streams: Quota::new("streams", "--max-sessions", sessions),
            sessions: Quota::new("sessions", "--max-sessions", sessions),
            memory: Quota::new("bytes", "--max-memory", options.memory_limit()),
            listeners: Quota::new(
                "bytes for listeners",
                "--max-listener-memory",
                options.max_listener_memory,
            ),
        }
    }

    pub fn all(&self) -> [&Arc<Quota>; 6] {
        [&self.calls, &self.questions, &self.streams, &self.sessions, &self.memory, &self.listeners]
    }

    pub fn open_stream(&self, account: Account, bytes: usize) -> Result<[Permit; 2], Overload> {
        Ok([self.streams.take(account, 1)?, self.listeners.take(account, bytes)?])
    }
}

/// Whose share something counts against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Account {
    /// A hash of a verified caller's name.
    Subject(u64),
    Address(IpAddr),
    /// The only caller there is, as over stdio, or callers that cannot be told apart.
    Sole,
}

impl Account {
    pub fn of(subject: Option<&str>, address: Option<IpAddr>) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        match (subject, address) {
            (Some(subject), _) => Self::Subject(HASHER.hash_one(subject)),
            (None, Some(address)) => Self::Address(network_of(address)),
            (None, None) => Self::Sole,
        }
    }
}

/// One IPv6 host usually has a whole /64 to choose addresses from.
pub(crate) fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

/// A limit on one kind of thing, and who holds how much of it.
pub(crate) struct Quota {
    pub unit: &'static str,
    pub flag: &'static str,
    pub limit: usize,
    usage: Mutex<Usage>,
    emptied: Notify,
    warning: Throttle,
}

#[derive(Default)]
struct Usage {
    total: usize,
    held: HashMap<Account, usize>,
}

/// A part of a quota, which is given back when this is dropped.
pub(crate) struct Permit {
    quota: Arc<Quota>,
    account: Account,
    amount: usize,
}

/// How long a permit is expected to be held.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hold {
    /// For as long as the caller likes.
    Lasting,
    /// While a request is served.
    Request,
    /// Until a result has been read. The work is done, so a caller who holds little may overdraw.
    Result,
}

/// A refusal that names the limit.
#[derive(Clone)]
pub(crate) struct Overload {
    pub message: String,
    /// Whether it is the caller's share that is used up, and not the whole quota.
    pub over_share: bool,
}

impl Quota {
    pub fn new(unit: &'static str, flag: &'static str, limit: usize) -> Arc<Self> {
        let (usage, emptied, warning) = Default::default();
        Arc::new(Self { unit, flag, limit, usage, emptied, warning })
    }

    /// A permit for nothing yet.
    pub fn open(self: &Arc<Self>, account: Account) -> Permit {
        Permit { quota: self.clone(), account, amount: 0 }
    }

    pub fn take(self: &Arc<Self>, account: Account, amount: usize) -> Result<Permit, Overload> {
        let mut permit = self.open(account);
        permit.grow_to(amount, Hold::Lasting).map(|()| permit)
    }

    pub fn used(&self) -> usize {
        lock(&self.usage).total
    }

    /// Resolves once no permit is held.
    pub async fn idle(&self) {
        loop {
            let emptied = self.emptied.notified();
            if self.used() == 0 {
                return;
            }
            emptied.await;
        }
    }

    fn refusal(&self, over_share: bool) -> Overload {
        let Self { limit, unit, flag, .. } = self;
        let who =
            if over_share { "this caller has its share of the" } else { "the server has its" };
        let message = format!("{who} limit of {limit} {unit} ({flag}): try again shortly");
        self.warning.warn(&message);
        Overload { message, over_share }
    }
}

impl Permit {
    pub fn amount(&self) -> usize {
        self.amount
    }

    pub fn grow_to(&mut self, amount: usize, hold: Hold) -> Result<(), Overload> {
        let (quota, more) = (&self.quota, amount.saturating_sub(self.amount));
        let mut usage = lock(&quota.usage);
        let held = usage.held.get(&self.account).copied().unwrap_or(0);
        let share = (quota.limit / 32).max(1);
        let reserve = match self.account {
            Account::Sole => 0,
            _ if held.saturating_add(more) <= share => 0,
            _ if hold != Hold::Lasting && amount <= 48 << 10 => quota.limit / 16,
            _ if hold != Hold::Lasting && amount <= 256 << 10 => quota.limit / 8,
            _ => quota.limit / 4,
        };
        let total = usage.total.saturating_add(more);
        let overdraws = hold == Hold::Result && held <= share && usage.total <= quota.limit;
        if more > 0 && total > quota.limit - reserve && !overdraws {
            drop(usage);
            return Err(quota.refusal(total <= quota.limit));
        }
        if more > 0 {
            usage.total = total;
            usage.held.insert(self.account, held + more);
            self.amount = amount;
        }
        Ok(())
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut usage = lock(&self.quota.usage);
        usage.total -= self.amount;
        match usage.held.get_mut(&self.account) {
            Some(held) if *held > self.amount => *held -= self.amount,
            _ => drop(usage.held.remove(&self.account)),
        }
        if usage.total == 0 {
            self.quota.emptied.notify_waiters();
        }
    }
}

impl Overload {
    pub fn into_error(self) -> Error {
        Error::new(ErrorKind::Busy, self.message)
    }

    pub fn into_protocol(self) -> rmcp::ErrorData {
        self.into_error().into_protocol(None)
    }
}

/// Bounds how often one kind of line is logged, so that a caller cannot flood the log with it.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<(Option<Instant>, u64, u64)>);

impl Throttle {
    /// Whether a line may go out, and if so how many were left out before it.
    pub fn admit(&self, per_second: u64) -> Option<Option<u64>> {
        let (start, logged, skipped) = &mut *lock(&self.0);
        if start.is_none_or(|start| start.elapsed() >= Duration::from_secs(1)) {
            (*start, *logged) = (Some(Instant::now()), 0);
        }
        if *logged >= per_second {
            *skipped += 1;
            return None;
        }
        *logged += 1;
        Some(Some(std::mem::take(skipped)).filter(|skipped| *skipped > 0))
    }

    pub fn warn(&self, message: &str) {
        if let Some(skipped) = self.admit(1) {
            tracing::warn!(parent: None, skipped, "{message}");
        }
    }
}
