//! One call, as its handler sees it.

mod answer;
mod confirmation;
mod lifetime;
mod link;
#[cfg(not(without = "questions"))]
mod question;
mod rounds;
#[cfg(not(without = "questions"))]
mod sampling;
#[cfg(not(without = "tasks"))]
mod task;

use std::any::{Any, type_name};
use std::fmt;
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};
use rmcp::ErrorData;
use rmcp::model::RequestStateCodec;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub use answer::{Answer, Root};
pub(crate) use confirmation::{Confirmations, TOKEN_ARGUMENT};
pub(crate) use link::{Caller, Capabilities, Link, Transport, address_of};
#[cfg(feature = "proxy")]
pub(crate) use rounds::ANSWER_TIME;
pub(crate) use rounds::{Binding, Retry, Rounds};
#[cfg(not(without = "questions"))]
pub use sampling::{Sampled, Sampling};
#[cfg(not(without = "tasks"))]
pub(crate) use task::{Activity, Phase, TaskLink, TaskState};

use crate::budget::{Budget, Quota, network_of};
#[cfg(without = "tasks")]
use crate::left_out::tasks::TaskLink;
use crate::store::Store;
use crate::{Error, ErrorKind, Identity, Object, Refusal, Result, States, lock};

/// A handler's way to the server and to the client. It is cheap to clone.
///
/// **A handler that asks the client a question may run again from the top**, once for each round of
/// answers. Ask everything before you change anything.
#[derive(Clone)]
pub struct Ctx(pub(crate) Arc<CallState>, Option<Arc<Provided>>);

/// What all calls of one server have in common.
pub(crate) struct Shared {
    pub states: States,
    pub codec: RequestStateCodec,
    pub budget: Budget,
    pub store: Store,
    /// Counts what [`Ctx::spawn`] started.
    pub spawned: Arc<Quota>,
    /// Fires when the server starts to shut down. Streams of notifications end; calls go on.
    pub closing: CancellationToken,
}

pub(crate) struct CallState {
    pub shared: Arc<Shared>,
    pub caller: Arc<Caller>,
    pub id: CallId,
    pub setup: Setup,
    idempotency_key: OnceLock<String>,
    /// Fires when the call is over, either way.
    ended: CancellationToken,
    /// Whether the handler was dropped before it returned.
    abandoned: AtomicBool,
    progress: Mutex<f64>,
}

/// What only some calls have.
#[derive(Default)]
pub(crate) struct Setup {
    pub resource_uri: Option<String>,
    /// Present if the client answers questions by repeating its request.
    pub rounds: Option<Rounds>,
    /// Present if the tool takes a confirmation token.
    pub confirmations: Option<Confirmations>,
    /// Present if this request continues an earlier one.
    pub idempotency_key: Option<String>,
    /// Present if the tool is long-running.
    pub task: Option<Arc<TaskLink>>,
}

/// A value that middleware handed on, and those that were handed on before it.
struct Provided(Box<dyn Any + Send + Sync>, Option<Arc<Provided>>);

/// Names a call in the log: a mark of this process, and a count.
#[derive(Clone, Copy)]
pub(crate) struct CallId(u64);

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static PROCESS: LazyLock<String> = LazyLock::new(crate::random_token);
        write!(f, "{}-{}", &PROCESS[..8], self.0)
    }
}

/// How much a log message for the client matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the severities of RFC 5424")]
pub enum LogLevel {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

impl Ctx {
    pub(crate) fn new(shared: Arc<Shared>, caller: Arc<Caller>, mut setup: Setup) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let state = CallState {
            shared,
            caller,
            id: CallId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            idempotency_key: setup.idempotency_key.take().map_or_else(OnceLock::new, Into::into),
            setup,
            ended: CancellationToken::new(),
            abandoned: AtomicBool::new(false),
            progress: Mutex::new(f64::NEG_INFINITY),
        };
        Self(Arc::new(state), None)
    }

    /// The value of type `T` that was given to [`Server::state`](crate::Server::state).
    pub fn state<T: Send + Sync + 'static>(&self) -> Result<&T> {
        self.0.shared.states.get()
    }

    /// The server's store, which replicas share.
    #[cfg(not(without = "store"))]
    pub fn store(&self) -> &Store {
        &self.0.shared.store
    }

    /// The value of type `T` that middleware gave to [`Call::provide`](crate::pipeline::Call::provide).
    pub fn provided<T: Send + Sync + 'static>(&self) -> Result<&T> {
        let mut all = std::iter::successors(self.1.as_deref(), |value| value.1.as_deref());
        all.find_map(|value| value.0.downcast_ref()).ok_or_else(|| {
            let name = type_name::<T>();
            Error::internal(format!("no middleware provided a `{name}`: see `Call::provide`"))
        })
    }

    pub(crate) fn provide(&mut self, value: Box<dyn Any + Send + Sync>) {
        self.1 = Some(Arc::new(Provided(value, self.1.take())));
    }

    /// A random name for this call that is the same in each of its rounds, and in a repeat of the last.
    /// Give it to whatever must not happen twice, such as a payment.
    pub fn idempotency_key(&self) -> &str {
        self.0.idempotency_key.get_or_init(crate::random_token)
    }

    /// Reports how far the call is, if the client asked to know. `total` may be `None` and `message`
    /// empty. A report whose `done` has not risen is left out, as the protocol demands.
    pub async fn progress(&self, done: f64, total: impl Into<Option<f64>>, message: &str) {
        self.report(done, total.into(), message).await;
    }

    async fn report(&self, done: f64, total: Option<f64>, message: &str) {
        let token = self.meta().get("progressToken").filter(|it| !it.is_null());
        let task = &self.0.setup.task;
        if token.is_none() && task.is_none() {
            return;
        }
        {
            let mut last = lock(&self.0.progress);
            if !done.is_finite() || done <= *last {
                return;
            }
            *last = done;
        }
        let mut params = json!({ "progress": done });
        if let Some(total) = total.filter(|total| total.is_finite()) {
            params["total"] = total.into();
        }
        if !message.is_empty() {
            params["message"] = message.into();
        }
        #[cfg(not(without = "tasks"))]
        if let Some(task) = task {
            task.state.send_modify(|state| state.activity.progress = Some(params.clone()));
        }
        if let Some(token) = token {
            params["progressToken"] = token.clone();
            self.notify("notifications/progress", params).await;
        }
    }

    /// Sends text or JSON to the client's log, if the client wants that level. For the server's own
    /// log, use [`tracing`].
    pub async fn log(&self, level: LogLevel, data: impl Into<Value>) {
        if self.0.caller.log_level().is_some_and(|wanted| level >= wanted) {
            let params = json!({ "level": level, "data": data.into() });
            self.notify("notifications/message", params).await;
        }
    }

    /// The protocol allows no progress or log message after a call's result.
    async fn notify(&self, method: &'static str, params: Value) {
        let answered = self.0.setup.task.as_ref().is_some_and(|task| task.is_detached());
        if !answered && !self.0.ended.is_cancelled() {
            self.0.ended.run_until_cancelled(self.0.caller.link.notify(method, params)).await;
        }
    }

    /// Who is calling, if the server has a [`Verifier`](crate::Verifier). Over stdio, it is what
    /// [`Server::stdio_identity`](crate::Server::stdio_identity) set.
    pub fn identity(&self) -> Option<&Identity> {
        self.0.caller.identity.as_deref()
    }

    /// The address that the HTTP request came from. Behind a proxy, that is the proxy's.
    pub fn address(&self) -> Option<IpAddr> {
        self.0.caller.address()
    }

    /// A name to count the caller under: `subject:NAME`, or else `address:IP`, or else `local`.
    pub fn caller_key(&self) -> String {
        match (self.identity(), self.address()) {
            (Some(identity), _) => format!("subject:{}", identity.subject()),
            (None, Some(address)) => format!("address:{}", network_of(address)),
            (None, None) => "local".to_owned(),
        }
    }

    /// A server that lacks a verifier refuses, and does not open up.
    pub(crate) fn require_scopes(&self, needed: &[String]) -> Result<()> {
        let caller = &self.0.caller;
        match self.identity() {
            Some(identity) => identity.require(needed).map_err(refusal_error),
            None if needed.is_empty() => Ok(()),
            None if caller.transport == Transport::Stdio && caller.policy.trust_stdio => Ok(()),
            None => Err(Error::internal(
                "this needs scopes, but nothing verifies callers: see `Server::authenticate`"
                    .into(),
            )),
        }
    }

    /// The name that the client program gives itself. Nothing verifies it.
    pub fn client_name(&self) -> Option<&str> {
        self.0.caller.client_name()
    }

    /// The request's `_meta`.
    pub fn meta(&self) -> &Object {
        &self.0.caller.meta
    }

    /// The HTTP request's headers. Over stdio there are none.
    pub fn headers(&self) -> &HeaderMap {
        static NONE: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);
        self.http().map_or(&NONE, |http| &http.headers)
    }

    /// The HTTP request's path and query.
    pub fn uri(&self) -> Option<&Uri> {
        self.http().map(|http| &http.uri)
    }

    /// What a [layer](crate::Server::layer) put in the HTTP request's extensions.
    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.http()?.extensions.get()
    }

    fn http(&self) -> Option<&Parts> {
        self.0.caller.http.as_ref()
    }

    /// The URI that is being read, in a resource's handler.
    pub fn resource_uri(&self) -> Option<&str> {
        self.0.setup.resource_uri.as_deref()
    }

    /// The id that the client gave its JSON-RPC request.
    pub fn request_id(&self) -> Option<String> {
        self.0.caller.request_id.as_ref().map(ToString::to_string)
    }

    /// The id that this call has in the server's log.
    pub fn call_id(&self) -> String {
        self.0.id.to_string()
    }
}

impl fmt::Debug for Ctx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ctx").field(&self.call_id()).finish()
    }
}

/// A failure whose HTTP response has the refusal's status and challenge, unless middleware replaces it.
pub(crate) fn refusal_error(refusal: Refusal) -> Error {
    let error = ErrorData::invalid_request(refusal.message.clone(), None);
    Error::answered_as(ErrorKind::Forbidden, error).replacing(refusal.into())
}
