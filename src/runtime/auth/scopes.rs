//! Refusing a caller who lacks a scope, in the way that lets an OAuth client ask for it.

use std::borrow::Cow;

use axum::http::HeaderValue;
use serde::Deserialize;

use super::{Identity, Refusal};
use crate::{Ctx, Error, Handle};

/// Checks that each of `scopes` can be written into a challenge (RFC 6749, section 3.3).
pub(crate) fn check_names(scopes: &[String]) -> Result<(), String> {
    match scopes.iter().find(|scope| !is_name(scope)) {
        Some(scope) => Err(format!(
            "the scope {scope:?}, but a scope is one word of ASCII with no quote or backslash"
        )),
        None => Ok(()),
    }
}

fn is_name(scope: &str) -> bool {
    !scope.is_empty() && scope.chars().all(|c| c != ' ' && is_quotable(c))
}

fn is_quotable(c: char) -> bool {
    matches!(c, ' '..='~') && !matches!(c, '"' | '\\')
}

/// A `WWW-Authenticate` value of the parameters that are not empty.
pub(super) fn challenge(parameters: &[(&str, &str)]) -> HeaderValue {
    let mut text = String::from("Bearer");
    for (name, value) in parameters.iter().filter(|(_, value)| !value.is_empty()) {
        let separator = if text.ends_with('"') { ", " } else { " " };
        let value = value.replace(|c| !is_quotable(c), "");
        text += &format!(r#"{separator}{name}="{value}""#);
    }
    HeaderValue::try_from(text).unwrap_or(HeaderValue::from_static("Bearer"))
}

impl Ctx {
    /// The check that no call gets around. A server that lacks a verifier refuses, and does not open up.
    pub(crate) fn require_scopes(&self, needed: &[String]) -> Result<(), Error> {
        match self.identity() {
            Some(identity) => identity.require(needed).map_err(Error::msg),
            None if needed.is_empty() || self.0.caller.http.is_none() => Ok(()),
            None => Err(Error::internal(
                "the tool needs scopes, but nothing verifies callers: see `Server::authenticate`"
                    .into(),
            )),
        }
    }
}

impl Identity {
    /// Refuses with 403 unless the caller has all of `needed`.
    pub(crate) fn require(&self, needed: &[String]) -> Result<(), Refusal> {
        let missing = needed.iter().filter(|scope| !self.has_scope(scope));
        let missing: Vec<_> = missing.map(String::as_str).collect();
        if missing.is_empty() {
            return Ok(());
        }
        // Some clients ask for exactly what the challenge names, and would lose what they have.
        let held = self.scopes.iter().map(String::as_str);
        let held = held.filter(|scope| is_name(scope) && *scope != "offline_access");
        let qualified = |scope| format!("{}{scope}", self.scope_prefix);
        let wanted: Vec<_> = held.chain(missing.iter().copied()).map(qualified).collect();
        let message = format!("the caller lacks the scope `{}`", missing.join("` and `"));
        Err(Refusal::forbidden(message).challenge(challenge(&[
            ("error", "insufficient_scope"),
            ("scope", &wanted.join(" ")),
            ("resource_metadata", &self.metadata_url),
        ])))
    }

    /// Refuses unless the caller has the scopes of the tool `name`, if there is one.
    pub(crate) fn may_call(&self, handle: &Handle, name: &str) -> Result<(), Refusal> {
        let definitions = handle.read();
        let tool = definitions.tools.get(name);
        tool.map_or(Ok(()), |tool| self.require(&tool.scopes))
    }

    /// [`Identity::may_call`] for an HTTP body, because the refusal must be an HTTP status. What this
    /// cannot read may pass: the tool checks again before it runs.
    pub(crate) fn may_send(&self, handle: &Handle, body: &[u8]) -> Result<(), Refusal> {
        #[derive(Deserialize)]
        struct Message<'a> {
            #[serde(borrow)]
            method: Cow<'a, str>,
            params: Params,
        }
        #[derive(Deserialize)]
        struct Params {
            name: String,
        }
        match serde_json::from_slice::<Message>(body) {
            Ok(call) if call.method == "tools/call" => self.may_call(handle, &call.params.name),
            _ => Ok(()),
        }
    }
}
