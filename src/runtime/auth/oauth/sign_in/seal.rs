//! Values that only this server can read or make: JSON under AES-256-GCM with a random nonce, and a key
//! for each purpose from HKDF-SHA256.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::SystemRandom;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What is sealed for one purpose never opens for another, so a refresh token is no access token.
pub(super) struct Keys {
    pub client: Key,
    pub consent: Key,
    pub pending: Key,
    pub code: Key,
    pub access: Key,
    pub refresh: Key,
    pub grant: Key,
}

pub(super) struct Key(LessSafeKey);

impl Keys {
    /// `context` names the server and its provider. Registrations outlast a change of either, since
    /// some hosts never register twice.
    pub fn derive(secret: &str, context: &str) -> Self {
        let master = Salt::new(HKDF_SHA256, b"chapplin sign-in 1").extract(secret.as_bytes());
        let key = |purpose: &str, context: &str| {
            let info = [purpose.as_bytes(), b"\0", context.as_bytes()];
            let bytes = master.expand(&info, &AES_256_GCM).expect("a key is within HKDF's limit");
            Key(LessSafeKey::new(UnboundKey::from(bytes)))
        };
        Self {
            client: key("client", ""),
            consent: key("consent", context),
            pending: key("pending", context),
            code: key("code", context),
            access: key("access", context),
            refresh: key("refresh", context),
            grant: key("grant", context),
        }
    }
}

impl Key {
    /// The result opens only with the same `binding`, which it does not hold.
    pub fn seal(&self, value: &impl Serialize, binding: &str) -> String {
        let nonce: [u8; NONCE_LEN] = random();
        let mut text = serde_json::to_vec(value).expect("sealed values are plain data");
        (self.0)
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(binding),
                &mut text,
            )
            .expect("sealed values are within GCM's limit");
        BASE64.encode([&nonce[..], &text].concat())
    }

    pub fn open<T: DeserializeOwned>(&self, sealed: &str, binding: &str) -> Option<T> {
        let mut bytes = BASE64.decode(sealed).ok()?;
        let (nonce, text) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let text =
            self.0.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(binding), text);
        serde_json::from_slice(text.ok()?).ok()
    }
}

/// 256 random bits in 43 characters, which also makes a PKCE verifier.
pub(super) fn random_text() -> String {
    BASE64.encode(random::<32>())
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    ring::rand::SecureRandom::fill(&SystemRandom::new(), &mut bytes)
        .expect("the system has a source of randomness");
    bytes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_the_same_key_and_binding_open_an_unchanged_value(value: String, at: prop::sample::Index) {
            let keys = Keys::derive("secret", "server");
            let sealed = keys.access.seal(&value, "binding");
            let open = |key: &Key, sealed: &str, binding| key.open::<String>(sealed, binding);
            prop_assert_eq!(open(&keys.access, &sealed, "binding"), Some(value));
            prop_assert_eq!(open(&keys.access, &sealed, "other"), None);
            let others = [Keys::derive("other", "server"), Keys::derive("secret", "other")];
            for key in [&keys.refresh, &keys.code, &others[0].access, &others[1].access] {
                prop_assert_eq!(open(key, &sealed, "binding"), None);
            }
            let at = at.index(sealed.len());
            let mut changed = sealed.clone();
            changed.replace_range(at..=at, if &sealed[at..=at] == "A" { "B" } else { "A" });
            prop_assert_eq!(open(&keys.access, &changed, "binding"), None);
            prop_assert_eq!(open(&keys.access, &sealed[..at], "binding"), None);
        }
    }
}
