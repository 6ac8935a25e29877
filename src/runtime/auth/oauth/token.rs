//! Reading a JWT and checking its signature. Every error completes the sentence "the token …".

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde_json::Value;

use super::key::{Algorithm, Key};
use crate::Object;

const MAX_LENGTH: usize = 16 * 1024;
pub(super) const NOT_A_JWT: &str = "is not a signed JWT";

/// A token whose signature is not checked yet. Only [`Token::verify`] gives out its claims.
pub(super) struct Token<'a> {
    /// Whether its header says `at+jwt`, which only an access token's does.
    pub typed: bool,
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
        let kind = kind.trim_start_matches("application/");
        if !matches!(kind, "jwt" | "at+jwt") {
            return Err("is not an access token".into());
        }
        Ok(Self {
            typed: kind == "at+jwt",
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

/// A claim that is one string or a list of them.
pub(super) fn strings(claim: &Value) -> impl Iterator<Item = &str> {
    let list = claim.as_array().into_iter().flatten();
    list.chain([claim]).filter_map(Value::as_str)
}
