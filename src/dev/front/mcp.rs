//! Proxying `/mcp`: each request waits for the build, and is sent to one server, once.

use std::convert::Infallible;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};

use super::message::{Call, Events, event_of, is_stream, json, message_in, parse};
use super::{Front, streams};
use crate::dev::state::Busy;
use crate::dev::upstream::Lease;

/// The server has a limit of its own, which is far lower unless it was raised.
pub const BODY_LIMIT: usize = 64 << 20;
pub const INTERRUPTED: &str =
    "the server stopped before it answered; the call may have run, and was not sent again";

pub async fn mcp(State(front): State<Arc<Front>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, BODY_LIMIT).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, "the body is over 64 MiB\n").into_response();
    };
    // The front reads event streams, and no server knows the event ids of the one before it.
    head.headers.remove(header::ACCEPT_ENCODING);
    head.headers.remove("last-event-id");
    let call = Call {
        method: head.method,
        uri: head.uri,
        headers: head.headers,
        message: parse(&body),
        body,
    };
    if call.is_one_way()
        && let Some(response) = broadcast(&front, &call).await
    {
        return response;
    }
    forward(&front, call).await
}

pub async fn forward(front: &Arc<Front>, call: Call) -> Response {
    let waits_for = |busy: Busy| match call.rpc_method() {
        "ping" => false,
        "resources/read" => busy.server || busy.views,
        _ => busy.server,
    };
    for _ in 0..3 {
        let Some(lease) = front.shared.lease(waits_for).await else {
            break;
        };
        front.sessions.restore(&call, &lease.upstream).await;
        match lease.upstream.send(call.request()).await {
            Ok(response) => return answer(front, call, response, lease).await,
            // The server has just crashed and never saw the call, so the next one may have it.
            Err(error) if error.is_connect() => {
                let mut state = front.shared.state.subscribe();
                let gone = state.wait_for(|it| it.serving() != Some(lease.upstream.generation));
                let _ = tokio::time::timeout(Duration::from_secs(3), gone).await;
            }
            Err(_) => return json(&call.error(INTERRUPTED)),
        }
    }
    let error = json(&call.error(&no_server(front)));
    (StatusCode::SERVICE_UNAVAILABLE, error).into_response()
}

async fn answer(front: &Arc<Front>, call: Call, mut response: Response, lease: Lease) -> Response {
    let generation = lease.upstream.generation;
    // By this the dev page knows a result of older code.
    response.headers_mut().insert("chapplin-generation", generation.into());
    if response.status().is_success() {
        front.sessions.record(&call, generation).await;
    }
    if !is_stream(&response) {
        let (head, body) = response.into_parts();
        return match to_bytes(body, usize::MAX).await {
            Ok(body) => Response::from_parts(head, body.into()),
            Err(_) => json(&call.error(INTERRUPTED)),
        };
    }
    if call.method == Method::GET || call.rpc_method() == "subscriptions/listen" {
        return response.map(|body| streams::hold(Arc::clone(front), call, body, generation));
    }
    response.map(|body| relay(call, body, lease))
}

/// A call's events, closed by an error if the server goes before it answers.
fn relay(call: Call, body: Body, lease: Lease) -> Body {
    let start = Some((call, Events::new(body), lease, false));
    let events = stream::unfold(start, |state| async move {
        let (call, mut events, lease, answered) = state?;
        match events.next().await {
            Ok(Some(event)) => {
                let answered =
                    answered || message_in(&event).is_some_and(|it| call.is_answered_by(&it));
                Some((event, Some((call, events, lease, answered))))
            }
            Err(_) if !answered => Some((event_of(&call.error(INTERRUPTED)), None)),
            _ => None,
        }
    });
    Body::from_stream(events.map(Ok::<_, Infallible>))
}

/// A response or a cancellation belongs to a call under way, which may be on any server that is
/// still running. It waits for no build, and the servers that do not know the call ignore it.
async fn broadcast(front: &Front, call: &Call) -> Option<Response> {
    let servers: Vec<_> = {
        let state = front.shared.state.borrow();
        let draining = state.draining.iter().filter_map(Weak::upgrade);
        state.server.iter().cloned().chain(draining).collect()
    };
    let sent = servers.iter().map(|server| server.send(call.request()));
    futures::future::join_all(sent).await.into_iter().flatten().next()
}

/// It gives no details, since the caller may be on the far side of a tunnel.
pub fn no_server(front: &Front) -> String {
    let reason = match front.shared.state.borrow().output {
        Some(_) => "it crashed",
        None => "the project does not build",
    };
    format!("the server is not running, because {reason}; `chapplin dev` shows the error")
}
