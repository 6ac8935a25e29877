//! Questions to a 2026 client, which answers by repeating its request.
//!
//! The server keeps nothing between rounds. What was asked and answered travels in `requestState`,
//! signed and bound to the caller, the request and an expiry, so any replica with the same secret can
//! go on.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use rmcp::ErrorData;
use rmcp::model::{InputRequest, InputRequiredResult, RequestStateCodec, SealOptions};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::Notify;

use super::Ctx;
use crate::{Error, Identity, Object, Result, lock};

/// How long a client has to answer, in either era.
pub(crate) const ANSWER_TIME: Duration = Duration::from_secs(10 * 60);

/// What a repeated request brings.
#[derive(Default)]
pub(crate) struct Retry {
    pub answers: Option<BTreeMap<String, Value>>,
    pub state: Option<String>,
}

/// The request that a signed state belongs to.
pub(crate) struct Binding(Value);

impl Binding {
    pub fn new(method: &str, name: &str, arguments: &Object, caller: Option<&Identity>) -> Self {
        Self(json!([method, name, arguments, caller.map(Identity::subject)]))
    }

    pub(super) fn seal(&self, codec: &RequestStateCodec, state: &impl Serialize) -> Result<String> {
        let request = digest(self.0.clone());
        let options = SealOptions::new().associated_data(request.as_bytes()).ttl(ANSWER_TIME);
        Ok(codec.seal_json_with(state, &options)?)
    }

    pub(super) fn open<T: serde::de::DeserializeOwned>(
        &self,
        codec: &RequestStateCodec,
        sealed: &str,
    ) -> Option<T> {
        codec.open_json_with(sealed, digest(self.0.clone()).as_bytes()).ok()
    }
}

/// SHA-256, whatever the order of the keys: a client may order its arguments differently each time.
pub(super) fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    BASE64.encode(Sha256::digest(value.to_string()))
}

/// The content of `requestState`.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The call's idempotency key.
    key: String,
    round: u32,
    /// By key: the digest of the question that was shown, and its answer once there is one.
    questions: BTreeMap<String, (String, Option<Value>)>,
}

pub(crate) struct Rounds {
    binding: Binding,
    /// `None` in the first round.
    earlier: Option<State>,
    answers: BTreeMap<String, Value>,
    current: Mutex<(State, BTreeMap<String, InputRequest>)>,
    asked: Notify,
}

impl Rounds {
    pub fn resume(codec: &RequestStateCodec, binding: Binding, retry: Retry) -> Result<Self> {
        let refused = || {
            let message = "requestState has expired, was changed, or belongs to another request or \
                           server: start the request again without it";
            Error::protocol(ErrorData::invalid_params(message, None))
        };
        let earlier = retry.state.map(|state| binding.open(codec, &state).ok_or_else(refused));
        let (earlier, answers) = (earlier.transpose()?, retry.answers.unwrap_or_default());
        Ok(Self { binding, earlier, answers, current: Mutex::default(), asked: Notify::new() })
    }

    pub fn round(&self) -> u32 {
        self.earlier.as_ref().map_or(0, |state| state.round)
    }

    pub fn idempotency_key(&self) -> Option<String> {
        self.earlier.as_ref().map(|state| state.key.clone())
    }

    /// The answer to exactly this question, if the client has given one.
    pub(super) fn offered(&self, key: &str, digest: &str, has_fields: bool) -> Option<&Value> {
        let Some(earlier) = &self.earlier else {
            // The protocol lets a client send a form's data unasked. A bare yes needs its question.
            return self.answers.get(key).filter(|_| has_fields);
        };
        let (_, answer) = earlier.questions.get(key).filter(|(shown, _)| shown == digest)?;
        answer.as_ref().or_else(|| self.answers.get(key))
    }

    /// Carries an answer into the next round. Those that the handler did not take are dropped.
    pub(super) fn take(&self, key: &str, digest: String, answer: &Value) {
        lock(&self.current).0.questions.insert(key.to_owned(), (digest, Some(answer.clone())));
    }

    pub(super) fn ask(&self, key: &str, digest: String, question: InputRequest) {
        let (state, questions) = &mut *lock(&self.current);
        state.questions.insert(key.to_owned(), (digest, None));
        questions.insert(key.to_owned(), question);
        self.asked.notify_one();
    }
}

impl Ctx {
    /// Resolves once the handler waits for an answer that the client has not sent.
    pub(crate) async fn input_required(&self) -> Result<InputRequiredResult> {
        let Some(rounds) = &self.0.setup.rounds else {
            return std::future::pending().await;
        };
        rounds.asked.notified().await;
        let (state, questions) = std::mem::take(&mut *lock(&rounds.current));
        let (key, round) = (self.idempotency_key().to_owned(), rounds.round().saturating_add(1));
        let state = rounds.binding.seal(&self.0.shared.codec, &State { key, round, ..state })?;
        Ok(InputRequiredResult::new(Some(questions), Some(state)))
    }
}
