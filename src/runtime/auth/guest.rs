//! Callers who have not signed in, on a server that has definitions for them.

use axum::http::request::Parts;
use axum::http::{StatusCode, header};

use super::scopes::{Directions, challenge, qualified};
use super::{Identity, Refusal};
use crate::call::refusal_error;
use crate::engine::Engine;
use crate::pipeline::{Definition, DefinitionKind};
use crate::{Ctx, Error, Result};

/// In the extensions of a request that has no credentials: the verifier's 401, put off until the
/// request turns out to need them.
#[derive(Clone)]
struct Guest(Refusal);

/// Lets a refused request go on as a guest's, if the server has anything public. Credentials that are
/// wrong or expired stay refused, so that their client renews them.
pub(super) fn admit(request: &mut Parts, refusal: Refusal, engine: &Engine) -> Result<(), Refusal> {
    let has_credentials = request.headers.contains_key(header::AUTHORIZATION)
        || request.headers.contains_key("x-api-key");
    if refusal.status != StatusCode::UNAUTHORIZED || has_credentials || !engine.has_public() {
        return Err(refusal);
    }
    request.extensions.insert(Guest(refusal));
    Ok(())
}

impl Guest {
    /// The challenge names `needed` too, so that one sign-in is enough.
    fn ask_to_sign_in(&self, needed: &[String]) -> Error {
        let Some(directions) = &self.0.directions else { return refusal_error(self.0.clone()) };
        refusal_error(Refusal::unauthorized("sign in to use this").challenge(challenge(&[
            ("scope", &directions.scopes_with(needed).join(" ")),
            ("resource_metadata", &directions.metadata_url),
        ])))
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

impl Ctx {
    /// The caller, or else an error that has the host sign its user in and call again. It is for a
    /// handler that [allows anonymous callers](crate::Tool::allow_anonymous), but not for all that it does.
    ///
    /// Call it before sending progress or a log message, which fix the response's status.
    pub fn signed_in(&self) -> Result<&Identity> {
        self.identity().ok_or_else(|| match self.extension::<Guest>() {
            Some(guest) => guest.ask_to_sign_in(&[]),
            None => Error::forbidden("nobody is signed in"),
        })
    }

    /// Refuses a guest whatever is not public, including a name that is unknown or hidden.
    pub(crate) fn check_guest(&self, definition: Option<&Definition>) -> Result<()> {
        let Some(guest) = self.extension::<Guest>() else { return Ok(()) };
        // A view is the same for everyone, and a host may fetch it before its user signs in. The
        // built-in tools give nothing but the caller's own tasks, and what `tools/list` would.
        let is_open =
            |it: &Definition| it.anonymous || it.unfiltered || it.kind == DefinitionKind::View;
        if definition.is_some_and(is_open) {
            return Ok(());
        }
        Err(guest.ask_to_sign_in(definition.map_or(&[], Definition::scopes)))
    }

    /// How this caller gets a token, if the verifier is one of OAuth.
    pub(crate) fn directions(&self) -> Option<&Directions> {
        match self.identity() {
            Some(identity) => Some(&identity.directions).filter(|it| !it.metadata_url.is_empty()),
            None => self.extension::<Guest>()?.0.directions.as_deref(),
        }
    }
}
