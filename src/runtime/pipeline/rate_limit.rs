//! A limit on how often calls may come.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::{Call, Method, Middleware, Next, Outcome};
use crate::{Error, ErrorKind, Result, lock};

/// How many keys are counted apart. Any more share one count, so that memory stays bounded.
const MAX_KEYS: usize = 100_000;

/// How long the next round of a call stays free. It is the time that a client has to answer.
const FREE_ROUND_TIME: Duration = Duration::from_secs(10 * 60);

/// Middleware that lets each caller make only so many calls in a period, and tells a refused one when to
/// try again.
///
/// A period starts with the first call in it. The rounds of a call that asks questions count as one
/// call, and subscriptions do not count. Clones share their counts.
#[derive(Clone)]
#[must_use]
pub struct RateLimit {
    calls: u32,
    period: Duration,
    key: Arc<dyn Fn(&Call) -> String + Send + Sync>,
    windows: Arc<Mutex<Expiring<u32>>>,
    /// The rounds that have been asked for, and have not come yet.
    free_rounds: Arc<Mutex<Expiring<()>>>,
}

impl RateLimit {
    /// Allows each caller `calls` calls in each `period`. A caller is an identity, or else an address.
    pub fn new(calls: u32, period: Duration) -> Self {
        let key = Arc::new(|call: &Call| call.cx().caller_key());
        // A period of centuries must not overflow the clock.
        let period = period.min(Duration::from_secs(u32::MAX.into()));
        Self { calls, period, key, windows: Arc::default(), free_rounds: Arc::default() }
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

    fn count(&self, key: String) -> Result<()> {
        let mut windows = lock(&self.windows);
        let (ends, count) = windows.entry(key, self.period);
        if *count < self.calls {
            *count += 1;
            return Ok(());
        }
        let left = ends.saturating_duration_since(Instant::now());
        let seconds = left.as_millis().div_ceil(1000).max(1) as u64;
        let Self { calls, period, .. } = self;
        let message =
            format!("over the rate limit of {calls} calls in {period:?}: try again in {seconds}s");
        let error = Error::new(ErrorKind::RateLimited, message).code("rate_limited");
        Err(error.data(json!({ "retryAfterSeconds": seconds })))
    }
}

impl Middleware for RateLimit {
    async fn handle(&self, call: Call, next: Next) -> Result<Outcome> {
        let (cx, round) = (call.cx().clone(), u64::from(call.round()));
        let name_of = |round| format!("{} {round}", cx.idempotency_key());
        let is_free = call.method() == Method::Subscribe
            || (round > 0 && lock(&self.free_rounds).entries.remove(&name_of(round)).is_some());
        if !is_free {
            self.count((self.key)(&call))?;
        }
        let outcome = next.run(call).await;
        if let Ok(Outcome::InputRequired(_)) = outcome {
            lock(&self.free_rounds).entry(name_of(round + 1), FREE_ROUND_TIME);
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
