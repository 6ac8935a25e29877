//! Prompts.

use rmcp::model::{self, PromptArgument};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Completions, Handler, Partial, erase, invalid_arguments};
use crate::schema::{Input, InputType};
use crate::{Ctx, Error, Object, PromptMessage, Result};

/// Messages that a user picks and fills in. Made by [`define_prompt`].
#[must_use]
pub struct Prompt {
    listing: model::Prompt,
    handler: Handler<Vec<PromptMessage>>,
    input_type: InputType,
    completions: Completions,
}

/// Defines the prompt `name`, written by an `async fn(Args, Ctx) -> Result<Vec<PromptMessage>>`.
///
/// `Args` is a struct of the arguments, or `()` for none. They arrive as strings, and are parsed into
/// the fields' types.
pub fn define_prompt<A, E, Fut>(
    name: impl Into<String>,
    handler: impl Fn(A, Ctx) -> Fut + Send + Sync + 'static,
) -> Prompt
where
    A: DeserializeOwned + JsonSchema,
    E: Into<Error>,
    Fut: Future<Output = Result<Vec<PromptMessage>, E>> + Send + 'static,
{
    Prompt::new(name.into(), erase(handler, Ok), InputType::of::<A>())
}

described!(Prompt);

impl Prompt {
    fn new(name: String, handler: Handler<Vec<PromptMessage>>, input_type: InputType) -> Self {
        let listing = model::Prompt::new(name, None::<String>, None);
        Self { listing, handler, input_type, completions: Completions::default() }
    }

    /// Suggests values for an argument while the user types. Enums and booleans need no callback.
    pub fn complete<E, Fut>(
        mut self,
        argument: impl Into<String>,
        complete: impl Fn(Partial, Ctx) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        E: Into<Error>,
        Fut: Future<Output = Result<Vec<String>, E>> + Send + 'static,
    {
        self.completions.add(argument.into(), complete);
        self
    }

    pub(crate) fn build(self) -> Result<PromptEntry, String> {
        let Self { mut listing, handler, input_type, completions } = self;
        let about = |problem| format!("the prompt `{}` {problem}", listing.name);
        let input = Input::of(input_type).map_err(about)?;
        completions.check(&input).map_err(about)?;
        let arguments = input.fields().map(|(name, schema)| {
            let text = |key| schema.get(key).and_then(Value::as_str).map(str::to_owned);
            let mut argument = PromptArgument::new(name).with_required(input.requires(name));
            argument.title = text("title");
            argument.description = text("description");
            argument
        });
        listing.arguments = Some(arguments.collect());
        Ok(PromptEntry { listing, handler, input, completions })
    }
}

/// A prompt that is ready to be listed and written.
pub(crate) struct PromptEntry {
    pub listing: model::Prompt,
    handler: Handler<Vec<PromptMessage>>,
    pub input: Input,
    pub completions: Completions,
}

impl PromptEntry {
    pub async fn get(&self, mut arguments: Object, cx: Ctx) -> Result<Vec<PromptMessage>> {
        // Hosts send a field that the user left blank as an empty string.
        arguments.retain(|name, value| value != "" || self.input.requires(name));
        let input = self.input.accept(arguments).map_err(invalid_arguments)?;
        (self.handler)(input, Some(cx))
            .map_err(|error| invalid_arguments(self.input.explain(error)))?
            .await
    }
}
