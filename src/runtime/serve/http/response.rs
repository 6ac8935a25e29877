//! The response to a POST.
//!
//! It is plain JSON if the result is all there is to send. It becomes an event stream when the handler
//! sends something first, or takes long enough to need a keep-alive.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, stream};
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use tokio::sync::mpsc::Receiver;

use super::accept::{EVENTS, JSON};
use super::events;
use super::exchange::Exchange;
use crate::budget::Permit;

pub(super) async fn respond(
    exchange: Arc<Exchange>,
    mut outlet: Receiver<Bytes>,
    id: Option<RequestId>,
    answer: BoxFuture<'static, Response>,
    memory: Permit,
) -> Response {
    let (accepts, mut work) = (exchange.accepts, Work::start(exchange, id, answer, memory));
    let first = tokio::select! {
        biased;
        Some(first) = outlet.recv() => Some(first),
        response = work.finish() => {
            let Some(mut response) = response else {
                return if accepts.events { events::respond(stream::empty().boxed()) } else { StatusCode::NO_CONTENT.into_response() };
            };
            work.exchange.apply_refusal(&mut response);
            if outlet.is_empty() && (accepts.json || response.status() != StatusCode::OK) {
                return work.whole(response).await;
            }
            work.future = Some(Box::pin(async { Some(response) }));
            None
        }
        () = tokio::time::sleep(events::KEEP_ALIVE), if accepts.events => None,
    };
    events::respond(stream::iter(first).chain(remaining_events(work, outlet)).boxed())
}

/// What the handler goes on to send, and then the result.
fn remaining_events(work: Work, outlet: Receiver<Bytes>) -> impl Stream<Item = Bytes> {
    let steps = stream::unfold(Some((work, outlet)), async |state| {
        let (mut work, mut outlet) = state?;
        let response = tokio::select! {
            biased;
            Some(event) = outlet.recv() => return Some((stream::iter([event]).boxed(), Some((work, outlet)))),
            response = work.finish() => response?,
        };
        outlet.close();
        let late: Vec<_> = std::iter::from_fn(|| outlet.try_recv().ok()).collect();
        Some((stream::iter(late).chain(work.chunks(response, true)).boxed(), None))
    });
    steps.flatten()
}

/// rmcp at work on a request. Dropping its future cancels the handler.
struct Work {
    exchange: Arc<Exchange>,
    id: Option<RequestId>,
    /// Gives `None` if the client cancelled.
    future: Option<BoxFuture<'static, Option<Response>>>,
}

impl Work {
    fn start(
        exchange: Arc<Exchange>,
        id: Option<RequestId>,
        answer: BoxFuture<'static, Response>,
        memory: Permit,
    ) -> Self {
        let (endpoint, key) =
            (exchange.endpoint.clone(), exchange.sender.session.clone().zip(id.clone()));
        let future = async move {
            let _memory = memory;
            let Some(key) = key else { return Some(answer.await) };
            tokio::select! {
                biased;
                () = endpoint.sessions.await_cancellation(key) => None,
                response = answer => Some(response),
            }
        };
        Self { exchange, id, future: Some(Box::pin(future)) }
    }

    async fn finish(&mut self) -> Option<Response> {
        let response = self.future.as_mut()?.await;
        self.future = None;
        response
    }

    async fn whole(self, response: Response) -> Response {
        let (mut head, body) = response.into_parts();
        head.headers.remove(header::CONTENT_LENGTH);
        if head.headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind == EVENTS) {
            let chunks = self.chunks(Response::new(body), false);
            return Response::from_parts(head, Body::from_stream(chunks.map(Ok::<_, axum::Error>)));
        }
        let text = to_bytes(body, usize::MAX).await.unwrap_or_default();
        Response::from_parts(head, self.charged(text, false).into())
    }

    /// rmcp's body is one chunk of JSON, or for `subscriptions/listen` events already.
    fn chunks(self, response: Response, as_events: bool) -> BoxStream<'static, Bytes> {
        let wrap =
            as_events && response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it == JSON);
        let chunks = response.into_body().into_data_stream().filter_map(async |chunk| chunk.ok());
        chunks.map(move |chunk| self.charged(chunk, wrap)).boxed()
    }

    fn charged(&self, text: Bytes, as_event: bool) -> Bytes {
        *crate::lock(&self.exchange.held) = None;
        let frame = |text: Vec<u8>| if as_event { events::event(&text) } else { text };
        self.exchange.outgoing(frame(text.into())).unwrap_or_else(|error| {
            let error = ServerJsonRpcMessage::error(error, self.id.clone());
            frame(serde_json::to_vec(&error).unwrap_or_default()).into()
        })
    }
}

/// A 2025 client cancels by a notification, and not by closing the connection. Without a session it
/// cannot send one, so then closing is taken for it.
impl Drop for Work {
    fn drop(&mut self) {
        if let Some(future) = self.future.take().filter(|_| self.exchange.sender.session.is_some())
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let limit = self.exchange.endpoint.engine.options.session_timeout;
            crate::spawn::task(
                &runtime,
                async move { drop(tokio::time::timeout(limit, future).await) },
            );
        }
    }
}
