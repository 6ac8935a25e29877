//! Keeping the issuer's keys: fresh, fetched once for all who wait, and never trusted past their time.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::issuer::Issuer;
use super::key::Key;
use super::token::Token;
use crate::{Refusal, lock};

/// The least time between fetches. Anyone can send a token that names a new key.
const PAUSE: Duration = Duration::from_secs(3);

pub(super) struct KeyCache {
    pub lifetime: Duration,
    keys: Mutex<Option<(Arc<[Key]>, Instant)>>,
    /// Held during a fetch.
    attempt: Arc<tokio::sync::Mutex<Option<Attempt>>>,
}

#[derive(Clone, Copy)]
struct Attempt {
    ended: Instant,
    succeeded: bool,
}

impl KeyCache {
    pub fn new(lifetime: Duration) -> Arc<Self> {
        Arc::new(Self { lifetime, keys: Mutex::default(), attempt: Arc::default() })
    }

    /// The keys to check `token` with. If they lack its key, the issuer has just been heard to lack it.
    pub async fn for_token(
        self: &Arc<Self>,
        issuer: &Issuer,
        token: &Token<'_>,
    ) -> Result<Arc<[Key]>, Refusal> {
        let has_key = |keys: &[Key]| keys.iter().any(|key| token.may_be_from(key));
        if let Some((keys, age)) = self.current().filter(|(keys, _)| has_key(keys)) {
            // Renewing early keeps the wait, and a short outage, away from callers.
            if age > self.lifetime / 2
                && let Ok(attempt) = self.attempt.clone().try_lock_owned()
            {
                drop(self.fetch_if_due(issuer, attempt));
            }
            return Ok(keys);
        }
        let attempt = self.attempt.clone().lock_owned().await;
        let succeeded = self.fetch_if_due(issuer, attempt).await;
        let keys = self.current().filter(|_| succeeded);
        keys.map(|(keys, _)| keys).ok_or_else(|| {
            Refusal::unavailable("the issuer's keys cannot be fetched, so no token can be checked")
        })
    }

    fn current(&self) -> Option<(Arc<[Key]>, Duration)> {
        let (keys, fetched) = lock(&self.keys).clone()?;
        Some((keys, fetched.elapsed())).filter(|(_, age)| *age < self.lifetime)
    }

    /// Resolves to whether the latest fetch succeeded. It goes on if nobody waits for it.
    fn fetch_if_due(
        self: &Arc<Self>,
        issuer: &Issuer,
        mut attempt: tokio::sync::OwnedMutexGuard<Option<Attempt>>,
    ) -> impl Future<Output = bool> + use<> {
        let pause = PAUSE.min(self.lifetime / 2);
        let fetch = match *attempt {
            Some(recent) if recent.ended.elapsed() < pause => Err(recent.succeeded),
            _ => {
                let (cache, issuer) = (self.clone(), issuer.clone());
                Ok(tokio::task::spawn_blocking(move || {
                    let succeeded = cache.fetch(&issuer);
                    let ended = Instant::now();
                    *attempt = Some(Attempt { ended, succeeded });
                    succeeded
                }))
            }
        };
        async move {
            match fetch {
                Ok(running) => running.await.unwrap_or(false),
                Err(succeeded) => succeeded,
            }
        }
    }

    fn fetch(&self, issuer: &Issuer) -> bool {
        match issuer.fetch_keys() {
            Ok(keys) => {
                *lock(&self.keys) = Some((keys.into(), Instant::now()));
                true
            }
            Err(why) => {
                tracing::error!("cannot get the keys of {}: {why}", issuer.name);
                false
            }
        }
    }
}
