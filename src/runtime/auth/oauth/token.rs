//! Reading and checking a JWT access token. Every error completes the sentence "the token …".

use std::time::{Duration, SystemTime};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde_json::Value;

use super::key::{Algorithm, Key};
use crate::{Identity, Object};

const MAX_LENGTH: usize = 16 * 1024;
const NOT_A_JWT: &str = "is not a signed JWT";

/// A token whose signature is not checked yet. Only [`Token::verify`] gives out its claims.
pub(super) struct Token<'a> {
    algorithm: Algorithm,
    key_id: Option<String>,
    signed: &'a str,
    signature: Vec<u8>,
    claims: Object,
}

impl<'a> Token<'a> {
    /// Keys and key addresses in the header (`jwk`, `jku`, `x5u`) are never looked at.
    pub fn read(text: &'a str, accepted: &[Algorithm]) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("is longer than {MAX_LENGTH} bytes"));
        }
        let object = |part| serde_json::from_slice::<Object>(&BASE64.decode(part).ok()?).ok();
        let (signed, signature) = text.rsplit_once('.').ok_or(NOT_A_JWT)?;
        let (header, claims) = signed.split_once('.').ok_or(NOT_A_JWT)?;
        let (header, claims) = object(header).zip(object(claims)).ok_or(NOT_A_JWT)?;
        let text_of = |name| header.get(name).map(|it| it.as_str().unwrap_or_default());

        let algorithm = (text_of("alg").and_then(Algorithm::named))
            .filter(|algorithm| accepted.contains(algorithm))
            .ok_or("is signed with an algorithm that is not accepted")?;
        if header.contains_key("crit") {
            return Err("has critical header parameters, and none is supported".into());
        }
        // RFC 9068 asks for `at+jwt`, but many issuers write `JWT` or nothing.
        let kind = text_of("typ").unwrap_or("jwt").to_ascii_lowercase();
        if !matches!(kind.trim_start_matches("application/"), "jwt" | "at+jwt") {
            return Err("is not an access token".into());
        }
        Ok(Self {
            algorithm,
            key_id: text_of("kid").map(str::to_owned),
            signed,
            signature: BASE64.decode(signature).map_err(|_| NOT_A_JWT)?,
            claims,
        })
    }

    /// Whether the token names `key`, or none.
    pub fn may_be_from(&self, key: &Key) -> bool {
        self.key_id.is_none() || self.key_id == key.id
    }

    pub fn verify(self, keys: &[Key]) -> Result<Object, String> {
        let mut keys = keys.iter().filter(|key| self.may_be_from(key)).peekable();
        if keys.peek().is_none() {
            return Err("is signed with a key that the issuer does not publish".into());
        }
        if !keys.any(|key| key.has_signed(self.algorithm, self.signed.as_bytes(), &self.signature))
        {
            return Err("has a wrong signature".into());
        }
        Ok(self.claims)
    }
}

/// What the claims of a token for this server say.
pub(super) struct Expected<'a> {
    pub issuer: &'a str,
    pub resource: &'a str,
    /// The server's other names.
    pub audiences: &'a [String],
    pub leeway: Duration,
}

impl Expected<'_> {
    pub fn identify(&self, claims: Object) -> Result<Identity, String> {
        let claim = |name| claims.get(name).unwrap_or(&Value::Null);
        if claim("iss") != self.issuer {
            return Err(format!("is not from the issuer {}", self.issuer));
        }
        let is_ours = |name| name == self.resource || self.audiences.iter().any(|it| it == name);
        if !strings(claim("aud")).any(is_ours) {
            return Err(format!("is not for the audience {}", self.resource));
        }

        let now = SystemTime::UNIX_EPOCH.elapsed();
        let now = now.map_or(f64::INFINITY, |now| now.as_secs_f64());
        let leeway = self.leeway.as_secs_f64();
        if now - leeway >= claim("exp").as_f64().ok_or("has no expiry")? {
            return Err("has expired".into());
        }
        let has_begun = |start: &Value| start.as_f64().is_some_and(|start| start <= now + leeway);
        if !claims.get("nbf").is_none_or(has_begun) {
            return Err("is not valid yet".into());
        }
        // Its issuer counts on a proof of possession, which nothing here would check.
        if claims.contains_key("cnf") {
            return Err("is bound to a key or a certificate, which is not supported".into());
        }

        let subject = claim("sub").as_str().filter(|subject| !subject.is_empty());
        let scopes = strings(claims.get("scope").unwrap_or(claim("scp")));
        let mut identity = Identity::new(subject.ok_or("names no subject")?)
            .with_scopes(scopes.flat_map(str::split_ascii_whitespace));
        identity.claims = claims;
        Ok(identity)
    }
}

/// A claim that is one string or a list of them.
fn strings(claim: &Value) -> impl Iterator<Item = &str> {
    let list = claim.as_array().into_iter().flatten();
    list.chain([claim]).filter_map(Value::as_str)
}
