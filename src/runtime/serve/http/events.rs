//! Event streams.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderName, header};
use axum::response::{IntoResponse, Response};
use futures::stream::BoxStream;
use futures::{StreamExt, stream};
use rmcp::model::ServerJsonRpcMessage;

use super::Endpoint;
use super::body::connection_cost;
use super::sessions::SessionKey;
use crate::budget::Overload;
use crate::call::Caller;
use crate::serve::message::escape_separators;

/// Proxies close a connection that is silent for long.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: Bytes = Bytes::from_static(b":\n\n");

/// One event. JSON from serde has no line breaks.
pub(super) fn event(json: &[u8]) -> Vec<u8> {
    [b"event: message\ndata: ", json, b"\n\n"].concat()
}

/// A response that sends `events`, and a comment at the start and whenever they pause.
pub(super) fn respond(events: BoxStream<'static, Bytes>) -> Response {
    let events = stream::unfold(events, async |mut events| {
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
pub(super) fn notifications(
    endpoint: &Arc<Endpoint>,
    session: &SessionKey,
    caller: Caller,
) -> Result<Response, Overload> {
    let Endpoint { engine, sessions, .. } = &**endpoint;
    let (account, cx) = (caller.account(), engine.audience(caller.into()));
    let permits = engine.shared.budget.open_stream(account, connection_cost(cx.headers()))?;
    let settings = sessions.find_or_add(session, account)?;
    let events = stream::unfold((engine.listen(), cx, settings, permits), async |mut state| {
        let (listener, cx, settings, _) = &mut state;
        let notification = listener.next(cx, &settings.subscriptions).await?;
        let message = serde_json::to_vec(&ServerJsonRpcMessage::notification(notification)).ok()?;
        Some((escape_separators(event(&message)).into(), state))
    });
    #[cfg(feature = "postgres")]
    let events = super::replicas::follow(endpoint, session, events);
    Ok(respond(events.take_until(sessions.open_stream(session).cancelled_owned()).boxed()))
}
