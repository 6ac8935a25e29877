//! The test client's side of a call: its scripted answers, and its record of what it was sent.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use futures::future::{BoxFuture, ready};
use rmcp::model::InputRequiredResult;
use serde_json::{Value, json};

use super::{Result, TestError};
use crate::call::{Link, Retry};
use crate::engine::Answered;
use crate::{Object, Refusal, lock};

#[derive(Clone, Default)]
pub(super) struct Script {
    answers: Object,
    /// Whether the client declares no kind of question.
    pub mute: bool,
    pub takes_tasks: bool,
}

impl Script {
    pub fn answer(&mut self, key: &str, answer: Value) {
        self.answers.insert(key.to_owned(), answer);
    }

    pub fn capabilities(&self) -> Value {
        let mut declared = if self.mute {
            json!({})
        } else {
            json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {}, "roots": {} })
        };
        if self.takes_tasks {
            declared["extensions"] = json!({ rmcp::model::TASKS_EXTENSION_ID: {} });
        }
        declared
    }

    /// Answers a round of questions, and adds their parameters to `asked`.
    pub fn reply(&self, round: InputRequiredResult, asked: &mut Object) -> Result<Retry> {
        let mut answers = BTreeMap::new();
        for (key, question) in round.input_requests.unwrap_or_default() {
            let question = json!(question);
            let params = &question["params"];
            let Some(answer) = self.answers.get(&key) else {
                return Err(TestError::new(format_args!(
                    "the handler asks `{key}`, so call it on `client.answer({key:?}, …)`. The question: {params}"
                )));
            };
            // A question that has changed is rightly asked again. A URL's id differs each time.
            let shown = |it: &Value| {
                ["message", "requestedSchema", "url", "messages"].map(|key| it[key].clone())
            };
            if asked
                .insert(key.clone(), params.clone())
                .is_some_and(|it| shown(&it) == shown(params))
            {
                return Err(TestError::new(format_args!(
                    "the answer {answer} does not fit `{key}`: {params}"
                )));
            }
            let result = match (question["method"].as_str(), answer) {
                (Some("sampling/createMessage"), text) => {
                    json!({ "role": "assistant", "model": "test", "content": { "type": "text", "text": text } })
                }
                (Some("roots/list"), uris) => {
                    let root = |uri| json!({ "uri": uri });
                    json!({ "roots": uris.as_array().map(|uris| uris.iter().map(root).collect::<Vec<_>>()) })
                }
                (_, Value::Bool(yes)) => {
                    json!({ "action": if *yes { "accept" } else { "decline" } })
                }
                (_, data) => json!({ "action": "accept", "content": data }),
            };
            answers.insert(key, result);
        }
        Ok(Retry { answers: Some(answers), state: round.request_state })
    }
}

/// Keeps the method and the parameters of each notification, and the status of a refusal.
#[derive(Default)]
pub(super) struct Recorder(Mutex<Vec<(&'static str, Value)>>, OnceLock<u16>);

impl Recorder {
    pub fn take(&self) -> Vec<(&'static str, Value)> {
        std::mem::take(&mut lock(&self.0))
    }

    pub fn with_status<T>(&self, answered: Answered<T>) -> Result<T> {
        answered.map_err(|error| TestError { status: self.1.get().copied(), ..error.into() })
    }
}

impl Link for Recorder {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()> {
        lock(&self.0).push((method, params));
        Box::pin(ready(()))
    }

    fn refuse(&self, refusal: &Refusal) {
        let _ = self.1.set(refusal.status.as_u16());
    }
}
