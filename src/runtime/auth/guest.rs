//! Callers who have not signed in, and the challenges that ask them to.

use axum::http::{HeaderMap, StatusCode, header};

use super::scopes::{Directions, challenge, qualified};
use super::{Identity, Refusal};

/// In the extensions of a request that has no credentials: the verifier's 401, put off until the
/// request turns out to need them.
#[derive(Clone)]
pub(crate) struct Guest(Refusal);

impl Guest {
    /// Credentials that are wrong or expired make no guest, so that their client renews them.
    pub fn of(headers: &HeaderMap, refusal: &Refusal) -> Option<Self> {
        let has_credentials =
            headers.contains_key(header::AUTHORIZATION) || headers.contains_key("x-api-key");
        (refusal.status == StatusCode::UNAUTHORIZED && !has_credentials)
            .then(|| Self(refusal.clone()))
    }

    pub fn directions(&self) -> Option<&Directions> {
        self.0.directions.as_deref()
    }

    /// The challenge names `needed` too, so that one sign-in is enough.
    pub fn ask_to_sign_in(&self, needed: &[String]) -> Refusal {
        let Some(directions) = self.directions() else { return self.0.clone() };
        Refusal::unauthorized("sign in to use this").challenge(challenge(&[
            ("scope", &directions.scopes_with(needed).join(" ")),
            ("resource_metadata", &directions.metadata_url),
        ]))
    }
}

impl Identity {
    pub(crate) fn directions(&self) -> Option<&Directions> {
        Some(&self.directions).filter(|it| !it.metadata_url.is_empty())
    }
}

impl Refusal {
    /// The challenge with both `error` and `error_description`, which ChatGPT needs.
    pub(crate) fn explained_challenge(&self) -> Option<String> {
        let own = self.challenge.as_ref()?.to_str().ok()?;
        let error = if own.contains(r#" error=""#) { "" } else { "insufficient_scope" };
        let more = challenge(&[("error", error), ("error_description", &self.message)]);
        Some(format!("{own},{}", more.to_str().ok()?.strip_prefix("Bearer")?))
    }
}

impl Directions {
    /// What a client should ask the issuer for, to use a definition that has the scopes `needed`.
    pub(crate) fn scopes_with(&self, needed: &[String]) -> Vec<String> {
        let needed = needed.iter().map(|scope| qualified(&self.scope_prefix, scope));
        let more = needed.filter(|scope| !self.advertised.contains(scope));
        self.advertised.iter().cloned().chain(more).collect()
    }
}
