//! Testing a server in process. See [`Server::test_client`](crate::Server::test_client).

mod result;
mod script;
#[cfg(not(without = "tasks"))]
mod task;

use std::fmt;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, HeaderName, HeaderValue, Request};
use rmcp::model::{ArgumentInfo, CompleteRequestParams, Reference};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;

pub use result::{TestError, ToolResult};
#[cfg(not(without = "tasks"))]
pub use task::TestTask;

use self::script::{Recorder, Script};
use crate::auth::Authenticator;
use crate::call::{Caller, Retry, Transport};
use crate::engine::{Answered, Engine, Round, Subscriptions, ToolAnswer};
use crate::handle::{Change, List};
use crate::{Contents, Disclosure, Identity, Object, PromptMessage, ServerError, lock};

const MAX_ROUNDS: usize = 100;

type Result<T> = std::result::Result<T, TestError>;
type Started = (Arc<Engine>, Option<Arc<Authenticator>>);

/// Calls a server in process, with the verifier, the middleware and the checks of a real request.
/// Tower layers and routes are not involved.
///
/// It asks as a 2026 client does, so a handler with questions runs again from the top for each round.
/// The methods that set up a client return a new one for the same server.
#[derive(Clone)]
pub struct TestClient {
    server: std::result::Result<Started, ServerError>,
    changes: Option<Arc<Mutex<broadcast::Receiver<Change>>>>,
    masked: bool,
    identity: Option<Arc<Identity>>,
    headers: Vec<(String, String)>,
    script: Script,
}

impl TestClient {
    pub(crate) fn new(server: std::result::Result<Started, ServerError>) -> Self {
        let changes =
            server.as_ref().ok().map(|(engine, _)| Arc::new(Mutex::new(engine.handle.changes())));
        Self {
            server,
            changes,
            masked: false,
            identity: None,
            headers: Vec::new(),
            script: Script::default(),
        }
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut client = self.clone();
        change(&mut client);
        client
    }

    /// A client that calls as `identity`, without asking the server's verifier.
    #[must_use]
    pub fn identity(&self, identity: Identity) -> Self {
        self.with(|client| client.identity = Some(Arc::new(identity)))
    }

    /// A client that sends this HTTP header, in place of any of that name that this one sends.
    #[must_use]
    pub fn header(&self, name: &str, value: &str) -> Self {
        self.with(|client| client.headers.push((name.to_owned(), value.to_owned())))
    }

    /// A client that sees internal errors as a release build shows them: as a reference to the log.
    #[must_use]
    pub fn masked(&self) -> Self {
        self.with(|client| client.masked = true)
    }

    /// A client that accepts the question `key`. The answer is a form's data, the text of a sampling,
    /// or a list of root URIs. For a confirmation it is `true` or `false`.
    #[must_use]
    pub fn answer(&self, key: &str, answer: impl Into<Value>) -> Self {
        self.with(|client| client.script.answer(key, answer.into()))
    }

    /// A client that declines the form or the confirmation `key`.
    #[must_use]
    pub fn decline(&self, key: &str) -> Self {
        self.answer(key, false)
    }

    /// A client that supports no questions at all, as many hosts do not.
    #[must_use]
    pub fn without_questions(&self) -> Self {
        self.with(|client| client.script.mute = true)
    }

    /// Calls a tool. A result with `isError` is not an `Err`: see [`ToolResult`].
    pub async fn call_tool(&self, name: &str, arguments: impl Serialize) -> Result<ToolResult> {
        let (engine, arguments) = (self.engine()?, to_object(arguments)?);
        let recorder = Arc::new(Recorder::default());
        let call = |caller, retry| engine.call_tool(caller, name, arguments.clone(), retry);
        let task_only = engine
            .handle
            .read()
            .tools
            .get(name)
            .is_some_and(|it| it.long.is_some_and(|long| long.task_only));
        let client = self.with(|client| client.script.takes_tasks = task_only);
        let (result, questions) = match client.converse(&recorder, call).await? {
            (ToolAnswer::Result(result), questions) => (result, questions),
            #[cfg(not(without = "tasks"))]
            (ToolAnswer::Task(task), _) => {
                return self.task(name, task["taskId"].as_str().unwrap_or_default()).wait().await;
            }
        };
        let travels = engine.handle.read().tools.get(name).map(|tool| tool.schemas.travels);
        Ok(ToolResult::new(result, travels, recorder.take(), questions))
    }

    /// Reads a resource or a view.
    pub async fn read_resource(&self, uri: &str) -> Result<Vec<Contents>> {
        let engine = self.engine()?;
        Ok(self
            .converse(&Arc::default(), |caller, retry| engine.read_resource(caller, uri, retry))
            .await?
            .0)
    }

    /// Asks to subscribe to a resource, to see whether the server allows it.
    pub async fn subscribe(&self, uri: &str) -> Result<()> {
        let recorder = Arc::<Recorder>::default();
        let caller = self.caller(&recorder).await?.into();
        recorder.with_status(self.engine()?.subscribe(caller, uri, &Subscriptions::default()).await)
    }

    /// Gets a prompt. Arguments that are not strings are sent as their JSON, as a host would.
    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: impl Serialize,
    ) -> Result<Vec<PromptMessage>> {
        let (engine, mut arguments) = (self.engine()?, to_object(arguments)?);
        arguments.retain(|_, value| !value.is_null());
        for value in arguments.values_mut().filter(|value| !value.is_string()) {
            *value = value.to_string().into();
        }
        let get = |caller, retry| engine.get_prompt(caller, name, arguments.clone(), retry);
        let (result, _) = self.converse(&Arc::default(), get).await?;
        Ok(result.messages.into_iter().map(PromptMessage).collect())
    }

    /// The suggestions for a prompt's argument, once `typed` is typed.
    pub async fn complete_prompt(
        &self,
        name: &str,
        argument: &str,
        typed: &str,
    ) -> Result<Vec<String>> {
        self.complete(Reference::for_prompt(name), argument, typed).await
    }

    /// The suggestions for a variable of a URI template, once `typed` is typed.
    pub async fn complete_resource(
        &self,
        template: &str,
        variable: &str,
        typed: &str,
    ) -> Result<Vec<String>> {
        self.complete(Reference::for_resource(template), variable, typed).await
    }

    async fn complete(&self, reference: Reference, name: &str, typed: &str) -> Result<Vec<String>> {
        let params = CompleteRequestParams::new(reference, ArgumentInfo::new(name, typed));
        let recorder = Arc::<Recorder>::default();
        let completed = self.engine()?.complete(self.caller(&recorder).await?, params).await;
        Ok(recorder.with_status(completed)?.completion.values)
    }

    /// All that the server advertises, in a stable order, for a snapshot test: `server` (without its
    /// version), `instructions`, `tools`, `resources`, `resourceTemplates` and `prompts`.
    pub async fn listing(&self) -> Result<Value> {
        let engine = self.engine()?;
        let mut listing =
            json!({ "server": engine.info.server_info, "instructions": engine.info.instructions });
        if let Value::Object(server) = &mut listing["server"] {
            server.shift_remove("version");
        }
        for kind in ["tools", "resources", "resourceTemplates", "prompts"] {
            let (mut all, mut cursor) = (Vec::new(), None);
            loop {
                let caller = self.caller(&Arc::default()).await?;
                let page = match kind {
                    "tools" => json!(engine.list_tools(caller, cursor).await?),
                    "resources" => json!(engine.list_resources(caller, cursor).await?),
                    "prompts" => json!(engine.list_prompts(caller, cursor).await?),
                    _ => json!(engine.list_templates(caller, cursor).await?),
                };
                all.extend(page[kind].as_array().into_iter().flatten().cloned());
                cursor = page["nextCursor"].as_str().map(str::to_owned);
                if cursor.is_none() {
                    break;
                }
            }
            listing[kind] = all.into();
        }
        Ok(listing)
    }

    /// Takes all change notifications since the last time, up to the latest 256 and whoever they are
    /// for: `tools`, `resources` or `prompts` for a list, and the URI for an updated resource.
    pub fn notices(&self) -> Vec<String> {
        self.take_changes(|_| true)
    }

    /// [`TestClient::notices`], but only those that this client's filters and scopes let it hear.
    pub async fn notifications(&self) -> Result<Vec<String>> {
        let engine = self.engine()?;
        let cx = engine.audience(self.caller(&Arc::default()).await?.into());
        Ok(self.take_changes(|change| engine.concerns(change, &cx)))
    }

    fn take_changes(&self, keep: impl Fn(&Change) -> bool) -> Vec<String> {
        let Some(changes) = &self.changes else {
            return Vec::new();
        };
        let (mut changes, mut names) = (lock(changes), Vec::new());
        while !changes.is_empty() {
            names.extend(changes.try_recv().ok().filter(&keep).map(|change| match change {
                Change::List(List::Tools, _) => "tools".to_owned(),
                Change::List(List::Resources, _) => "resources".to_owned(),
                Change::List(List::Prompts, _) => "prompts".to_owned(),
                Change::Updated { uri, .. } => uri.to_string(),
                Change::Missed => "missed".to_owned(),
            }));
        }
        names
    }

    fn engine(&self) -> Result<&Arc<Engine>> {
        self.server.as_ref().map(|(engine, _)| engine).map_err(TestError::new)
    }

    /// Repeats a request until it needs no more answers. Also gives the questions that were asked.
    async fn converse<T, Fut: Future<Output = Answered<Round<T>>>>(
        &self,
        recorder: &Arc<Recorder>,
        request: impl Fn(Caller, Retry) -> Fut,
    ) -> Result<(T, Object)> {
        let (mut retry, mut asked) = (Retry::default(), Object::new());
        for _ in 0..MAX_ROUNDS {
            match recorder.with_status(request(self.caller(recorder).await?, retry).await)? {
                Round::Done(result) => return Ok((result, asked)),
                Round::InputRequired(questions) => {
                    retry = self.script.reply(questions, &mut asked)?
                }
            }
        }
        Err(TestError::new(format_args!(
            "the handler still asks after {MAX_ROUNDS} rounds: does a question change with each run?"
        )))
    }

    async fn caller(&self, recorder: &Arc<Recorder>) -> Result<Caller> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let name = HeaderName::try_from(name).map_err(TestError::new)?;
            headers.insert(name, HeaderValue::try_from(value).map_err(TestError::new)?);
        }
        let (mut http, ()) =
            Request::post(crate::MCP_PATH).body(()).map_err(TestError::new)?.into_parts();
        http.headers = headers;
        let identity = match (&self.identity, &self.server) {
            (None, Ok((engine, Some(verifier)))) => engine.identify(verifier, &mut http).await?,
            (identity, _) => identity.clone(),
        };
        let meta = to_object(json!({
            "io.modelcontextprotocol/clientInfo": { "name": "test-client", "version": "0" },
            "io.modelcontextprotocol/clientCapabilities": self.script.capabilities(),
            "io.modelcontextprotocol/logLevel": "debug",
            "progressToken": 0,
        }))?;
        let mut policy = self.engine()?.policy;
        policy.internal_errors = match policy.internal_errors {
            _ if self.masked => Disclosure::Masked,
            // A test compares the text, so the note for people stays out of it.
            Disclosure::Marked => Disclosure::Full,
            other => other,
        };
        let cancel = CancellationToken::new();
        Ok(Caller {
            modern: true,
            meta,
            request_id: None,
            transport: Transport::InProcess,
            policy,
            link: recorder.clone(),
            http: Some(http),
            identity,
            cancel,
        })
    }
}

impl fmt::Debug for TestClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestClient").finish_non_exhaustive()
    }
}

fn to_object(arguments: impl Serialize) -> Result<Object> {
    match serde_json::to_value(arguments).map_err(TestError::new)? {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Object::new()),
        other => {
            Err(TestError::new(format_args!("arguments must be an object or `()`, not {other}")))
        }
    }
}
