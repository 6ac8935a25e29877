//! A verifier for a fixed list of secret keys.

use std::fmt;
use std::str::FromStr;

use axum::http::HeaderValue;
use ctutils::CtEq;
use sha2::{Digest, Sha256};

use super::{Credentials, Identity, Refusal, Verifier};
use crate::ServerError;

/// Anything shorter could be guessed.
const MIN_LENGTH: usize = 16;

/// Accepts callers by a key, sent as `Authorization: Bearer KEY` or as `X-API-Key: KEY`.
///
/// Only the keys' SHA-256 digests are kept, and they are compared in constant time.
///
/// ```no_run
/// let keys = chapplin::ApiKeys::from_env("API_KEYS");
/// let server = chapplin::Server::new("notes", "1.0.0").authenticate(keys);
/// ```
#[derive(Clone, Default)]
pub struct ApiKeys(Vec<([u8; 32], Identity)>);

impl ApiKeys {
    /// No keys, so everyone is refused.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the keys from a variable: `NAME=KEY`, then any scopes after spaces, with a comma or a
    /// line break between entries, as in `ada=KEY notes:write, bot=KEY`. `parse` reads the same text.
    pub fn from_env(variable: &str) -> Result<Self, ServerError> {
        let text = std::env::var_os(variable).unwrap_or_default();
        text.to_string_lossy()
            .parse()
            .map_err(|error| ServerError::new(format!("{variable}: {error}")))
    }

    /// Adds a key of at least 16 visible ASCII characters. One caller may have several.
    pub fn key(mut self, key: &str, identity: Identity) -> Result<Self, ServerError> {
        if key.len() < MIN_LENGTH || !key.bytes().all(|c| c.is_ascii_graphic()) {
            return Err(ServerError::new(format!(
                "an API key needs at least {MIN_LENGTH} visible ASCII characters: \
                 make one with `openssl rand -hex 32`"
            )));
        }
        let digest = Sha256::digest(key).into();
        if self.0.iter().any(|(known, _)| *known == digest) {
            return Err(ServerError::new("an API key is listed twice: give each caller its own"));
        }
        self.0.push((digest, identity));
        Ok(self)
    }

    /// Looks at every entry, so the time tells neither how much of a key was right nor whose it is.
    fn owner(&self, key: &[u8]) -> Option<&Identity> {
        let digest: [u8; 32] = Sha256::digest(key).into();
        self.0.iter().fold(None, |found, (known, identity)| {
            found.or(known[..].ct_eq(&digest[..]).to_bool().then_some(identity))
        })
    }
}

impl FromStr for ApiKeys {
    type Err = ServerError;

    // Any part of a faulty entry may be the key, so errors quote none.
    fn from_str(text: &str) -> Result<Self, ServerError> {
        let entries = text.trim_start_matches('\u{feff}').split([',', '\n']);
        let mut keys = Self::new();
        for (entry, number) in entries.filter(|entry| !entry.trim().is_empty()).zip(1..) {
            let wrong = |why: &dyn fmt::Display| ServerError::new(format!("entry {number}: {why}"));
            let mut words = entry.split_whitespace();
            let (name, key) = (words.next().and_then(|word| word.split_once('=')))
                .filter(|(name, _)| !name.is_empty())
                .ok_or_else(|| wrong(&"write `NAME=KEY`, then any scopes after spaces"))?;
            if words.clone().any(|scope| scope.contains('=')) {
                return Err(wrong(&"put a comma before the next `NAME=KEY`"));
            }
            let identity = Identity::new(name).with_scopes(words);
            keys = keys.key(key, identity).map_err(|error| wrong(&error))?;
        }
        if keys.0.is_empty() {
            return Err(ServerError::new(
                "there are no API keys: write `NAME=KEY`, with a key from `openssl rand -hex 32`",
            ));
        }
        Ok(keys)
    }
}

impl Verifier for ApiKeys {
    async fn verify(&self, credentials: Credentials) -> Result<Identity, Refusal> {
        // A gateway in front may use `Authorization` for a token of its own.
        let own = credentials.headers().get("x-api-key");
        let key = (own.map(HeaderValue::as_bytes))
            .or(credentials.bearer().map(str::as_bytes))
            .ok_or_else(|| {
                Refusal::unauthorized("send an API key, as `Authorization: Bearer KEY`")
            })?;
        self.owner(key).cloned().ok_or_else(|| {
            Refusal::unauthorized("this API key is not known")
                .challenge(HeaderValue::from_static(r#"Bearer error="invalid_token""#))
        })
    }
}

impl fmt::Debug for ApiKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(|(_, owner)| owner.subject()).collect();
        f.debug_tuple("ApiKeys").field(&names).finish()
    }
}
