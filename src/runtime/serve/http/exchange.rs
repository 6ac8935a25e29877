//! One POST and its response.
//!
//! The response is plain JSON if the result is all there is to send. It becomes an event stream when
//! the handler sends something first, or takes long enough to need a keep-alive.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::future::BoxFuture;
use futures::{FutureExt, Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::sessions::{self, SessionKey};
use super::{Endpoint, events, refusal, refuse};
use crate::call::{Capabilities, Link};
use crate::engine::Answered;
use crate::serve::session::Settings;
use crate::{Identity, LogLevel, Refusal, lock};

/// The way from a handler back to its HTTP response. It rides in the request's extensions.
pub(in crate::serve) struct Exchange {
    pub identity: Option<Arc<Identity>>,
    endpoint: Arc<Endpoint>,
    session: Option<SessionKey>,
    client_name: OnceLock<Option<String>>,
    outbox: mpsc::Sender<Bytes>,
    refusal: Arc<OnceLock<Refusal>>,
}

/// As much of a message as routing needs.
#[derive(Default, Deserialize)]
struct Envelope<'a> {
    id: Option<Value>,
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
}

pub(super) async fn post(
    endpoint: Arc<Endpoint>,
    mut parts: Parts,
    body: Bytes,
    modern: bool,
    session: Option<SessionKey>,
    identity: Option<Arc<Identity>>,
) -> Response {
    let fast = endpoint.direct.recognize(&parts.headers, &body);
    let envelope = match &fast {
        _ if modern => Envelope::default(),
        Some(fast) => Envelope {
            id: Some(fast.id.clone().into_json_value()),
            method: Some(fast.request.method().into()),
        },
        // What does not parse goes on to rmcp, which says why.
        None => serde_json::from_slice(&body).unwrap_or_default(),
    };
    let whole = || serde_json::from_slice::<Value>(&body).unwrap_or_default();
    let key = |id: &Value| Some((session.clone()?, id.to_string()));
    let mut new_session = None;
    match (envelope.method.as_deref(), &envelope.id) {
        (Some("initialize"), _) => new_session = SessionKey::mint(&whole()["params"]),
        (Some("notifications/cancelled"), _) => {
            if let Some(key) = key(&whole()["params"]["requestId"]) {
                endpoint.sessions.running.deliver(&key, ());
            }
        }
        (None, Some(id)) => {
            let answer = whole();
            if answer.get("result").or(answer.get("error")).is_none() {
                return refuse(
                    StatusCode::BAD_REQUEST,
                    "a message needs a method, a result or an error",
                );
            }
            let error = || answer["error"]["message"].as_str().unwrap_or("an error").to_owned();
            if let Some(key) = key(id) {
                endpoint
                    .sessions
                    .asked
                    .deliver(&key, answer.get("result").cloned().ok_or_else(error));
            }
            return StatusCode::ACCEPTED.into_response();
        }
        _ => {}
    }
    let running = envelope.id.as_ref().and_then(key);

    let (outbox, mut sent) = mpsc::channel(16);
    let refused = Arc::new(OnceLock::new());
    let exchange = Exchange {
        refusal: refused.clone(),
        identity,
        endpoint: endpoint.clone(),
        session,
        client_name: OnceLock::new(),
        outbox,
    };
    parts.extensions.insert(Arc::new(exchange));
    let answer: BoxFuture<_> = match fast {
        Some(fast) => Box::pin(endpoint.direct.answer(fast, parts)),
        None => {
            let (endpoint, request) = (endpoint.clone(), Request::from_parts(parts, body));
            Box::pin(
                async move { endpoint.rmcp.handle(request.map(Body::from)).await.map(Body::new) },
            )
        }
    };
    let mut work = Work::start(endpoint, answer, running);

    let first = tokio::select! {
           biased;
           Some(first) = sent.recv() => Some(first),
           response = work.finish() => {
               let Some(mut response) = response else { return events::respond(stream::empty()) };
               if sent.is_empty() {
    refused.get().inspect(|it| refusal::apply(it, &mut response));
                   response.headers_mut().extend(new_session.map(|id| (header::HeaderName::from_static(sessions::HEADER), id)));
                   return response;
               }
               work.future = Some(Box::pin(async { Some(response) }));
               None
           }
           () = tokio::time::sleep(events::KEEP_ALIVE), if new_session.is_none() => None,
       };
    events::respond(stream::iter(first).chain(remaining_events(work, sent)))
}

/// What the handler goes on to send, and then the result.
fn remaining_events(work: Work, sent: mpsc::Receiver<Bytes>) -> impl Stream<Item = Bytes> {
    let steps = stream::unfold(Some((work, sent)), async |state| {
        let (mut work, mut sent) = state?;
        let response = tokio::select! {
            biased;
            Some(event) = sent.recv() => return Some((stream::iter([event]).boxed(), Some((work, sent)))),
            response = work.finish() => response?,
        };
        sent.close();
        let late: Vec<_> = std::iter::from_fn(|| sent.try_recv().ok()).collect();
        Some((stream::iter(late).chain(as_events(response)).boxed(), None))
    });
    steps.flatten()
}

/// rmcp's response is one chunk of JSON, or for `subscriptions/listen` events already.
fn as_events(response: Response) -> impl Stream<Item = Bytes> {
    let is_json =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    let chunks = response.into_body().into_data_stream().filter_map(async |chunk| chunk.ok());
    chunks.map(move |chunk| if is_json { events::event(&chunk) } else { chunk })
}

/// rmcp at work on a request. Dropping its future cancels the handler.
struct Work {
    /// Gives `None` if the client cancelled.
    future: Option<BoxFuture<'static, Option<Response>>>,
    outlives_connection: bool,
}

impl Work {
    /// A 2025 client cancels by a notice, not by closing the connection. Without a session it cannot
    /// send one, so then closing is taken for it.
    fn start(
        endpoint: Arc<Endpoint>,
        answer: BoxFuture<'static, Response>,
        key: Option<sessions::RequestKey>,
    ) -> Self {
        let outlives_connection = key.is_some();
        let future = async move {
            let answer = answer.map(Some);
            let Some(key) = key else { return answer.await };
            tokio::select! {
                biased;
                () = endpoint.sessions.running.wait(key) => None,
                response = answer => response,
            }
        };
        Self { future: Some(Box::pin(future)), outlives_connection }
    }

    async fn finish(&mut self) -> Option<Response> {
        let response = self.future.as_mut()?.await;
        self.future = None;
        response
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        if let Some(future) = self.future.take().filter(|_| self.outlives_connection)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(future);
        }
    }
}

impl Exchange {
    pub fn settings(&self) -> Answered<Arc<Settings>> {
        let missing = || {
            rmcp::ErrorData::invalid_request(
                "this needs the Mcp-Session-Id that `initialize` gave",
                None,
            )
        };
        self.endpoint.sessions.find_or_add(self.session.as_ref().ok_or_else(missing)?)
    }

    async fn send(&self, message: Value) {
        // If the client has gone, `request` notices.
        let _ = self.outbox.send(events::event(message.to_string().as_bytes())).await;
    }
}

impl Link for Exchange {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()> {
        Box::pin(self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params })))
    }

    fn request(&self, method: &'static str, params: Value) -> BoxFuture<'_, Result<Value, String>> {
        Box::pin(async move {
            // Unique among processes, because a proxy may pass an answer to several.
            let id = Value::from(crate::random_token());
            let session = self.session.clone().ok_or("it has no session")?;
            let answer = self.endpoint.sessions.asked.wait((session, id.to_string()));
            self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
                .await;
            tokio::select! {
                biased;
                answer = answer => answer,
                () = self.outbox.closed() => Err("it closed the connection".into()),
                // The answer would need a new connection, and none is accepted any more.
                () = self.endpoint.engine.shared.closing.cancelled() => Err("the server is shutting down".into()),
            }
        })
    }

    fn refuse(&self, refusal: &Refusal) {
        let _ = self.refusal.set(refusal.clone());
    }

    fn capabilities(&self) -> Capabilities {
        self.session.as_ref().map(SessionKey::capabilities).unwrap_or_default()
    }

    fn client_name(&self) -> Option<&str> {
        self.client_name.get_or_init(|| self.session.as_ref()?.client_name()).as_deref()
    }

    fn log_level(&self) -> Option<LogLevel> {
        *lock(&self.endpoint.sessions.find(self.session.as_ref()?)?.log_level)
    }
}
