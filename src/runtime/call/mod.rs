//! One call, as its handler sees it.

mod link;
mod question;
mod rounds;
mod sampling;

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex};

use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub(crate) use link::{Abilities, Caller, Link};
pub use question::{Answer, Root};
pub(crate) use rounds::{Retry, Rounds};
pub use sampling::{Sampled, Sampling};

use crate::engine::Engine;
use crate::{Error, Handle, Identity, Object, Result, lock};

/// A handler's way to the server and to the client. It is cheap to clone.
///
/// **A handler that asks the client a question may run again from the top**, once for each round of
/// answers. Ask everything before you change anything.
#[derive(Clone)]
pub struct Ctx(pub(crate) Arc<Call>);

pub(crate) struct Call {
    pub engine: Arc<Engine>,
    pub caller: Caller,
    pub id: CallId,
    pub resource_uri: Option<String>,
    /// Fires if the handler is dropped before it returns.
    pub abandoned: CancellationToken,
    /// Present if the client answers questions by repeating its request.
    pub rounds: Option<Rounds>,
    pub progress: Mutex<f64>,
}

/// Names a call in the log: a mark of this process, and a count.
#[derive(Clone, Copy)]
pub(crate) struct CallId(pub u64);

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
    /// The value of type `T` that was given to [`Server::state`](crate::Server::state).
    pub fn state<T: Send + Sync + 'static>(&self) -> Result<&T> {
        match self.0.engine.state.get(&TypeId::of::<T>()).and_then(|state| state.downcast_ref()) {
            Some(state) => Ok(state),
            None => Err(missing_state(type_name::<T>())),
        }
    }

    /// The handle that changes this server's definitions and sends change notices.
    pub fn server(&self) -> &Handle {
        &self.0.engine.handle
    }

    /// Reports how far the call is, if the client asked to know. `total` may be `None` and `message`
    /// empty. A report whose `done` has not risen is left out, as the protocol demands.
    pub async fn progress(&self, done: f64, total: impl Into<Option<f64>>, message: &str) {
        self.report(done, total.into(), message).await;
    }

    async fn report(&self, done: f64, total: Option<f64>, message: &str) {
        let Some(token) = self.meta().get("progressToken") else {
            return;
        };
        {
            let mut last = lock(&self.0.progress);
            if !done.is_finite() || done <= *last {
                return;
            }
            *last = done;
        }
        let mut params = json!({ "progressToken": token, "progress": done });
        if let Some(total) = total.filter(|total| total.is_finite()) {
            params["total"] = total.into();
        }
        if !message.is_empty() {
            params["message"] = message.into();
        }
        self.0.caller.link.notify("notifications/progress", params).await;
    }

    /// Sends text or JSON to the client's log, if the client wants that level. For the server's own
    /// log, use [`tracing`].
    pub async fn log(&self, level: LogLevel, data: impl Into<Value>) {
        if self.0.caller.log_level().is_some_and(|wanted| level >= wanted) {
            let params = json!({ "level": level, "data": data.into() });
            self.0.caller.link.notify("notifications/message", params).await;
        }
    }

    /// Resolves when the call is given up: cancelled, timed out, or ended to ask a question.
    ///
    /// The handler itself is dropped at that moment. This is for the tasks and threads that it started.
    pub async fn cancelled(&self) {
        self.0.abandoned.cancelled().await;
    }

    /// Whether the call was given up. See [`Ctx::cancelled`].
    pub fn is_cancelled(&self) -> bool {
        self.0.abandoned.is_cancelled()
    }

    /// Who is calling, if the server has a [`Verifier`](crate::Verifier). Over stdio, nobody.
    pub fn identity(&self) -> Option<&Identity> {
        self.0.caller.identity.as_deref()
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
        self.0.resource_uri.as_deref()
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

fn missing_state(name: &str) -> Error {
    Error::internal(format!(
        "the server has no state of type `{name}`: give it one with `Server::state`"
    ))
}
