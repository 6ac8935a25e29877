//! A request, as middleware sees it.

use std::fmt;
use std::sync::Arc;

use super::Definition;
use crate::{Ctx, Object};

/// A tool call, a resource read, a subscription or a prompt, on its way to the handler.
#[derive(Clone)]
pub struct Call {
    pub(crate) cx: Ctx,
    pub(crate) method: Method,
    pub(crate) name: String,
    pub(crate) arguments: Object,
    pub(crate) definition: Option<Arc<Definition>>,
}

/// What a [`Call`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Method {
    /// `tools/call`.
    CallTool,
    /// `resources/read`, of a resource or a view.
    ReadResource,
    /// `resources/subscribe`, or one URI of `subscriptions/listen`.
    Subscribe,
    /// `prompts/get`.
    GetPrompt,
}

impl Method {
    /// The protocol's name, such as `tools/call`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::CallTool => "tools/call",
            Self::ReadResource => "resources/read",
            Self::Subscribe => "resources/subscribe",
            Self::GetPrompt => "prompts/get",
        }
    }
}

impl Call {
    /// What is asked for.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The name of the tool or the prompt, or the URI of the resource, as the caller wrote it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A short name that is safe to log. For a resource it is not the URI, which holds arguments.
    pub fn label(&self) -> &str {
        match (self.definition(), self.method) {
            (Some(definition), _) => definition.name(),
            (None, Method::ReadResource | Method::Subscribe) => "",
            (None, _) => &self.name[..self.name.floor_char_boundary(64)],
        }
    }

    /// What the name stands for. It is `None` if there is no such thing, or it is hidden from the caller.
    pub fn definition(&self) -> Option<&Definition> {
        self.definition.as_deref()
    }

    /// The context that the handler will get.
    pub fn cx(&self) -> &Ctx {
        &self.cx
    }

    /// The arguments, or the variables of a resource's URI. Nothing has checked them yet.
    pub fn arguments(&self) -> &Object {
        &self.arguments
    }

    /// The arguments, to change. They are checked after all middleware has run.
    pub fn arguments_mut(&mut self) -> &mut Object {
        &mut self.arguments
    }

    /// How often the client has repeated this call to answer questions, from 0.
    pub fn round(&self) -> u32 {
        self.cx.0.setup.rounds.as_ref().map_or(0, |rounds| rounds.round())
    }

    /// Whether this is a task that is run again, because its process died. It has no headers.
    pub fn is_rerun(&self) -> bool {
        self.cx.0.setup.task.as_ref().is_some_and(|task| task.is_rerun)
    }

    /// Hands a value to later middleware and the handler, which get it from [`Ctx::provided`].
    pub fn provide<T: Send + Sync + 'static>(&mut self, value: T) {
        self.cx.provide(Box::new(value));
    }
}

// Arguments may be secret, and must not reach a log by accident.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.method).field(&self.name).finish()
    }
}
