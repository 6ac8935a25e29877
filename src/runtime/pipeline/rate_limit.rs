//! A limit on how often calls may come.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::{Call, Method, Middleware, Next, Outcome};
use crate::store::{Store, StoreError};
use crate::{Error, ErrorKind, Result, lock};

/// How many keys are counted apart. Any more share one count, so that memory stays bounded.
const MAX_KEYS: usize = 100_000;

/// How long the next round of a call stays free. It is the time that a client has to answer.
const FREE_ROUND_TIME: Duration = Duration::from_secs(10 * 60);

const STORE_PAUSE: Duration = Duration::from_secs(5);

/// Middleware that lets each caller make only so many calls in a period, and tells a refused one when to
/// try again.
///
/// A period starts with the first call in it. The rounds of a call that asks questions count as one
/// call, and subscriptions do not count. Clones share their counts, and so do processes that share a
/// [store](crate::store). While that is down, each counts for itself.
#[derive(Clone)]
#[must_use]
pub struct RateLimit {
    calls: u32,
    period: Duration,
    key: Arc<dyn Fn(&Call) -> String + Send + Sync>,
    windows: Arc<Mutex<Expiring<u64>>>,
    /// The rounds that have been asked for, and have not come yet.
    free_rounds: Arc<Mutex<Expiring<()>>>,
    /// Tells this limit from others in the store. Replicas make their limits in the same order.
    number: u64,
    store_failed: Arc<Mutex<Option<Instant>>>,
}

impl RateLimit {
    /// Allows each caller `calls` calls in each `period`. A caller is an identity, or else an address.
    pub fn new(calls: u32, period: Duration) -> Self {
        let key = Arc::new(|call: &Call| call.cx().caller_key());
        // A period of centuries must not overflow the clock.
        let period = period.min(Duration::from_secs(u32::MAX.into()));
        static MADE: AtomicU64 = AtomicU64::new(0);
        let number = MADE.fetch_add(1, Ordering::Relaxed);
        let (windows, free_rounds, store_failed) = Default::default();
        Self { calls, period, key, windows, free_rounds, number, store_failed }
    }

    /// Allows each caller `calls` calls a second.
    pub fn per_second(calls: u32) -> Self {
        Self::new(calls, Duration::from_secs(1))
    }

    /// Allows each caller `calls` calls a minute.
    pub fn per_minute(calls: u32) -> Self {
        Self::new(calls, Duration::from_secs(60))
    }

    /// Allows each caller `calls` calls an hour.
    pub fn per_hour(calls: u32) -> Self {
        Self::new(calls, Duration::from_secs(3600))
    }

    /// Counts for each tool, resource or prompt, over all callers.
    pub fn per_tool(self) -> Self {
        self.by(|call| {
            let name = call.definition().map_or("", |definition| definition.name());
            format!("{} {name}", call.method().as_str())
        })
    }

    /// Counts for each key that this gives, such as a tenant.
    pub fn by(self, key: impl Fn(&Call) -> String + Send + Sync + 'static) -> Self {
        Self { key: Arc::new(key), ..self }
    }

    /// Runs `operation` if the store is shared and up. After a failure it is left alone for a while, so
    /// that calls do not each wait for it.
    async fn in_store<T>(
        &self,
        store: &Store,
        operation: impl Future<Output = Result<T, StoreError>>,
    ) -> Option<T> {
        if !store.is_shared()
            || lock(&self.store_failed).is_some_and(|at| at.elapsed() < STORE_PAUSE)
        {
            return None;
        }
        let failed = |error: &StoreError| {
            tracing::warn!("a rate limit counts for this process alone: {error}");
            *lock(&self.store_failed) = Some(Instant::now());
        };
        operation.await.inspect_err(failed).ok()
    }

    fn store_key(&self, kind: &str, key: &str) -> String {
        format!("rate/{}-{}-{:?}/{kind}/{key}", self.number, self.calls, self.period)
    }

    async fn count(&self, store: &Store, key: String) -> Result<()> {
        let shared = async { store.count(&self.store_key("calls", &key), self.period).await };
        let (hits, left) = match self.in_store(store, shared).await {
            Some(count) => (count.hits, count.resets_in),
            None => {
                let mut windows = lock(&self.windows);
                let (ends, hits) = windows.entry(key, self.period);
                *hits += 1;
                (*hits, ends.saturating_duration_since(Instant::now()))
            }
        };
        if hits <= self.calls.into() {
            return Ok(());
        }
        let seconds = left.as_millis().div_ceil(1000).max(1) as u64;
        let Self { calls, period, .. } = self;
        let message =
            format!("over the rate limit of {calls} calls in {period:?}: try again in {seconds}s");
        let error = Error::new(ErrorKind::RateLimited, message).code("rate_limited");
        Err(error.data(json!({ "retryAfterSeconds": seconds })))
    }

    async fn grant_free_round(&self, store: &Store, round: String) {
        let key = self.store_key("round", &round);
        if self.in_store(store, store.put(&key, &true, FREE_ROUND_TIME)).await.is_none() {
            lock(&self.free_rounds).entry(round, FREE_ROUND_TIME);
        }
    }

    async fn take_free_round(&self, store: &Store, round: String) -> bool {
        let (key, here) =
            (self.store_key("round", &round), lock(&self.free_rounds).entries.remove(&round));
        here.is_some() || self.in_store(store, store.take(&key)).await == Some(Some(true))
    }
}

impl Middleware for RateLimit {
    async fn handle(&self, call: Call, next: Next) -> Result<Outcome> {
        let (cx, round) = (call.cx().clone(), u64::from(call.round()));
        let name_of = |round| format!("{} {round}", cx.idempotency_key());
        let is_free = call.method() == Method::Subscribe
            || call.is_rerun()
            || (round > 0 && self.take_free_round(cx.store(), name_of(round)).await);
        if !is_free {
            self.count(cx.store(), (self.key)(&call)).await?;
        }
        let outcome = next.run(call).await;
        if let Ok(Outcome::InputRequired(_)) = outcome {
            self.grant_free_round(cx.store(), name_of(round + 1)).await;
        }
        outcome
    }
}

impl fmt::Debug for RateLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RateLimit").field(&self.calls).field(&self.period).finish()
    }
}

/// Values with the times at which they expire.
#[derive(Default)]
struct Expiring<T> {
    entries: HashMap<String, (Instant, T)>,
    next_sweep: Option<Instant>,
}

impl<T: Default> Expiring<T> {
    /// The entry for `key`. One that is missing or has expired starts afresh.
    fn entry(&mut self, mut key: String, lifetime: Duration) -> &mut (Instant, T) {
        let now = Instant::now();
        if self.next_sweep.is_none_or(|due| now >= due) {
            self.entries.retain(|_, (expires, _)| *expires > now);
            self.next_sweep = Some(now + Duration::from_secs(10));
        }
        if self.entries.len() >= MAX_KEYS && !self.entries.contains_key(&key) {
            key.clear();
        }
        let entry = self.entries.entry(key).or_insert_with(|| (now, T::default()));
        if entry.0 <= now {
            *entry = (now + lifetime, T::default());
        }
        entry
    }
}
