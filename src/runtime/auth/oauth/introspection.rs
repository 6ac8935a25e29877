//! Asking the issuer about a token that is not a JWT (RFC 7662).

use std::sync::Arc;
use std::time::Duration;

use axum::http::Uri;
use serde_json::Value;
use tokio::sync::{OnceCell, Semaphore};

use super::cache::Cache;
use super::digest;
use super::http::{ClientCredentials, blocking};
use super::issuer::Issuer;
use crate::{Object, Refusal};

/// The longest that a revoked token goes on working.
const ANSWER_LIFETIME: Duration = Duration::from_secs(60);
const MAX_ANSWERS: usize = 10_000;
/// Anyone can send a token, and each unknown one holds a thread until the issuer answers.
const MAX_REQUESTS: usize = 32;
const MAX_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Introspection {
    client: ClientCredentials,
    /// Its URL, and whether the secret goes in the body.
    endpoint: OnceCell<(Uri, bool)>,
    /// The claims of active tokens, by the token's digest.
    answers: Cache<Object>,
    permits: Arc<Semaphore>,
}

impl Introspection {
    pub fn new(client: ClientCredentials, endpoint: Option<Uri>) -> Self {
        Self {
            client,
            endpoint: OnceCell::new_with(endpoint.map(|url| (url, false))),
            answers: Cache::new(MAX_ANSWERS, ANSWER_LIFETIME),
            permits: Arc::new(Semaphore::new(MAX_REQUESTS)),
        }
    }

    /// The token's claims, or `None` if the issuer says that it is not active.
    pub async fn claims(&self, issuer: &Issuer, token: &str) -> Result<Option<Object>, Refusal> {
        let key = digest(token);
        if let Some(claims) = self.answers.get(&key) {
            return Ok(Some(claims));
        }
        let answer = self.ask(issuer, token).await.map_err(|why| {
            tracing::error!("cannot ask {} about a token: {why}", issuer.name);
            Refusal::unavailable("the issuer cannot be asked, so the token cannot be checked")
        })?;
        let claims = Some(answer).filter(|answer| answer.get("active") == Some(&Value::Bool(true)));
        Ok(claims.inspect(|claims| self.answers.insert(key, claims.clone())))
    }

    async fn ask(&self, issuer: &Issuer, token: &str) -> Result<Object, String> {
        let permit = tokio::time::timeout(MAX_WAIT, self.permits.clone().acquire_owned()).await;
        let permit = permit.map_err(|_| format!("{MAX_REQUESTS} requests are waiting for it"))?;
        // The threads hold the permit, because they outlast a caller who hangs up.
        let permit = Arc::new(permit);
        let discover = || {
            let (issuer, permit) = (issuer.clone(), permit.clone());
            blocking(move || {
                let _held_until_the_answer = permit;
                issuer.discover(|metadata| {
                    let url = metadata.endpoint("introspection_endpoint")?;
                    Ok((url, metadata.wants_secret_in_body()))
                })
            })
        };
        let (url, in_body) = self.endpoint.get_or_try_init(discover).await?.clone();
        let (http, client, token) = (issuer.http.clone(), self.client.clone(), token.to_owned());
        blocking(move || {
            let _held_until_the_answer = permit;
            let form = [("token", &*token), ("token_type_hint", "access_token")];
            let reply = http.post(&url, &form, &client, in_body);
            let reply = reply.map_err(|error| format!("{url}: {error}"))?;
            match (reply.status.as_u16(), reply.body) {
                (200, Value::Object(answer)) => Ok(answer),
                (401 | 403, _) => Err(format!("{url} refuses the client ID or its secret")),
                (status, _) => Err(format!("{url} answers {status}, with no claims")),
            }
        })
        .await
    }
}
