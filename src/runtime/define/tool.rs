//! Tools.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::model::{self, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::header_params::HeaderParams;
use super::long::LongRunning;
use super::reply::{OutputType, RawReply, Travels};
use super::{App, Handler, ToolOutput, View, ViewEntry, erase, finish, invalid_arguments};
use crate::call::TOKEN_ARGUMENT;
use crate::pipeline::{Call, Definition, DefinitionKind, Middleware, Next, Outcome};
use crate::schema::{Checker, Input, InputType, describe_patterns};
use crate::{Ctx, Error, Object, Result};

/// A function that a model or a view can call. Made by [`define_tool`].
#[must_use]
pub struct Tool {
    pub(crate) listing: model::Tool,
    handler: Handler<RawReply>,
    input_type: InputType,
    output_type: OutputType,
    input_schema: Option<Value>,
    output_schema: Option<Value>,
    view: Option<(View, App)>,
    visibility: Option<Vec<&'static str>>,
    timeout: Option<Duration>,
    confirms_by_token: bool,
    pub(super) long: Option<LongRunning>,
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
    Tool::new(name.into(), erase(handler, O::erase), InputType::of::<I>(), O::output_type())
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
            input_type,
            output_type,
            input_schema: None,
            output_schema: None,
            view: None,
            visibility: None,
            timeout: None,
            confirms_by_token: false,
            long: None,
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
        self.confirms_by_token = true;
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
        self.input_schema = Some(schema);
        self
    }

    /// Publishes this JSON Schema, untouched, in place of the output type's. It describes an object,
    /// and the output is sent as that object.
    pub fn output_schema(mut self, schema: Value) -> Self {
        self.output_schema = Some(schema);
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

        let input = match self.input_schema {
            Some(schema) => Input::written(schema),
            None => Input::of(self.input_type),
        };
        let input = input.map_err(about)?;
        warnings.extend(input.warnings.iter().cloned().map(about));
        listing.input_schema = input.published.clone();
        if self.confirms_by_token {
            add_token_argument(Arc::make_mut(&mut listing.input_schema)).map_err(about)?;
        }

        let is_derived = self.output_schema.is_none();
        let (travels, mut output_schema) = match self.output_schema {
            None => self.output_type.resolve(),
            Some(Value::Object(schema)) if schema.get("type").is_some_and(|t| t == "object") => {
                (Travels::Object, Some(schema))
            }
            Some(_) => {
                return Err(about(
                    r#"needs `"type": "object"` at the root of its output schema"#.into(),
                ));
            }
        };
        output_schema.iter_mut().filter(|_| is_derived).for_each(describe_patterns);
        #[cfg(not(without = "tasks"))]
        if let (Some(_), Some(schema)) = (self.long, &mut output_schema) {
            super::long::allow_still_running(schema).map_err(about)?;
        }
        listing.output_schema = output_schema.map(Arc::new);

        if let Some(visibility) = self.visibility {
            set_ui(&mut listing, "visibility", visibility.into());
        }
        let view =
            self.view.map(|(view, app)| Arc::new(ViewEntry::new(&listing, &definition, view, app)));
        Ok(ToolEntry {
            header_params: HeaderParams::of(&input.published),
            listing,
            handler: self.handler,
            input,
            output: OnceLock::new(),
            travels,
            view,
            timeout: self.timeout,
            confirms_by_token: self.confirms_by_token,
            long: self.long,
            definition,
            group: None,
        })
    }
}

/// A tool that is ready to be listed and called.
pub(crate) struct ToolEntry {
    listing: model::Tool,
    handler: Handler<RawReply>,
    input: Input,
    /// Made at the first call whose policy checks outputs.
    output: OnceLock<Option<Checker>>,
    pub travels: Travels,
    pub view: Option<Arc<ViewEntry>>,
    pub timeout: Option<Duration>,
    pub confirms_by_token: bool,
    pub long: Option<LongRunning>,
    pub definition: Arc<Definition>,
    pub header_params: HeaderParams,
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
        let schema =
            self.listing.output_schema.as_ref().filter(|_| cx.0.caller.policy.check_outputs);
        let checker =
            schema.and_then(|it| self.output.get_or_init(|| Checker::for_output(it)).as_ref());
        let input = self.input.accept(arguments).map_err(invalid_arguments)?;
        #[cfg(not(without = "tasks"))]
        let starting = self.long.map(|long| long.start(cx.clone()));
        let work = (self.handler)(input, cx)
            .map_err(|error| invalid_arguments(self.input.explain(error)))?;
        #[cfg(not(without = "tasks"))]
        if let Some(starting) = starting {
            Box::pin(starting).await?;
        }
        let result = work.await?.into_result(self.travels)?;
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

fn add_token_argument(schema: &mut Object) -> Result<(), String> {
    let description = "Leave this out, unless an earlier call gave a token and the user agreed.";
    let token = json!({ "type": "string", "description": description });
    let properties = schema.entry("properties").or_insert(json!({})).as_object_mut();
    match properties.and_then(|properties| properties.insert(TOKEN_ARGUMENT.into(), token)) {
        Some(_) => {
            Err(format!("confirms by token, so it must rename its argument `{TOKEN_ARGUMENT}`"))
        }
        None => Ok(()),
    }
}
