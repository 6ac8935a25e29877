//! A request to the client's model, and its reply.

use rmcp::model::ContentBlock;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Content, PromptMessage};

/// What to ask the client's model, in [`Ctx::sample`](crate::Ctx::sample).
#[derive(Clone, Debug)]
#[must_use]
pub struct Sampling {
    messages: Vec<PromptMessage>,
    params: Value,
}

impl Sampling {
    /// One message from the user, and a reply of at most 1,024 tokens.
    pub fn new(prompt: impl Into<Content>) -> Self {
        Self { messages: vec![PromptMessage::user(prompt)], params: json!({ "maxTokens": 1024 }) }
    }

    /// Adds a message: text, an image or a sound.
    pub fn message(mut self, message: PromptMessage) -> Self {
        self.messages.push(message);
        self
    }

    /// Suggests a system prompt.
    pub fn system(mut self, prompt: impl Into<String>) -> Self {
        self.params["systemPrompt"] = prompt.into().into();
        self
    }

    /// Limits the length of the reply.
    pub fn max_tokens(mut self, tokens: u32) -> Self {
        self.params["maxTokens"] = tokens.into();
        self
    }

    /// Suggests a temperature.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.params["temperature"] = temperature.into();
        self
    }

    /// Suggests a model, by a part of its name.
    pub fn model_hint(mut self, name: impl Into<String>) -> Self {
        self.params["modelPreferences"] = json!({ "hints": [{ "name": name.into() }] });
        self
    }

    pub(super) fn into_params(mut self) -> Value {
        self.params["messages"] = self.messages.iter().map(PromptMessage::to_json).collect();
        self.params
    }
}

impl From<&str> for Sampling {
    fn from(prompt: &str) -> Self {
        Self::new(prompt)
    }
}

impl From<String> for Sampling {
    fn from(prompt: String) -> Self {
        Self::new(prompt)
    }
}

/// What the client's model replied.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampled {
    content: Vec<Content>,
    model: String,
}

impl Sampled {
    /// The text of the reply.
    pub fn text(&self) -> String {
        self.content.iter().filter_map(Content::as_text).collect()
    }

    /// All blocks of the reply.
    pub fn content(&self) -> &[Content] {
        &self.content
    }

    /// The name of the model.
    pub fn model(&self) -> &str {
        &self.model
    }

    pub(super) fn read(result: &Value) -> Result<Self, String> {
        let blocks = match &result["content"] {
            Value::Array(blocks) => blocks.as_slice(),
            block => std::slice::from_ref(block),
        };
        let content = blocks.iter().map(|block| ContentBlock::deserialize(block).map(Content));
        let content = content.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        Ok(Self { content, model: result["model"].as_str().unwrap_or_default().to_owned() })
    }
}
