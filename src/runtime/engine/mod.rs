//! Answers requests from the definitions. It knows nothing of transports: HTTP, stdio and the test
//! client all hand it a [`Caller`].

mod complete;
mod lists;
mod lookup;
#[cfg(feature = "oauth")]
pub(crate) mod public;
#[cfg(feature = "postgres")]
mod replicas;
mod run;
#[cfg(not(without = "search"))]
mod search;
#[cfg(not(without = "skills"))]
mod skills;
mod subscriptions;
#[cfg(not(without = "tasks"))]
mod tasks;

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ErrorCode, GetPromptResult, InputRequiredResult, ServerConfig};
use serde_json::Value;

pub(crate) use lookup::Filter;
#[cfg(not(without = "search"))]
pub(crate) use search::{Searched, search_tools};
#[cfg(not(without = "skills"))]
pub(crate) use skills::{SkillFile, define_skill};
pub(crate) use subscriptions::{Listener, Subscriptions};
#[cfg(not(without = "tasks"))]
pub(crate) use tasks::{Tasks, task_tools};

use self::run::{Request, Target};
use crate::auth::Authenticator;
use crate::call::{
    Binding, Caller, Confirmations, Retry, Setup, Shared, TOKEN_ARGUMENT, Transport,
};
use crate::define::{Callback, ToolEntry};
use crate::error::Expose;
#[cfg(without = "tasks")]
pub(crate) use crate::left_out::tasks::Tasks;
use crate::pipeline::{Layer, Method, Outcome};
use crate::{
    Contents, Ctx, Error, ErrorKind, Handle, Identity, Object, Options, Policy, Refusal, Result,
};

/// The longest URI that is matched against templates, in bytes.
const MAX_URI_LENGTH: usize = 8192;

/// What a request is answered with.
pub(crate) type Answered<T> = Result<T, ErrorData>;

/// The result of a request whose handler may ask questions.
pub(crate) enum Round<T> {
    Done(T),
    /// The client is to repeat its request with answers.
    InputRequired(InputRequiredResult),
}

/// What a tool call gives, once it has no more questions.
pub(crate) enum ToolAnswer {
    Result(CallToolResult),
    /// A new task, as `tasks/get` would give it. Only a client with the extension gets one.
    #[cfg(not(without = "tasks"))]
    Task(Value),
}

/// Ends once the definitions that come from elsewhere are in, or have had their time.
pub(crate) type Startup = futures::future::Shared<futures::future::BoxFuture<'static, ()>>;

pub(crate) struct Engine {
    pub info: ServerConfig,
    pub handle: Handle,
    pub shared: Arc<Shared>,
    pub tasks: Arc<Tasks>,
    /// The call log, metrics and tracing. They see even the calls that there is no room for.
    pub observers: Vec<Layer>,
    pub middleware: Vec<Layer>,
    pub filters: Vec<Filter>,
    pub exposed: Arc<[Expose]>,
    pub before_tools_list: Option<Callback<()>>,
    pub startup: Option<Startup>,
    #[cfg(not(without = "search"))]
    pub has_search: bool,
    #[cfg(not(without = "skills"))]
    pub skills: Vec<rmcp::model::Skill>,
    pub page_size: usize,
    pub options: Options,
    pub policy: Policy,
}

impl Engine {
    /// Gives `None` for a guest, and marks the request as a guest's.
    pub async fn identify(
        &self,
        verifier: &Authenticator,
        request: &mut Parts,
    ) -> Result<Option<Arc<Identity>>, Refusal> {
        let checked = verifier.check(&request.headers, &request.uri).await;
        #[cfg(feature = "oauth")]
        if checked.as_ref().is_err_and(|refusal| self.admit_guest(request, refusal)) {
            return Ok(None);
        }
        checked.map(|identity| Some(Arc::new(identity)))
    }

    pub async fn call_tool(
        self: &Arc<Self>,
        caller: Caller,
        name: &str,
        arguments: Object,
        retry: Retry,
    ) -> Answered<Round<ToolAnswer>> {
        let caller = Arc::new(caller);
        #[cfg(not(without = "search"))]
        let (real_name, real_arguments) = match self.has_search && name == search::CALL_TOOL {
            true => Box::pin(self.forwarded(&caller, &arguments)).await.unzip(),
            false => (None, None),
        };
        #[cfg(not(without = "search"))]
        let (name, arguments) =
            (real_name.as_deref().unwrap_or(name), real_arguments.unwrap_or(arguments));
        let found = self.discover_tool(&caller, name).await;
        #[cfg(not(without = "tasks"))]
        if let Ok(Some(tool)) = &found
            && tool.long.is_some()
        {
            return Box::pin(self.call_long_tool(tool.clone(), caller, arguments, retry)).await;
        }
        let (request, target) =
            self.tool_call(caller, name, found, arguments, retry, Setup::default());
        tool_answer(self.run(request, target).await)
    }

    fn tool_call(
        &self,
        caller: Arc<Caller>,
        name: &str,
        found: Result<Option<Arc<ToolEntry>>>,
        mut arguments: Object,
        retry: Retry,
        setup: Setup,
    ) -> (Request, Target) {
        let method = Method::CallTool;
        let tool = found.as_ref().ok().and_then(Option::as_ref);

        let confirmations = tool.filter(|tool| tool.confirms_by_token).map(|_| {
            let token = arguments.shift_remove(TOKEN_ARGUMENT);
            let binding =
                Binding::new(method.as_str(), name, &arguments, caller.identity.as_deref());
            Confirmations::resume(&self.shared.codec, binding, token)
        });
        let setup = Setup { confirmations, ..setup };
        let mut request = self.request(caller, method, name, arguments, retry, setup);
        let target =
            match found.map(|tool| tool.filter(|it| self.shows(&it.definition, request.cx()))) {
                Ok(Some(tool)) => {
                    self.check_headers(&tool, &mut request);
                    Target { timeout: tool.timeout, ..Target::of(tool.definition.clone(), tool) }
                }
                Ok(None) => Target::failing(unknown("tool", name, "tools/list")),
                Err(error) => Target::failing(error),
            };
        (request, target)
    }

    /// A tool that the caller does not know may yet appear once `before_tools_list` has run.
    async fn discover_tool(
        &self,
        caller: &Arc<Caller>,
        name: &str,
    ) -> Result<Option<Arc<ToolEntry>>> {
        let find = || self.handle.read().tools.get(name).cloned();
        self.started_unless(|| find().is_some()).await;
        if let Some(prepare) = &self.before_tools_list {
            let cx = self.context(caller.clone());
            if !find().is_some_and(|tool| self.shows(&tool.definition, &cx)) {
                self.run_callback(&cx, "tools/call", async { prepare(cx.clone()).await }).await?;
            }
        }
        Ok(find())
    }

    pub async fn started(&self) {
        self.started_unless(|| false).await;
    }

    /// A request for a definition that is already there does not wait for the others.
    async fn started_unless(&self, is_known: impl FnOnce() -> bool) {
        if let Some(startup) = self.startup.as_ref().filter(|it| it.peek().is_none() && !is_known())
        {
            startup.clone().await;
        }
    }

    pub async fn get_prompt(
        &self,
        caller: Caller,
        name: &str,
        arguments: Object,
        retry: Retry,
    ) -> Answered<Round<GetPromptResult>> {
        self.started_unless(|| self.handle.read().prompts.contains_key(name)).await;
        let request = self.request(
            caller.into(),
            Method::GetPrompt,
            name,
            arguments,
            retry,
            Setup::default(),
        );
        let prompt = self.find_prompt(name, request.cx());
        let description = prompt.as_ref().ok().and_then(|it| it.listing.description.clone());
        let target =
            prompt.map_or_else(Target::failing, |it| Target::of(it.definition.clone(), it));
        match self.run(request, target).await.map_err(|error| error.into_protocol(None))? {
            Outcome::Prompt(messages) => {
                let mut result =
                    GetPromptResult::new(messages.into_iter().map(|it| it.0).collect());
                result.description = description;
                Ok(Round::Done(result))
            }
            other => input_required(other),
        }
    }

    pub async fn read_resource(
        &self,
        caller: Caller,
        uri: &str,
        retry: Retry,
    ) -> Answered<Round<Vec<Contents>>> {
        check_uri(uri)?;
        self.started_unless(|| self.owner_of(uri).is_some()).await;
        let setup = Setup { resource_uri: Some(uri.to_owned()), ..Setup::default() };
        let mut request =
            self.request(caller.into(), Method::ReadResource, uri, Object::new(), retry, setup);
        let target = self.resource_target(&mut request).unwrap_or_else(|| {
            Target::failing(Error::new(ErrorKind::Unknown, format_args!("no resource is at {uri}")))
        });
        match self.run(request, target).await.map_err(|error| error.into_protocol(Some(uri)))? {
            Outcome::Resource(contents) => Ok(Round::Done(contents)),
            other => input_required(other),
        }
    }

    /// A context for work that cannot ask a 2026 client anything.
    fn context(&self, caller: Arc<Caller>) -> Ctx {
        Ctx::new(self.shared.clone(), caller, Setup::default())
    }

    fn check_headers(&self, tool: &ToolEntry, request: &mut Request) {
        let (caller, headers) = (&request.cx().0.caller, request.cx().headers());
        // A client that goes through `call_tool` has not seen the real tool's headers.
        #[cfg(not(without = "search"))]
        if self.has_search && headers.get("mcp-name").is_some_and(|it| it == search::CALL_TOOL) {
            return;
        }
        if caller.modern
            && caller.transport == Transport::Http
            && let Err(problem) =
                tool.schemas.header_params.check(headers, request.call.arguments())
        {
            let error = ErrorData::new(ErrorCode::HEADER_MISMATCH, problem, None);
            request.refusal.get_or_insert(Error::protocol(error));
        }
    }
}

fn tool_answer(outcome: Result<Outcome>) -> Answered<Round<ToolAnswer>> {
    let result = match outcome {
        Ok(Outcome::Tool(result)) => result,
        Ok(other) => return input_required(other),
        Err(error) => error.into_tool_result()?,
    };
    Ok(Round::Done(ToolAnswer::Result(result)))
}

fn input_required<T>(outcome: Outcome) -> Answered<Round<T>> {
    if let Outcome::InputRequired(questions) = outcome {
        return Ok(Round::InputRequired(questions));
    }
    let message = "middleware answered with the `Outcome` of another method: check `Call::method`";
    tracing::error!("{message}");
    Err(ErrorData::internal_error(message, None))
}

fn check_uri(uri: &str) -> Answered<()> {
    if uri.len() > MAX_URI_LENGTH {
        let message = format!("a URI may have at most {MAX_URI_LENGTH} bytes");
        return Err(ErrorData::invalid_params(message, None));
    }
    Ok(())
}

fn unknown(kind: &str, name: &str, list: &str) -> Error {
    let message = format!("no {kind} is named {}: see {list}", quote(name));
    Error::answered_as(ErrorKind::Unknown, ErrorData::invalid_params(message, None))
}

/// The start of a client's text, in quotes, fit for a message.
pub(crate) fn quote(text: &str) -> Value {
    text.chars().take(200).collect::<String>().into()
}
