//! Confirmation by token, for clients that cannot ask their user.
//!
//! The first call fails, saying what would happen, with a signed token. The same call with that token
//! goes ahead. This guards against a model's slip; it is no proof that a person agreed.

use rmcp::model::RequestStateCodec;
use serde_json::{Value, json};

use super::rounds::digest;
use super::{Binding, Ctx};
use crate::{Error, ErrorKind, Result};

/// The argument that carries the token.
pub(crate) const TOKEN_ARGUMENT: &str = "confirmationToken";

pub(crate) struct Confirmations {
    binding: Binding,
    /// The token's content: the call's idempotency key, and the digests of what was confirmed.
    token: Option<(String, Vec<String>)>,
}

impl Confirmations {
    /// A token that has expired, or was made for another call, counts as none.
    pub fn resume(codec: &RequestStateCodec, binding: Binding, token: Option<Value>) -> Self {
        let token = token.and_then(|token| binding.open(codec, token.as_str()?));
        Self { binding, token }
    }

    pub fn idempotency_key(&self) -> Option<String> {
        self.token.as_ref().map(|(key, _)| key.clone())
    }

    #[cfg(not(without = "questions"))]
    pub(super) fn require(&self, cx: &Ctx, key: &str, message: &str) -> Result<()> {
        let mut confirmed = self.token.as_ref().map(|(_, all)| all.clone()).unwrap_or_default();
        let digest = digest(json!([key, message]));
        if confirmed.contains(&digest) {
            return Ok(());
        }
        confirmed.push(digest);
        let token = self.binding.seal(&cx.0.shared.codec, &(cx.idempotency_key(), confirmed))?;
        let text = format!(
            "Not done yet: the user must confirm this.\n\n{message}\n\nAsk the user. Only if they \
             agree, call the tool again within 10 minutes, with the same arguments and this \
             `{TOKEN_ARGUMENT}`."
        );
        let error = Error::new(ErrorKind::Unconfirmed, text).code("confirmation_required");
        Err(error.data(json!({ TOKEN_ARGUMENT: token })))
    }
}
