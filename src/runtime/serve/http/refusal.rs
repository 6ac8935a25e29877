//! HTTP errors whose body a JSON-RPC client can read.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};

use super::accept::JSON;
use crate::Refusal;
use crate::budget::Overload;

/// Why a response refuses, for the log. `None` if the call log has told of it already.
#[derive(Clone)]
pub(super) struct Reason(pub Option<String>);

pub(super) fn refuse(status: StatusCode, message: impl Into<String>) -> Response {
    refuse_with(status, ErrorData::invalid_request(message.into(), None), None)
}

pub(super) fn refuse_with(status: StatusCode, error: ErrorData, id: Option<RequestId>) -> Response {
    let reason = axum::Extension(Reason(Some(error.message.to_string())));
    // Not `axum::Json`: its writer would compile all of rmcp's messages once more.
    let body = serde_json::to_vec(&ServerJsonRpcMessage::error(error, id)).unwrap_or_default();
    (status, reason, [(header::CONTENT_TYPE, JSON)], body).into_response()
}

pub(super) fn refused(refusal: Refusal) -> Response {
    let challenge = refusal.challenge.map(|challenge| [(header::WWW_AUTHENTICATE, challenge)]);
    (challenge, refuse(refusal.status, refusal.message)).into_response()
}

pub(super) fn overloaded(overload: Overload, id: Option<RequestId>) -> Response {
    let status = match overload.over_share {
        true => StatusCode::TOO_MANY_REQUESTS,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    ([(header::RETRY_AFTER, "1")], refuse_with(status, overload.into_protocol(), id))
        .into_response()
}

/// Gives the response of a call that the pipeline refused the refusal's status and challenge.
pub(super) fn apply(refusal: &Refusal, response: &mut Response) {
    *response.status_mut() = refusal.status;
    let challenge = refusal.challenge.clone().map(|it| (header::WWW_AUTHENTICATE, it));
    response.headers_mut().extend(challenge);
    response.extensions_mut().insert(Reason(None));
}
