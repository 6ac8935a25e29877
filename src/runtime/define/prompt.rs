//! Prompts.

use std::sync::Arc;

use rmcp::model::{self, PromptArgument};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Completions, Handler, Partial, erase, finish, invalid_arguments};
use crate::pipeline::{Call, Definition, DefinitionKind, Middleware, Next, Outcome};
use crate::schema::{Input, InputType};
use crate::{Ctx, Error, PromptMessage, Result};

/// Messages that a user picks and fills in. Made by [`define_prompt`].
#[must_use]
pub struct Prompt {
    pub(crate) listing: model::Prompt,
    handler: Handler<Vec<PromptMessage>>,
    input_type: InputType,
    /// In place of the type's, for a definition that is found at run time.
    pub(crate) input_schema: Option<Value>,
    completions: Completions,
    definition: Definition,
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
    Prompt::new(name.into(), erase(handler), InputType::of::<A>())
}

impl super::Erase<Self> for Vec<PromptMessage> {
    fn into_erased(self) -> Result<Self> {
        Ok(self)
    }
}

described!(Prompt);

impl Prompt {
    fn new(name: String, handler: Handler<Vec<PromptMessage>>, input_type: InputType) -> Self {
        let definition = Definition::new(DefinitionKind::Prompt, &name);
        let listing = model::Prompt::new(name, None::<String>, None);
        Self {
            listing,
            handler,
            input_type,
            input_schema: None,
            completions: Completions::default(),
            definition,
        }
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
        let Self { mut listing, handler, input_type, input_schema, completions, definition } = self;
        let about = |problem| format!("the prompt `{}` {problem}", listing.name);
        let input =
            input_schema.map_or_else(|| Input::of(input_type), Input::written).map_err(about)?;
        let definition = finish(definition).map_err(about)?;
        completions.check(&input).map_err(about)?;
        let arguments = input.fields().map(|(name, schema)| {
            let text = |key| schema.get(key).and_then(Value::as_str).map(str::to_owned);
            let mut argument = PromptArgument::new(name).with_required(input.requires(name));
            argument.title = text("title");
            argument.description = text("description");
            argument
        });
        listing.arguments = Some(arguments.collect());
        Ok(PromptEntry { listing, handler, input, completions, definition })
    }
}

/// A prompt that is ready to be listed and written.
pub(crate) struct PromptEntry {
    pub listing: model::Prompt,
    handler: Handler<Vec<PromptMessage>>,
    pub input: Input,
    pub completions: Completions,
    pub definition: Arc<Definition>,
}

impl Middleware for PromptEntry {
    async fn handle(&self, Call { cx, mut arguments, .. }: Call, _: Next) -> Result<Outcome> {
        cx.require_access(&self.definition)?;
        // Hosts send a field that the user left blank as an empty string.
        arguments.retain(|name, value| value != "" || self.input.requires(name));
        let input = self.input.accept(arguments).map_err(invalid_arguments)?;
        (self.handler)(input, cx)
            .map_err(|error| invalid_arguments(self.input.explain(error)))?
            .await
            .map(Outcome::Prompt)
    }
}
