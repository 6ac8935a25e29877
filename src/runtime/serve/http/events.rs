//! Event streams.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use rmcp::model::ServerJsonRpcMessage;

use super::refusal::overloaded;
use super::sessions::SessionKey;
use super::{Endpoint, refuse};
use crate::call::Caller;

/// Proxies close a connection that is silent for long.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: Bytes = Bytes::from_static(b":\n\n");

/// One event. JSON from serde has no line breaks.
pub(super) fn event(json: &[u8]) -> Bytes {
    [b"event: message\ndata: ", json, b"\n\n"].concat().into()
}

/// A response that sends `events`, and a comment at the start and whenever they pause.
pub(super) fn respond(events: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let events = stream::unfold(Box::pin(events), async |mut events| {
        let next =
            tokio::time::timeout(KEEP_ALIVE, events.next()).await.unwrap_or(Some(COMMENT))?;
        Some((next, events))
    });
    let headers = [
        (header::CONTENT_TYPE, "text/event-stream"),
        (header::CACHE_CONTROL, "no-cache"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    let body = Body::from_stream(stream::iter([COMMENT]).chain(events).map(Ok::<_, Infallible>));
    (headers, body).into_response()
}

/// The stream on which a 2025 client hears of changes.
pub(super) fn notifications(endpoint: &Endpoint, session: &SessionKey, caller: Caller) -> Response {
    let permit = match endpoint.engine.shared.budget.streams.take(caller.account(), 1) {
        Ok(permit) => permit,
        Err(overload) => return overloaded(overload, None),
    };
    let (settings, ended) = match endpoint.sessions.open_stream(session) {
        Ok(opened) => opened,
        Err(error) => return refuse(StatusCode::SERVICE_UNAVAILABLE, error.message),
    };
    let state =
        (endpoint.engine.listen(), endpoint.engine.audience(caller.into()), settings, permit);
    let events = stream::unfold(state, async |mut state| {
        let (listener, cx, settings, _) = &mut state;
        let notification = listener.next(cx, &settings.subscriptions).await?;
        let message = serde_json::to_vec(&ServerJsonRpcMessage::notification(notification)).ok()?;
        Some((event(&message), state))
    });
    respond(events.take_until(ended.cancelled_owned()))
}
