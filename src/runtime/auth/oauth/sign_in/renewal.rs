//! Renewing a grant: asking the provider and the rules again, in one process at a time.
//!
//! Two refresh tokens are at stake, and losing either signs the user out. The provider's new one must
//! reach the store whatever else fails. The host's old one is retired only if the host is still there
//! to get the next.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::authority::Authority;
use super::grant::Grant;
use super::{Failure, after};
use crate::store::{Record, now};

/// Less than the 30 seconds for which Claude waits for a refresh.
const ANSWER_TIME: Duration = Duration::from_secs(25);
/// For the provider and the rules together.
const ASKING_TIME: Duration = Duration::from_secs(60);
/// What `ASKING_TIME` leaves of this is for storing the outcome.
const LOCK_TIME: Duration = Duration::from_secs(90);
const LOCK_POLL: Duration = Duration::from_millis(100);
const STORE_RETRY: Duration = Duration::from_millis(500);

/// Why a grant is renewed.
#[derive(Clone, Copy)]
pub(super) enum Renewal {
    /// The host has sent the refresh token of this generation.
    Refresh(u64),
    /// A handler wants the provider's token.
    ProviderToken,
}

/// It closes when the caller hangs up, or has waited for too long.
type Reply = oneshot::Sender<Result<Grant, Failure>>;

impl Authority {
    /// Renews the grant, unless another request has just done that. The work outlasts its caller.
    pub async fn renew(self: &Arc<Self>, id: &str, renewal: Renewal) -> Result<Grant, Failure> {
        let (authority, id, (reply, replied)) = (self.clone(), id.to_owned(), oneshot::channel());
        tokio::spawn(async move {
            let outcome = authority.renew_once(&id, renewal, &reply).await;
            if reply.send(outcome).is_err() {
                tracing::debug!("a renewal has ended after its caller left");
            }
        });
        let outcome = timeout(ANSWER_TIME, replied).await.ok().and_then(Result::ok);
        outcome.unwrap_or_else(|| Err(too_slow()))
    }

    async fn renew_once(
        &self,
        id: &str,
        renewal: Renewal,
        reply: &Reply,
    ) -> Result<Grant, Failure> {
        while !reply.is_closed() {
            let Record { value: mut grant, version } = self.load(id).await?;
            let is_due = match renewal {
                Renewal::Refresh(generation) => generation == grant.generation,
                Renewal::ProviderToken => grant.account.tokens.is_stale(),
            };
            if !is_due {
                return Ok(grant);
            }
            if grant.locked_until <= now() {
                grant.locked_until = after(now(), LOCK_TIME);
                if let Some(version) = self.save(id, Some(version), &grant).await? {
                    let locked = Record { value: grant, version };
                    return self.renew_locked(id, locked, renewal, reply).await;
                }
            }
            sleep(LOCK_POLL).await;
        }
        Err(too_slow())
    }

    async fn renew_locked(
        &self,
        id: &str,
        mut locked: Record<Grant>,
        renewal: Renewal,
        reply: &Reply,
    ) -> Result<Grant, Failure> {
        let mut renewed = locked.value.clone();
        let ask = async {
            self.settings.provider.renew(&mut renewed.account).await?;
            self.admit(&mut renewed).await
        };
        let outcome = timeout(ASKING_TIME, ask).await.unwrap_or_else(|_| Err(too_slow()));
        match outcome {
            Ok(()) => locked.value = renewed,
            // The provider may have rotated its tokens before the failure. The claims are half read.
            Err(Failure::Unavailable(_)) => locked.value.account.tokens = renewed.account.tokens,
            Err(Failure::Ended(why)) => {
                tracing::info!(subject = renewed.account.subject, "ended a sign-in: {why}");
                self.end(id).await?;
                return Err(Failure::Ended(why));
            }
        }
        let is_refreshed = outcome.is_ok() && matches!(renewal, Renewal::Refresh(_));
        let grant = self.unlock(id, &locked, || is_refreshed && !reply.is_closed()).await?;
        outcome.map(|()| grant)
    }

    /// Stores the grant without its lock. While the lock lasts, it waits for a store that is down.
    async fn unlock(
        &self,
        id: &str,
        locked: &Record<Grant>,
        rotates: impl Fn() -> bool,
    ) -> Result<Grant, Failure> {
        loop {
            let mut grant = Grant { locked_until: 0, ..locked.value.clone() };
            if rotates() {
                self.rotate(&mut grant);
            }
            match self.save(id, Some(locked.version), &grant).await {
                Ok(Some(_)) => return Ok(grant),
                // The sign-in was revoked, or else a write that seemed to fail was made.
                Ok(None) => {
                    self.load(id).await?;
                    return Err("the sign-in has changed during its renewal".to_owned().into());
                }
                Err(Failure::Unavailable(why)) if now() < locked.value.locked_until => {
                    tracing::debug!("cannot store a renewed sign-in yet: {why}");
                    sleep(STORE_RETRY).await;
                }
                Err(failure) => return Err(failure),
            }
        }
    }
}

fn too_slow() -> Failure {
    Failure::Unavailable("renewing the sign-in takes too long".into())
}
