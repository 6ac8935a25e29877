//! Definitions: the builders that users write, and the entries that a server makes of them.
//!
//! A handler's types are erased here, at `define_*`. All that is compiled once per handler is the
//! closure in [`erase`], so keep that small: it decides how long an edit takes to rebuild.

/// The builder methods that every kind of definition has. Each keeps its list entry in `listing`,
/// and what the pipeline knows of it in `definition`.
macro_rules! described {
    ($builder:ident) => {
        impl $builder {
            /// Sets the name that people see.
            pub fn title(mut self, title: impl Into<String>) -> Self {
                self.listing.title = Some(title.into());
                self
            }

            /// Says what it is for. Models choose by this text.
            pub fn description(mut self, description: impl Into<String>) -> Self {
                let description: String = description.into();
                self.listing.description = Some(description.into());
                self
            }

            /// Adds an icon.
            pub fn icon(mut self, icon: impl Into<crate::Icon>) -> Self {
                self.listing.icons.get_or_insert_default().push(icon.into().0);
                self
            }

            /// Adds an entry to the `_meta` of its list entry.
            pub fn meta(
                mut self,
                key: impl Into<String>,
                value: impl Into<serde_json::Value>,
            ) -> Self {
                self.listing.meta.get_or_insert_default().insert(key.into(), value.into());
                self
            }

            /// Adds a label for [filters](crate::Server::filter) and middleware. Clients do not see it.
            pub fn tag(mut self, tag: impl Into<String>) -> Self {
                self.definition.tags.push(tag.into());
                self
            }

            /// Lets only a caller with all of these scopes use it. Others get HTTP 403, with a challenge
            /// that has an OAuth client ask for them. It is still listed for them: to hide it, see
            /// [`Server::filter`](crate::Server::filter).
            pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
                self.definition.scopes.extend(scopes.into_iter().map(Into::into));
                self
            }

            /// Lets a caller who has not signed in use it, on a server that has a verifier. Such callers
            /// then see the lists too, and are asked to sign in for anything else.
            #[cfg(feature = "oauth")]
            pub fn allow_anonymous(mut self) -> Self {
                self.definition.anonymous = true;
                self
            }

            /// Runs [middleware](crate::pipeline) around each use of it, inside the server's own.
            pub fn around(mut self, middleware: impl crate::pipeline::Middleware) -> Self {
                self.definition.layers.push(std::sync::Arc::new(middleware));
                self
            }
        }

        impl std::fmt::Debug for $builder {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($builder)).field(&self.listing.name).finish()
            }
        }
    };
}

mod completion;
mod handler;
mod header_params;
mod long;
mod prompt;
mod reply;
mod resource;
mod tool;
mod tool_schemas;
mod uri;
mod uri_template;
mod view;

use std::sync::Arc;

use futures::future::BoxFuture;

pub(crate) use completion::Completions;
pub use completion::Partial;
use handler::{Erase, Handler, erase};
pub(crate) use long::{STILL_RUNNING, needs_tasks};
pub(crate) use prompt::PromptEntry;
pub use prompt::{Prompt, define_prompt};
pub use reply::{Reply, ToolOutput};
pub(crate) use reply::{Travels, Verbatim};
pub(crate) use resource::ResourceEntry;
pub use resource::{Resource, ResourceOutput, define_resource};
pub(crate) use tool::ToolEntry;
pub use tool::{Tool, Visibility, define_tool};
pub(crate) use uri::normalize_uri;
pub(crate) use uri_template::Spellings;
pub(crate) use view::ViewEntry;
pub use view::{App, DisplayMode, Permission, View, define_app};

use crate::auth::check_scope_names;
use crate::pipeline::Definition;
use crate::schema::ValidationError;
use crate::{Ctx, Error, Result};

/// A handler at work.
pub(crate) type Work<T> = BoxFuture<'static, Result<T>>;

/// A callback that takes no input.
pub(crate) type Callback<T> = Box<dyn Fn(Ctx) -> Work<T> + Send + Sync>;

fn finish(definition: Definition) -> Result<Arc<Definition>, String> {
    check_scope_names(&definition.scopes).map_err(|problem| format!("needs {problem}"))?;
    if definition.anonymous && !definition.scopes.is_empty() {
        return Err("has both `scopes` and `allow_anonymous`: take one of them out".into());
    }
    Ok(Arc::new(definition))
}

fn invalid_arguments(error: ValidationError) -> Error {
    Error::invalid(error.about("argument"))
}
