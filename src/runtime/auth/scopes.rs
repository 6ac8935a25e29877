//! Refusing a caller who lacks a scope, in the way that lets an OAuth client ask for it.

use axum::http::HeaderValue;

use super::{Identity, Refusal};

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
}
