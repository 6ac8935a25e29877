//! Questions to a 2026 client, which answers by repeating its request.
//!
//! The server keeps nothing between rounds. Earlier answers travel in `requestState`, signed and bound
//! to the caller, the request and an expiry, so any replica with the same secret can go on.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{InputRequest, InputRequiredResult, RequestStateCodec, SealOptions};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::{Error, Identity, Object, Result, lock};

/// How long a client has to answer, in either era.
pub(super) const ANSWER_TIME: Duration = Duration::from_secs(10 * 60);

type Answers = BTreeMap<String, Value>;

/// What a repeated request brings.
#[derive(Default)]
pub(crate) struct Retry {
    pub answers: Option<Answers>,
    pub state: Option<String>,
}

pub(crate) struct Rounds {
    /// What the state is bound to.
    request: Value,
    offered: Answers,
    round: Mutex<Round>,
    asked: Notify,
}

#[derive(Default)]
struct Round {
    /// The answers that the handler took. Only they go into the state.
    taken: Answers,
    questions: BTreeMap<String, InputRequest>,
}

impl Rounds {
    pub fn resume(
        codec: &RequestStateCodec,
        (method, name, arguments): (&str, &str, &Object),
        identity: Option<&Identity>,
        retry: Retry,
    ) -> Result<Self> {
        let request = json!([method, name, arguments, identity.map(Identity::subject)]);
        let mut offered = retry.answers.unwrap_or_default();
        if let Some(state) = retry.state {
            let earlier: Answers = codec.open_json_with(&state, &binding(&request)).map_err(|_| {
                let message = "requestState has expired, was changed, or belongs to another request \
                               or server: start the request again without it";
                Error::protocol(ErrorData::invalid_params(message, None))
            })?;
            offered.extend(earlier);
        }
        Ok(Self { request, offered, round: Mutex::default(), asked: Notify::new() })
    }

    pub(super) fn offered(&self, key: &str) -> Option<&Value> {
        self.offered.get(key)
    }

    pub(super) fn take(&self, key: &str, answer: &Value) {
        lock(&self.round).taken.insert(key.to_owned(), answer.clone());
    }

    pub(super) fn ask(&self, key: &str, question: InputRequest) {
        lock(&self.round).questions.insert(key.to_owned(), question);
        self.asked.notify_one();
    }

    /// Resolves once the handler waits for an answer that has not come.
    pub async fn interrupted(&self, codec: &RequestStateCodec) -> Result<InputRequiredResult> {
        self.asked.notified().await;
        let Round { taken, questions } = std::mem::take(&mut *lock(&self.round));
        let binding = binding(&self.request);
        let options = SealOptions::new().associated_data(&binding).ttl(ANSWER_TIME);
        let state = codec.seal_json_with(&taken, &options)?;
        Ok(InputRequiredResult::new(Some(questions), Some(state)))
    }
}

/// A client may order the keys of its arguments differently the second time.
fn binding(request: &Value) -> Vec<u8> {
    let mut request = request.clone();
    request.sort_all_objects();
    request.to_string().into_bytes()
}
