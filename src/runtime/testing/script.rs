//! The test client's side of a call: its scripted answers, and its record of what it was sent.

use std::collections::BTreeMap;
use std::sync::Mutex;

use futures::future::{BoxFuture, ready};
use rmcp::model::InputRequiredResult;
use serde_json::{Value, json};

use super::{Result, TestError};
use crate::call::{Abilities, Link, Retry};
use crate::{LogLevel, Object, lock};

#[derive(Clone, Default)]
pub(super) struct Script {
    answers: Object,
    /// Whether the client declares no kind of question.
    pub mute: bool,
}

impl Script {
    pub fn answer(&mut self, key: &str, answer: Value) {
        self.answers.insert(key.to_owned(), answer);
    }

    pub fn capabilities(&self) -> Value {
        if self.mute {
            json!({})
        } else {
            json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {}, "roots": {} })
        }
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
            if asked.insert(key.clone(), params.clone()).is_some() {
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

/// Keeps the method and the parameters of each notification.
#[derive(Default)]
pub(super) struct Recorder(Mutex<Vec<(&'static str, Value)>>);

impl Recorder {
    pub fn take(&self) -> Vec<(&'static str, Value)> {
        std::mem::take(&mut lock(&self.0))
    }
}

// The test client is of 2026, so only `notify` is ever used.
impl Link for Recorder {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()> {
        lock(&self.0).push((method, params));
        Box::pin(ready(()))
    }

    fn request(
        &self,
        _: &'static str,
        _: Value,
    ) -> BoxFuture<'_, std::result::Result<Value, String>> {
        Box::pin(ready(Err("the test client takes no requests".into())))
    }

    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    fn client_name(&self) -> Option<&str> {
        None
    }

    fn log_level(&self) -> Option<LogLevel> {
        None
    }
}
