//! Suggestions for a prompt's arguments and a template's variables.

use std::collections::HashMap;

use super::Work;
use crate::schema::Input;
use crate::{Ctx, Error, Result};

/// What the user has typed so far, for a `complete` callback.
#[derive(Clone, Debug)]
pub struct Partial {
    pub(crate) value: String,
    pub(crate) others: HashMap<String, String>,
}

impl Partial {
    /// The text to complete.
    pub fn value(&self) -> &str {
        &self.value
    }

    /// Another argument that is already filled in, if the client tells.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.others.get(name).map(String::as_str)
    }

    /// The candidates that start with the text, in any case.
    pub fn filter(&self, candidates: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
        let typed = self.value.to_lowercase();
        let candidates = candidates.into_iter().map(Into::into);
        candidates
            .filter(|candidate: &String| candidate.to_lowercase().starts_with(&typed))
            .collect()
    }
}

type Completer = Box<dyn Fn(Partial, Ctx) -> Work<Vec<String>> + Send + Sync>;

/// A definition's `complete` callbacks.
#[derive(Default)]
pub(crate) struct Completions(Vec<(String, Completer)>);

impl Completions {
    pub(super) fn add<E, Fut>(
        &mut self,
        name: String,
        complete: impl Fn(Partial, Ctx) -> Fut + Send + Sync + 'static,
    ) where
        E: Into<Error>,
        Fut: Future<Output = Result<Vec<String>, E>> + Send + 'static,
    {
        let completer: Completer = Box::new(move |partial, cx| {
            let work = complete(partial, cx);
            Box::pin(async move { work.await.map_err(Into::into) })
        });
        self.0.push((name, completer));
    }

    pub(super) fn check(&self, input: &Input) -> Result<(), String> {
        match self.0.iter().find(|(name, _)| input.field(name).is_none()) {
            Some((name, _)) => Err(format!("completes `{name}`, which is no field of its input")),
            None => Ok(()),
        }
    }

    /// The callback's suggestions, or else the values of an enum.
    pub async fn suggest(
        &self,
        input: &Input,
        name: &str,
        partial: Partial,
        cx: Ctx,
    ) -> Result<Vec<String>> {
        match self.0.iter().rfind(|(completed, _)| completed == name) {
            Some((_, complete)) => complete(partial, cx).await,
            None => Ok(partial.filter(input.choices(name))),
        }
    }
}
