//! The rules for a token's claims. Every error completes the sentence "the token …".

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::token::strings;
use crate::{Identity, Object};

/// The claims of a token whose signature is good, or that the issuer has vouched for.
pub(super) struct Claims(pub Object);

impl Claims {
    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_null()
    }

    /// The first of the token's audiences that `is_ours`.
    pub fn audience(&self, is_ours: impl Fn(&str) -> bool) -> Option<&str> {
        strings(self.get("aud")).find(|name| is_ours(name))
    }

    pub fn check_times(&self, leeway: Duration) -> Result<(), &'static str> {
        let now = SystemTime::UNIX_EPOCH.elapsed();
        let now = now.map_or(f64::INFINITY, |now| now.as_secs_f64());
        let leeway = leeway.as_secs_f64();
        if now - leeway >= self.get("exp").as_f64().ok_or("has no expiry")? {
            return Err("has expired");
        }
        let has_begun = |start: &Value| start.as_f64().is_some_and(|start| start <= now + leeway);
        self.0.get("nbf").is_none_or(has_begun).then_some(()).ok_or("is not valid yet")
    }

    /// Tells an access token from an ID token, which the same key signs, and whose `audience` is the ID
    /// of a client. Few issuers set `at+jwt`, the mark that `typed` stands for, so each has its own.
    pub fn is_access_token(&self, typed: bool, audience: &str) -> bool {
        let any = |names: &[&str]| names.iter().any(|name| self.has(name));
        // Cognito and Keycloak name the kind in a claim.
        let kind = self.get("token_use").as_str().or(self.get("typ").as_str());
        match kind.map(str::to_ascii_lowercase).as_deref() {
            Some("id" | "refresh" | "refresh_token" | "offline" | "logout") => return false,
            Some("access" | "access_token" | "bearer") => return true,
            _ if typed => return true,
            _ => {}
        }
        let names_other_client = |claim| self.get(claim).as_str().is_some_and(|id| id != audience);
        let other_client = ["client_id", "cid", "appid"].into_iter().any(names_other_client);
        // An ID token may have more audiences than its client, which `azp` then names.
        let is_for_its_client = self.audience(|name| self.get("azp") == name).is_some();
        let other_party = other_client || (self.has("azp") && !is_for_its_client);
        // Some access tokens repeat the nonce, but those are for an API that is not their client.
        if any(&["at_hash", "c_hash", "s_hash"]) || (self.has("nonce") && !other_party) {
            return false;
        }
        // An API is usually named by a URI, and a client is not, unless it is the token's own.
        let names_an_api = audience.contains(':') && !is_for_its_client;
        let supabase_session = self.has("role") && self.has("session_id");
        any(&["scope", "scp", "azpacr", "appidacr", "gty"])
            || other_client
            || names_an_api
            || supabase_session
    }

    pub fn into_identity(self) -> Result<Identity, &'static str> {
        // Its issuer counts on a proof of possession, which nothing here would check.
        if self.0.contains_key("cnf") {
            return Err("is bound to a key or a certificate, which is not supported");
        }
        let subject = self.get("sub").as_str().filter(|subject| !subject.is_empty());
        let scopes = strings(self.0.get("scope").unwrap_or(self.get("scp")));
        let mut identity = Identity::new(subject.ok_or("names no subject")?)
            .with_scopes(scopes.flat_map(str::split_ascii_whitespace));
        identity.claims = self.0;
        Ok(identity)
    }
}
