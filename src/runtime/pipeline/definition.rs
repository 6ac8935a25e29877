//! What filters and middleware know of a tool, a resource or a prompt.

use std::fmt;
use std::sync::atomic::AtomicU32;

use super::Layer;
use crate::{Ctx, Result};

/// A tool, a resource, a prompt or a view, as [`Server::filter`](crate::Server::filter) and middleware
/// see it.
pub struct Definition {
    pub(crate) kind: DefinitionKind,
    pub(crate) name: String,
    pub(crate) tags: Vec<String>,
    pub(crate) scopes: Vec<String>,
    pub(crate) read_only: bool,
    /// Set on the tools that finish long calls: a filter that hid them would strand those calls.
    pub(crate) unfiltered: bool,
    /// Whether a caller who has not signed in may use it.
    pub(crate) anonymous: bool,
    pub(crate) layers: Vec<Layer>,
    /// How many threads are inside its handler at this moment. A handler that blocks is named by it.
    pub(crate) on_threads: AtomicU32,
}

/// The kinds of [`Definition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DefinitionKind {
    /// A tool.
    Tool,
    /// A resource or a template.
    Resource,
    /// A prompt.
    Prompt,
    /// A tool's view. It has the tool's name and tags. A filter is asked about the tool instead.
    View,
}

impl Definition {
    pub(crate) fn new(kind: DefinitionKind, name: &str) -> Self {
        let (tags, scopes, layers, on_threads) = Default::default();
        let read_only = kind != DefinitionKind::Tool;
        Self {
            kind,
            name: name.to_owned(),
            tags,
            scopes,
            read_only,
            unfiltered: false,
            anonymous: false,
            layers,
            on_threads,
        }
    }

    /// Its kind.
    pub fn kind(&self) -> DefinitionKind {
        self.kind
    }

    /// The name that it was defined with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its tags.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Whether `tag` is among its tags.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    /// The scopes that a caller needs.
    pub fn scopes(&self) -> &[String] {
        &self.scopes
    }

    /// Whether a caller who has not signed in may use it.
    pub fn allows_anonymous(&self) -> bool {
        self.anonymous
    }

    /// False only for a tool that is not marked [`read_only`](crate::Tool::read_only).
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }
}

impl Ctx {
    /// The check that no call gets around.
    pub(crate) fn require_access(&self, definition: &Definition) -> Result<()> {
        #[cfg(feature = "oauth")]
        self.check_guest(Some(definition))?;
        self.require_scopes(&definition.scopes)
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Definition").field(&self.kind).field(&self.name).finish()
    }
}
