//! Requests for the server's own routes: webhooks, health checks, OAuth metadata and sign-in.

use std::sync::{Arc, PoisonError};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures::StreamExt;

use super::Front;
use super::mcp::{INTERRUPTED, no_server};
use crate::dev::{Event, Problem};
use crate::diagnostic::Diagnostic;

const MAX_WARNINGS: usize = 20;

/// Redirects and cookies pass through unchanged.
pub async fn proxy(State(front): State<Arc<Front>>, request: Request) -> Response {
    let Some(lease) = front.shared.lease(|busy| busy.server).await else {
        return (StatusCode::SERVICE_UNAVAILABLE, no_server(&front)).into_response();
    };
    let Ok(response) = lease.upstream.send(request).await else {
        return (StatusCode::BAD_GATEWAY, INTERRUPTED).into_response();
    };
    response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _held_until_the_body_ends = &lease;
        }))
    })
}

/// A path of `dev`'s, with a method that `dev` does not use. The server may have such a route.
pub async fn other_method(State(front): State<Arc<Front>>, request: Request) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let response = proxy(State(Arc::clone(&front)), request).await;
    if response.status() == StatusCode::NOT_FOUND {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    let mut warned = front.shared_routes.lock().unwrap_or_else(PoisonError::into_inner);
    let has_server = front.shared.state.borrow().server.is_some();
    if has_server && warned.len() < MAX_WARNINGS && warned.insert(path.clone()) {
        let warning =
            Diagnostic::warning(format!("the server and `dev` both have the route `{path}`"))
                .note(format!(
                    "`{method}` was passed to the server, but `dev` answers its own method"
                ))
                .help("give the server's route another path");
        front.shared.report(Event::Problems(vec![Problem::from(&warning)]));
    }
    response
}
