//! The issuer's public keys (RFC 7517), and checking a signature with one.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD_INDIFFERENT as BASE64;
use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm};
use serde_json::Value;

/// How a token may be signed. There is no `none` and no HMAC, so a public key can never be turned
/// into a means of signing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names of RFC 7518 and RFC 8037")]
pub enum Algorithm {
    Rs256,
    Rs384,
    Rs512,
    Ps256,
    Ps384,
    Ps512,
    Es256,
    Es384,
    Ed25519,
}

impl Algorithm {
    /// Each, with its name in a header.
    const ALL: [(Self, &str); 9] = [
        (Self::Rs256, "RS256"),
        (Self::Rs384, "RS384"),
        (Self::Rs512, "RS512"),
        (Self::Ps256, "PS256"),
        (Self::Ps384, "PS384"),
        (Self::Ps512, "PS512"),
        (Self::Es256, "ES256"),
        (Self::Es384, "ES384"),
        (Self::Ed25519, "Ed25519"),
    ];

    pub(super) fn all() -> Vec<Self> {
        Self::ALL.map(|(algorithm, _)| algorithm).into()
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        // The older name covers a second curve, whose keys are not read.
        let name = if name == "EdDSA" { "Ed25519" } else { name };
        let found = Self::ALL.into_iter().find(|(_, known)| *known == name);
        found.map(|(algorithm, _)| algorithm)
    }
}

pub(super) struct Key {
    pub id: Option<String>,
    /// The one algorithm that it is for, if it says.
    only: Option<Algorithm>,
    material: Material,
}

enum Material {
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
    /// A curve serves one algorithm.
    Point(Algorithm, UnparsedPublicKey<Vec<u8>>),
}

impl Key {
    /// Gives `None` for a key that is not for signatures, or of a kind that is not supported.
    pub fn read(jwk: &Value) -> Option<Self> {
        let for_signatures = jwk.get("use").is_none_or(|purpose| purpose == "sig")
            && (jwk["key_ops"].as_array()).is_none_or(|all| all.iter().any(|op| op == "verify"));
        let bytes = |name: &str| BASE64.decode(jwk[name].as_str()?).ok();
        // Some issuers write numbers with a leading zero, which ring refuses.
        let number = |name| Some(bytes(name)?.into_iter().skip_while(|b| *b == 0).collect());
        let uncompressed = || Some([vec![4], bytes("x")?, bytes("y")?].concat());
        let point = |algorithm, check: &'static dyn VerificationAlgorithm, point| {
            Material::Point(algorithm, UnparsedPublicKey::new(check, point))
        };
        let material = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
            ("RSA", _) => {
                Material::Rsa(RsaPublicKeyComponents { n: number("n")?, e: number("e")? })
            }
            ("EC", Some("P-256")) => {
                point(Algorithm::Es256, &signature::ECDSA_P256_SHA256_FIXED, uncompressed()?)
            }
            ("EC", Some("P-384")) => {
                point(Algorithm::Es384, &signature::ECDSA_P384_SHA384_FIXED, uncompressed()?)
            }
            ("OKP", Some("Ed25519")) => point(Algorithm::Ed25519, &signature::ED25519, bytes("x")?),
            _ => return None,
        };
        let only = match jwk["alg"].as_str() {
            Some(name) => Some(Algorithm::named(name)?),
            None => None,
        };
        for_signatures.then(|| Self { id: jwk["kid"].as_str().map(str::to_owned), only, material })
    }

    pub fn has_signed(&self, algorithm: Algorithm, message: &[u8], signature: &[u8]) -> bool {
        if self.only.is_some_and(|only| only != algorithm) {
            return false;
        }
        match &self.material {
            Material::Point(own, key) => {
                *own == algorithm && key.verify(message, signature).is_ok()
            }
            Material::Rsa(key) => {
                let padding = match algorithm {
                    Algorithm::Rs256 => &signature::RSA_PKCS1_2048_8192_SHA256,
                    Algorithm::Rs384 => &signature::RSA_PKCS1_2048_8192_SHA384,
                    Algorithm::Rs512 => &signature::RSA_PKCS1_2048_8192_SHA512,
                    Algorithm::Ps256 => &signature::RSA_PSS_2048_8192_SHA256,
                    Algorithm::Ps384 => &signature::RSA_PSS_2048_8192_SHA384,
                    Algorithm::Ps512 => &signature::RSA_PSS_2048_8192_SHA512,
                    Algorithm::Es256 | Algorithm::Es384 | Algorithm::Ed25519 => return false,
                };
                key.verify(padding, message, signature).is_ok()
            }
        }
    }
}
