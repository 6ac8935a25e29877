//! Finding what a name stands for, among the definitions that the caller may see.
//!
//! This is settled before any middleware runs, so a hidden definition takes the very path of one that
//! does not exist. Filters are users' code, and never run under the lock of the definitions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::run::{Request, Target};
use super::{Engine, unknown};
use crate::define::PromptEntry;
use crate::pipeline::Definition;
use crate::{Ctx, Result};

pub(crate) type Filter = Box<dyn Fn(&Definition, &Ctx) -> bool + Send + Sync>;

impl Engine {
    /// A filter that panics hides the definition.
    pub fn shows(&self, definition: &Definition, cx: &Ctx) -> bool {
        let passes = |filter: &Filter| catch_unwind(AssertUnwindSafe(|| filter(definition, cx)));
        definition.unfiltered || self.filters.iter().all(|filter| passes(filter).unwrap_or(false))
    }

    pub(super) fn find_prompt(&self, name: &str, cx: &Ctx) -> Result<Arc<PromptEntry>> {
        let prompt = self.handle.read().prompts.get(name).cloned();
        let prompt = prompt.filter(|prompt| self.shows(&prompt.definition, cx));
        prompt.ok_or_else(|| unknown("prompt", name, "prompts/list"))
    }

    /// The view or the resource at the request's URI. A template's variables become the arguments.
    pub(super) fn resource_target(&self, request: &mut Request) -> Option<Target> {
        let (uri, cx) = (request.call.name(), request.call.cx());
        let tools = self.handle.read().tools_with_view_at(uri);
        let tool = tools.into_iter().find(|tool| self.shows(&tool.definition, cx));
        if let Some(view) = tool.and_then(|tool| tool.view.clone()) {
            return Some(Target::of(view.definition.clone(), view));
        }
        let exact = self.handle.read().uris.get(uri).filter(|it| it.template.is_none()).cloned();
        if let Some(resource) = exact.filter(|it| self.shows(&it.definition, cx)) {
            return Some(Target::of(resource.definition.clone(), resource));
        }
        let matches = self.handle.read().resources_at(uri);
        let (resource, variables) =
            matches.into_iter().find(|(it, _)| self.shows(&it.definition, cx))?;
        request.call.arguments = variables;
        Some(Target::of(resource.definition.clone(), resource))
    }

    /// The definition that decides who may hear of `uri`, whoever asks.
    pub(super) fn owner_of(&self, uri: &str) -> Option<Arc<Definition>> {
        let definitions = self.handle.read();
        let tool = definitions.tools_with_view_at(uri).first().map(|it| it.definition.clone());
        tool.or_else(|| Some(definitions.resources_at(uri).first()?.0.definition.clone()))
    }
}
