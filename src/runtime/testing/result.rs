//! What the test client gives back.

use std::fmt;

use rmcp::ErrorData;
use rmcp::model::CallToolResult;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Result;
use crate::define::Travels;
use crate::error::DETAILS_KEY;
use crate::{Content, Object, Refusal};

/// A tool's result, with all that the tool sent on the way.
#[derive(Clone, Debug)]
pub struct ToolResult {
    result: CallToolResult,
    wrapped: bool,
    notifications: Vec<(&'static str, Value)>,
    questions: Object,
}

impl ToolResult {
    pub(super) fn new(
        mut result: CallToolResult,
        travels: Option<Travels>,
        notifications: Vec<(&'static str, Value)>,
        questions: Object,
    ) -> Self {
        result.result_type = None;
        Self { result, wrapped: travels == Some(Travels::Wrapped), notifications, questions }
    }

    /// The output as the handler returned it: out of its `{"result": …}` if it was wrapped, and the
    /// text of a text-only tool. An `isError` result is an `Err` with its text.
    pub fn output<T: DeserializeOwned>(&self) -> Result<T> {
        if self.is_error() {
            return Err(TestError::new(format_args!("the tool failed: {}", self.text())));
        }
        let output = match &self.result.structured_content {
            Some(structured) if self.wrapped => structured["result"].clone(),
            Some(structured) => structured.clone(),
            None if self.result.content.is_empty() => Value::Null,
            None => self.text().into(),
        };
        decode(&output, "output")
    }

    /// The result's `_meta`.
    pub fn meta<T: DeserializeOwned>(&self) -> Result<T> {
        decode(&json!(self.result.meta), "_meta")
    }

    /// Whether the tool failed.
    pub fn is_error(&self) -> bool {
        self.result.is_error == Some(true)
    }

    /// What [`Error::code`](crate::Error::code) set, if the tool failed so.
    pub fn error_code(&self) -> Option<&str> {
        self.result.meta.as_ref()?.get(DETAILS_KEY)?["code"].as_str()
    }

    /// What [`Error::data`](crate::Error::data) set, if the tool failed so.
    pub fn error_data(&self) -> Option<&Value> {
        self.result.meta.as_ref()?.get(DETAILS_KEY)?.get("data")
    }

    /// The text blocks, one a line.
    pub fn text(&self) -> String {
        let texts = self.result.content.iter().filter_map(|block| block.as_text());
        texts.map(|block| block.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// All content blocks.
    pub fn content(&self) -> Vec<Content> {
        self.result.content.iter().cloned().map(Content).collect()
    }

    /// The progress reports: objects with `progress`, and perhaps `total` and `message`.
    pub fn progress(&self) -> Vec<Value> {
        self.sent("notifications/progress")
    }

    /// The log messages: objects with `level` and `data`.
    pub fn logs(&self) -> Vec<Value> {
        self.sent("notifications/message")
    }

    fn sent(&self, method: &str) -> Vec<Value> {
        let sent = self.notifications.iter().filter(|(sent, _)| *sent == method);
        let fields = sent.filter_map(|(_, params)| params.as_object().cloned());
        fields
            .map(|fields| fields.into_iter().filter(|(key, _)| key != "progressToken").collect())
            .collect()
    }

    /// The parameters of the question `key`, such as its `message`, if the tool asked it.
    pub fn question(&self, key: &str) -> Option<&Value> {
        self.questions.get(key)
    }

    /// The result as a client receives it.
    pub fn to_json(&self) -> Value {
        json!(self.result)
    }
}

fn decode<T: DeserializeOwned>(value: &Value, what: &str) -> Result<T> {
    T::deserialize(value)
        .map_err(|error| TestError::new(format_args!("cannot read the {what} {value}: {error}")))
}

/// A request that failed, a server that could not start, or a result that was not as expected.
#[derive(Clone)]
pub struct TestError {
    pub(super) message: String,
    pub(super) code: Option<i32>,
    pub(super) status: Option<u16>,
    pub(super) details: Value,
}

impl TestError {
    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), code: None, status: None, details: Value::Null }
    }

    /// The code, if the server answered with a JSON-RPC error. An unknown resource has -32002 here,
    /// which a 2026 client receives as -32602.
    pub fn code(&self) -> Option<i32> {
        self.code
    }

    /// What [`Error::code`](crate::Error::code) set, if a resource or a prompt failed so.
    pub fn error_code(&self) -> Option<&str> {
        self.details["code"].as_str()
    }

    /// The HTTP status, if the verifier refused or a scope is missing.
    pub fn status(&self) -> Option<u16> {
        self.status
    }
}

#[doc(hidden)]
impl From<ErrorData> for TestError {
    fn from(error: ErrorData) -> Self {
        let details = error.data.unwrap_or_default()[DETAILS_KEY].clone();
        Self { code: Some(error.code.0), details, ..Self::new(error.message) }
    }
}

#[doc(hidden)]
impl From<Refusal> for TestError {
    fn from(refusal: Refusal) -> Self {
        Self { status: Some(refusal.status.as_u16()), ..Self::new(refusal) }
    }
}

impl fmt::Display for TestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for TestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for TestError {}
