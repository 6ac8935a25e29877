//! The grant: what one person let one client do. It is the only record of a sign-in, and is sealed in
//! the store.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};

use super::authority::Authority;
use super::provider::Account;
use super::{Failure, after};
use crate::panic::catch_panic;
use crate::store::{Record, Version, now};
use crate::{Error, Identity};

/// Longer than all requests of one renewal can take. It runs out only if its process dies.
const LOCK_TIME: Duration = Duration::from_secs(90);
/// Less than the 30 seconds for which Claude waits for a refresh.
const LOCK_WAIT: Duration = Duration::from_secs(20);
const LOCK_POLL: Duration = Duration::from_millis(100);
const RULE_TIME: Duration = Duration::from_secs(10);
const MAX_RETIRED: usize = 32;

#[derive(Serialize, Deserialize)]
pub(super) struct Grant {
    /// The digest of the client's ID.
    pub client: String,
    pub client_name: String,
    pub redirect_uri: String,
    pub code_challenge: String,
    pub scopes: Vec<String>,
    pub account: Account,
    /// Which credential is current: 0 is the code, and each refresh token has the next number.
    pub generation: u64,
    /// The generations that are in their grace period, each with the time of its use.
    pub retired: Vec<(u64, i64)>,
    /// Set while one process asks the provider, whose refresh token may work only once.
    pub locked_until: i64,
    pub expires_at: i64,
}

/// The way from a caller's [`Identity`] to their grant.
#[derive(Clone)]
pub(crate) struct GrantHandle {
    pub(super) authority: Arc<Authority>,
    pub(super) id: String,
}

/// A user's access token for the provider's own API. It cannot be printed or serialized by accident.
#[derive(Clone)]
pub struct ProviderToken(String);

/// Why a grant is renewed.
#[derive(Clone, Copy)]
pub(super) enum Renewal {
    /// The host has sent the refresh token of this generation.
    Refresh(u64),
    /// A handler wants the provider's token.
    ProviderToken,
}

impl Grant {
    pub fn identity(&self) -> Identity {
        let mut identity = Identity::new(&self.account.subject);
        identity.claims = self.account.claims();
        identity.with_claim("client_name", &*self.client_name)
    }
}

impl Authority {
    pub async fn load(&self, id: &str) -> Result<Record<Grant>, Failure> {
        let record = self.store.get::<String>(&key(id)).await?;
        let open = |Record { value, version }: Record<String>| {
            Some(Record { value: self.keys.grant.open(&value, id)?, version })
        };
        record.and_then(open).ok_or(Failure::Ended("the sign-in has ended"))
    }

    /// Gives `None` if the grant's version is no longer `expected`.
    pub async fn save(
        &self,
        id: &str,
        expected: Option<Version>,
        grant: &Grant,
    ) -> Result<Option<Version>, Failure> {
        let ttl = Duration::from_millis((grant.expires_at - now()).max(1).unsigned_abs());
        Ok(self.store.swap(&key(id), expected, &self.keys.grant.seal(grant, id), ttl).await?)
    }

    /// Ends a sign-in, and with it every token that was issued for it.
    pub async fn end(&self, id: &str) -> Result<(), Failure> {
        self.store.take::<String>(&key(id)).await?;
        Ok(())
    }

    /// Asks the rules about the grant's user, and drops the scopes that they may not have.
    pub async fn admit(&self, grant: &mut Grant) -> Result<(), Failure> {
        let (settings, who) = (&self.settings, grant.identity());
        for rule in &settings.rules {
            let verdict = timeout(RULE_TIME, catch_panic(async { rule(who.clone()).await })).await;
            let verdict = verdict.unwrap_or_else(|_| Err(Error::msg("it takes too long")));
            if !verdict.map_err(|why| format!("the rule for who may enter fails: {why}"))? {
                tracing::info!(
                    subject = who.subject(),
                    "the rule for who may enter refused a user"
                );
                return Err(Failure::Ended("this account may not use this server"));
            }
        }
        grant.scopes.retain(|scope| {
            settings.resource.advertised.contains(scope)
                && settings.scope_rules.iter().all(|(name, rule)| name != scope || rule(&who))
        });
        Ok(())
    }

    /// Asks the provider and the rules again, unless another request has just done that. It goes on if
    /// the caller hangs up, because the provider's new refresh token must not be lost.
    pub async fn renew(self: &Arc<Self>, id: &str, renewal: Renewal) -> Result<Grant, Failure> {
        let (authority, id) = (self.clone(), id.to_owned());
        let work = tokio::spawn(async move { authority.renew_once(&id, renewal).await });
        work.await.map_err(|error| error.to_string())?
    }

    async fn renew_once(&self, id: &str, renewal: Renewal) -> Result<Grant, Failure> {
        let deadline = Instant::now() + LOCK_WAIT;
        while Instant::now() < deadline {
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
                    return self.renew_locked(id, Record { value: grant, version }, renewal).await;
                }
            }
            sleep(LOCK_POLL).await;
        }
        Err("another request is still renewing the sign-in".to_owned().into())
    }

    async fn renew_locked(
        &self,
        id: &str,
        Record { value: mut grant, version }: Record<Grant>,
        renewal: Renewal,
    ) -> Result<Grant, Failure> {
        let mut outcome = self.settings.provider.renew(&mut grant.account).await;
        if outcome.is_ok() {
            outcome = self.admit(&mut grant).await;
        }
        match (&outcome, renewal) {
            (Err(Failure::Ended(why)), _) => {
                tracing::info!(subject = grant.account.subject, "ended a sign-in: {why}");
                self.end(id).await?;
                return Err(Failure::Ended(why));
            }
            (Ok(()), Renewal::Refresh(_)) => self.rotate(&mut grant),
            _ => {}
        }
        // After a failure too: the provider may have rotated its tokens before it failed.
        grant.locked_until = 0;
        let saved = self.save(id, Some(version), &grant).await?;
        saved.ok_or(Failure::Ended("the sign-in has ended"))?;
        outcome.map(|()| grant)
    }

    /// Retires the current code or refresh token.
    pub fn rotate(&self, grant: &mut Grant) {
        let now = now();
        grant.retired.retain(|&(_, used)| after(used, self.settings.refresh_grace) >= now);
        grant.retired.insert(0, (grant.generation, now));
        grant.retired.truncate(MAX_RETIRED);
        grant.generation += 1;
        grant.expires_at =
            after(now, self.settings.idle_lifetime.max(self.settings.token_lifetime));
    }
}

fn key(id: &str) -> String {
    format!("sign-in/{id}")
}

impl Identity {
    /// The caller's token for the provider of [`SignIn`](crate::SignIn), to call its API with. One that
    /// is about to expire is refreshed first.
    ///
    /// It fails if the caller came in another way, or in a task that another process has taken over.
    pub async fn provider_token(&self) -> Result<ProviderToken, Error> {
        let Some(GrantHandle { authority, id }) = &self.grant else {
            return Err(Error::msg("this call has no token for the identity provider"));
        };
        match authority.renew(id, Renewal::ProviderToken).await {
            Ok(grant) => Ok(ProviderToken(grant.account.tokens.access)),
            Err(Failure::Ended(why)) => Err(Error::msg(format!("{why}: sign in again"))),
            Err(Failure::Unavailable(why)) => {
                tracing::error!("cannot renew a token of the provider: {why}");
                Err(Error::msg("the identity provider cannot be reached: try again later"))
            }
        }
    }
}

impl ProviderToken {
    /// The token, for an `Authorization: Bearer` header. Never put it in a result or a log.
    pub fn secret(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ProviderToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProviderToken").finish_non_exhaustive()
    }
}

impl fmt::Debug for GrantHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrantHandle").finish_non_exhaustive()
    }
}

impl PartialEq for GrantHandle {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
