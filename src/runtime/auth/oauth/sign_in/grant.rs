//! The grant: what one person let one client do. It is the only record of a sign-in, and is sealed in
//! the store.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::authority::Authority;
use super::provider::Account;
use super::renewal::Renewal;
use super::{Failure, after};
use crate::panic::catch_panic;
use crate::store::{Record, Version, now};
use crate::{Error, Identity};

const RULE_TIME: Duration = Duration::from_secs(10);
const MAX_RETIRED: usize = 32;

#[derive(Clone, Serialize, Deserialize)]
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
        let drop_scopes = async {
            grant.scopes.retain(|scope| {
                settings.resource.advertised.contains(scope)
                    && settings.scope_rules.iter().all(|(name, rule)| name != scope || rule(&who))
            });
            Ok(())
        };
        catch_panic(drop_scopes).await.map_err(|why| format!("a scope's rule fails: {why}").into())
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
