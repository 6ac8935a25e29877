//! Refusing a caller who lacks a scope, in the way that lets an OAuth client ask for it.

use axum::http::HeaderValue;

use super::{Identity, Refusal};

/// How an OAuth client gets a token, or more scopes. Empty with any other verifier.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Directions {
    pub(super) metadata_url: String,
    /// What the issuer wants in front of a scope's name when a client asks for it.
    pub(super) scope_prefix: String,
    /// What every client is told to ask for, as the issuer spells it.
    pub(super) advertised: Vec<String>,
    /// The caller's scopes that this server has added, and that the issuer may not know.
    pub(super) implied: Vec<String>,
}

/// A scope as a client must ask for it.
pub(super) fn qualified(prefix: &str, scope: &str) -> String {
    let is_whole =
        scope.contains("://") || ["openid", "profile", "email", "offline_access"].contains(&scope);
    format!("{}{scope}", if is_whole { "" } else { prefix })
}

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

impl Identity {
    /// Refuses with 403 unless the caller has all of `needed`.
    pub(crate) fn require(&self, needed: &[String]) -> Result<(), Refusal> {
        let missing = needed.iter().filter(|scope| !self.has_scope(scope));
        let missing: Vec<_> = missing.map(String::as_str).collect();
        if missing.is_empty() {
            return Ok(());
        }
        // Some clients ask for exactly what the challenge names, and would lose what they have.
        let Directions { scope_prefix, implied, metadata_url, .. } = &self.directions;
        let held = self.scopes.iter().filter(|it| !implied.contains(it)).map(String::as_str);
        let held = held.filter(|scope| is_name(scope) && *scope != "offline_access");
        let wanted = held.chain(missing.iter().copied());
        let wanted: Vec<_> = wanted.map(|scope| qualified(scope_prefix, scope)).collect();
        let message = format!("the caller lacks the scope `{}`", missing.join("` and `"));
        Err(Refusal::forbidden(message).challenge(challenge(&[
            ("error", "insufficient_scope"),
            ("scope", &wanted.join(" ")),
            ("resource_metadata", metadata_url),
        ])))
    }
}
