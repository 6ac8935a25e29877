//! How a call ended, if it did not fail.

use rmcp::model::{CallToolResult, ContentBlock, InputRequiredResult};
use serde_json::Value;

use crate::{Contents, PromptMessage, Result};

/// The answer to a [`Call`](super::Call). A failure is not an outcome, but an [`Error`](crate::Error).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// A tool's result.
    Tool(CallToolResult),
    /// What a resource or a view holds.
    Resource(Vec<Contents>),
    /// A prompt's messages.
    Prompt(Vec<PromptMessage>),
    /// The subscription is allowed.
    Subscribed,
    /// The handler asked a question, and the client is to repeat the call with the answer.
    InputRequired(InputRequiredResult),
}

impl Outcome {
    /// A tool's result that is only text. Clients refuse it from a tool that has an output schema.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Tool(CallToolResult::success(vec![ContentBlock::text(text.into())]))
    }

    /// A tool's result whose `structuredContent` is this object.
    pub fn structured(output: Value) -> Self {
        Self::Tool(CallToolResult::structured(output))
    }

    /// A tool's `structuredContent`.
    pub fn output(&self) -> Option<&Value> {
        match self {
            Self::Tool(result) => result.structured_content.as_ref(),
            _ => None,
        }
    }

    /// Changes a tool's `structuredContent`, if it has any, and also the text that repeats it as JSON.
    pub fn edit_output(&mut self, edit: impl FnOnce(&mut Value)) {
        let Self::Tool(CallToolResult { content, structured_content: Some(output), .. }) = self
        else {
            return;
        };
        let before = ContentBlock::text(output.to_string());
        edit(output);
        for block in content.iter_mut().filter(|block| **block == before) {
            *block = ContentBlock::text(output.to_string());
        }
    }

    /// About how many bytes its contents have.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Tool(result) => {
                let meta = result.meta.iter().flat_map(|meta| meta.values());
                let json = result.structured_content.iter().chain(meta).map(json_size);
                result.content.iter().map(block_size).chain(json).sum()
            }
            Self::Resource(contents) => contents.iter().map(|it| it.as_bytes().len()).sum(),
            Self::Prompt(messages) => messages.iter().map(|it| block_size(&it.0.content)).sum(),
            Self::Subscribed | Self::InputRequired(_) => 0,
        }
    }
}

fn block_size(block: &ContentBlock) -> usize {
    use rmcp::model::ResourceContents::{BlobResourceContents, TextResourceContents};
    match block {
        ContentBlock::Text(it) => it.text.len(),
        ContentBlock::Image(it) => it.data.len(),
        ContentBlock::Audio(it) => it.data.len(),
        ContentBlock::Resource(it) => match &it.resource {
            TextResourceContents { text, .. } | BlobResourceContents { blob: text, .. } => {
                text.len()
            }
            _ => 0,
        },
        _ => 0,
    }
}

fn json_size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(json_size).sum(),
        Value::Object(fields) => fields.iter().map(|(key, it)| key.len() + json_size(it)).sum(),
        _ => 4,
    }
}

/// One word for how a call ended, as in the call log and in metrics: `ok`, `input_required`, or an
/// [error's kind](crate::ErrorKind::as_str).
pub fn outcome_name(outcome: &Result<Outcome>) -> &'static str {
    match outcome {
        Ok(Outcome::InputRequired(_)) => "input_required",
        Ok(Outcome::Tool(result)) if result.is_error == Some(true) => "failed",
        Ok(_) => "ok",
        Err(error) => error.kind().as_str(),
    }
}
