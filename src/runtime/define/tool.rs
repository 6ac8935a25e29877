//! Tools.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{self, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::long::LongRunning;
use super::reply::{OutputType, RawReply};
use super::tool_schemas::{Declared, LazySchemas};
use super::{App, Handler, ToolOutput, View, ViewEntry, erase, finish, invalid_arguments};
use crate::pipeline::{Call, Definition, DefinitionKind, Middleware, Next, Outcome};
use crate::schema::InputType;
use crate::{Ctx, Error, Object, Result};

/// A function that a model or a view can call. Made by [`define_tool`].
#[must_use]
pub struct Tool {
    pub(crate) listing: model::Tool,
    handler: Handler<RawReply>,
    pub(super) declared: Declared,
    view: Option<(View, App)>,
    visibility: Option<Vec<&'static str>>,
    timeout: Option<Duration>,
    pub(super) definition: Definition,
}

/// Who may call a tool. The host enforces this, so it is not access control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// The model.
    Model,
    /// This server's views.
    App,
}

/// Defines the tool `name`, run by an `async fn(Input, Ctx) -> Result<Output>`.
///
/// `Input` is a struct of the arguments, or `()` for none. See [`ToolOutput`] for `Output`.
#[inline(always)]
pub fn define_tool<I, O, E, Fut>(
    name: impl Into<String>,
    handler: impl Fn(I, Ctx) -> Fut + Send + Sync + 'static,
) -> Tool
where
    I: DeserializeOwned + JsonSchema,
    O: ToolOutput,
    E: Into<Error>,
    Fut: Future<Output = Result<O, E>> + Send + 'static,
{
    Tool::new(name.into(), erase(handler), InputType::of::<I>(), O::TYPE)
}

described!(Tool);

impl Tool {
    fn new(
        name: String,
        handler: Handler<RawReply>,
        input_type: InputType,
        output_type: OutputType,
    ) -> Self {
        Self {
            definition: Definition::new(DefinitionKind::Tool, &name),
            listing: model::Tool::new_with_raw(name, None, Object::new()),
            handler,
            declared: Declared {
                input_type,
                output_type,
                input_schema: None,
                output_schema: None,
                confirms_by_token: false,
                long: None,
            },
            view: None,
            visibility: None,
            timeout: None,
        }
    }

    fn annotations(&mut self) -> &mut ToolAnnotations {
        self.listing.annotations.get_or_insert_default()
    }

    /// Tells hosts that the tool changes nothing, and so destroys nothing.
    pub fn read_only(mut self) -> Self {
        self.annotations().read_only_hint = Some(true);
        self.annotations().destructive_hint = Some(false);
        self
    }

    /// Tells hosts that the tool makes changes, and whether they may delete or overwrite.
    pub fn destructive(mut self, destructive: bool) -> Self {
        self.annotations().read_only_hint = Some(false);
        self.annotations().destructive_hint = Some(destructive);
        self
    }

    /// Tells hosts that repeating a call has no further effect.
    pub fn idempotent(mut self) -> Self {
        self.annotations().idempotent_hint = Some(true);
        self
    }

    /// Tells hosts whether the tool reaches the outside world, as a web search does.
    pub fn open_world(mut self, open_world: bool) -> Self {
        self.annotations().open_world_hint = Some(open_world);
        self
    }

    /// Says who may call the tool. Without this, both the model and views may.
    pub fn visibility(mut self, callers: impl IntoIterator<Item = Visibility>) -> Self {
        let names = callers.into_iter().map(|caller| match caller {
            Visibility::Model => "model",
            Visibility::App => "app",
        });
        self.visibility = Some(names.collect());
        self
    }

    /// Lets [`Ctx::confirm`] work with a client that cannot ask its user. The call then fails, saying what
    /// would happen, with a signed token, and goes ahead when the model repeats it with that token.
    ///
    /// This guards against a model's slip. It is no proof that a person agreed.
    pub fn confirm_by_token(mut self) -> Self {
        self.declared.confirms_by_token = true;
        self
    }

    /// Stops a call that takes longer than this, in place of the server's call timeout.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Publishes this JSON Schema, untouched, in place of the input type's. Arguments are checked
    /// against it. The handler may take them as a [`Value`].
    pub fn input_schema(mut self, schema: Value) -> Self {
        self.declared.input_schema = Some(schema);
        self
    }

    /// Publishes this JSON Schema, untouched, in place of the output type's. It describes an object,
    /// and the output is sent as that object.
    pub fn output_schema(mut self, schema: Value) -> Self {
        self.declared.output_schema = Some(schema);
        self
    }

    /// Gives the tool a view. `chapplin gen` writes this call for a tool with a `.tsx` twin.
    pub fn view(mut self, view: View, app: App) -> Self {
        self.view = Some((view, app));
        self
    }

    pub(crate) fn build(mut self, warnings: &mut Vec<String>) -> Result<ToolEntry, String> {
        let mut listing = self.listing;
        let name = listing.name.to_string();
        let about = |problem: String| format!("the tool `{name}` {problem}");
        if name.is_empty() {
            return Err("a tool has an empty name".into());
        }
        if name.len() > 64 || !name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c))
        {
            let rule = "has a name that hosts may refuse: use up to 64 of `A-Z a-z 0-9 _ -`";
            warnings.push(about(rule.into()));
        }

        // Claude's directory reads the title there.
        if let Some(title) = &listing.title {
            listing.annotations.get_or_insert_default().title = Some(title.clone());
        }
        let read_only = listing.annotations.as_ref().and_then(|hints| hints.read_only_hint);
        self.definition.read_only = read_only == Some(true);
        let definition = finish(self.definition).map_err(about)?;

        let Declared { confirms_by_token, long, .. } = self.declared;
        let (schemas, found) = self.declared.check().map_err(about)?;
        warnings.extend(found.into_iter().map(about));

        if let Some(visibility) = self.visibility {
            set_ui(&mut listing, "visibility", visibility.into());
        }
        let view =
            self.view.map(|(view, app)| Arc::new(ViewEntry::new(&listing, &definition, view, app)));
        Ok(ToolEntry {
            listing,
            handler: self.handler,
            schemas,
            view,
            timeout: self.timeout,
            confirms_by_token,
            long,
            definition,
            group: None,
        })
    }
}

/// A tool that is ready to be listed and called.
pub(crate) struct ToolEntry {
    /// Without its schemas.
    listing: model::Tool,
    handler: Handler<RawReply>,
    pub schemas: LazySchemas,
    pub view: Option<Arc<ViewEntry>>,
    pub timeout: Option<Duration>,
    pub confirms_by_token: bool,
    pub long: Option<LongRunning>,
    pub definition: Arc<Definition>,
    /// The set that it was added with, at run time.
    pub group: Option<String>,
}

impl ToolEntry {
    pub fn name(&self) -> &str {
        &self.listing.name
    }

    pub fn is_idempotent(&self) -> bool {
        self.listing.annotations.as_ref().is_some_and(|it| it.idempotent_hint == Some(true))
    }

    pub fn listing(&self) -> model::Tool {
        let mut listing = self.listing.clone();
        listing.input_schema = self.schemas.listed_input.clone();
        listing.output_schema = self.schemas.output.clone();
        if let Some(view) = &self.view {
            let uri = Value::from(view.uri());
            set_ui(&mut listing, "resourceUri", uri.clone());
            // Hosts that predate the `ui` object read this key.
            listing.meta.get_or_insert_default().insert("ui/resourceUri".into(), uri);
        }
        listing
    }
}

impl Middleware for ToolEntry {
    async fn handle(&self, Call { cx, arguments, .. }: Call, _: Next) -> Result<Outcome> {
        cx.require_access(&self.definition)?;
        self.long.map_or(Ok(()), |long| long.check_client(&cx))?;
        let schemas = &*self.schemas;
        let checker = cx.0.caller.policy.check_outputs.then(|| schemas.output_checker()).flatten();
        let input = schemas.input.accept(arguments).map_err(invalid_arguments)?;
        #[cfg(not(without = "tasks"))]
        let starting = self.long.map(|long| long.start(cx.clone()));
        let work = (self.handler)(input, cx)
            .map_err(|error| invalid_arguments(schemas.input.explain(error)))?;
        #[cfg(not(without = "tasks"))]
        if let Some(starting) = starting {
            Box::pin(starting).await?;
        }
        let result = work.await?.into_result(schemas.travels)?;
        if let (Some(checker), Some(output)) = (checker, &result.structured_content)
            && let Err(error) = checker.check(output)
        {
            let (name, error) = (self.name(), error.about("output field"));
            return Err(Error::internal(format!("`{name}` broke its own output schema: {error}")));
        }
        Ok(Outcome::Tool(result))
    }
}

fn set_ui(listing: &mut model::Tool, key: &str, value: Value) {
    let ui = listing.meta.get_or_insert_default().entry("ui").or_insert(Value::Null);
    if !ui.is_object() {
        *ui = Object::new().into();
    }
    ui[key] = value;
}
