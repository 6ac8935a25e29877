//! `POST /api/tools/:name/execute`: one tool call, for callers that do not speak MCP.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::message::{Call, Events, is_stream, json, message_in};
use super::{Front, api, mcp};

/// The revision that lets a call stand alone without naming its arguments in headers.
const PROTOCOL: HeaderValue = HeaderValue::from_static("2025-11-25");
const INVALID_PARAMS: i64 = -32602;

pub async fn execute(
    State(front): State<Arc<Front>>,
    Path(rest): Path<String>,
    mut headers: HeaderMap,
    body: Body,
) -> Response {
    let Some(name) = rest.strip_suffix("/execute") else {
        return failure(StatusCode::NOT_FOUND, "the route is `/api/tools/NAME/execute`");
    };
    let Ok(body) = to_bytes(body, mcp::BODY_LIMIT).await else {
        return failure(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 64 MiB");
    };
    let arguments = match arguments_in(&body) {
        Ok(arguments) => arguments,
        Err(reason) => return failure(StatusCode::BAD_REQUEST, &reason),
    };
    front.shared.settle(|busy| busy.definitions).await;
    // A name that no file has may still be that of a tool which the server added as it ran.
    let known = api::find_tool(&front.shared.state.borrow().definitions, name)
        .map(|it| it.mcp_name.clone());
    let mcp_name = json!(known.as_deref().unwrap_or(name));
    let params = format!(r#"{{"name":{mcp_name},"arguments":{arguments}}}"#);
    headers.remove("mcp-session-id");
    headers.insert("mcp-protocol-version", PROTOCOL);
    let call = Call::own(headers, "tools/call", params);

    let response = mcp::forward(&front, call.clone()).await;
    let status = response.status();
    let challenge = response.headers().get(header::WWW_AUTHENTICATE).cloned();
    let answer = answer_in(&call, response).await;
    if let Some(result) = answer.get("result") {
        let success = result["isError"] != true;
        return json(&json!({ "success": success, "result": result }));
    }
    let error = &answer["error"];
    let reason = (error["message"].as_str().or(answer.as_str()))
        .filter(|it| !it.is_empty())
        .or(status.canonical_reason().filter(|_| !status.is_success()))
        .unwrap_or("the server sent no answer");
    let mut response = match status {
        _ if error["code"] == INVALID_PARAMS && known.is_none() => {
            failure(StatusCode::NOT_FOUND, &format!("there is no tool named `{name}`"))
        }
        StatusCode::OK => failure(StatusCode::BAD_GATEWAY, reason),
        _ => failure(status, reason),
    };
    (response.headers_mut()).extend(challenge.map(|it| (header::WWW_AUTHENTICATE, it)));
    response
}

/// The arguments' JSON text as it was sent, so that the server reads it as it would over `/mcp`.
fn arguments_in(body: &[u8]) -> Result<&str, String> {
    const FORM: &str = r#"the body must have the form `{ "arguments": { … } }`"#;
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    if body.trim_ascii().is_empty() {
        return Ok("{}");
    }
    let mut members: BTreeMap<String, &RawValue> =
        serde_json::from_slice(body).map_err(|error| {
            if error.is_data() { FORM.to_owned() } else { format!("the body is not JSON: {error}") }
        })?;
    match members.remove("arguments").map(RawValue::get) {
        Some(arguments) if arguments.starts_with('{') => Ok(arguments),
        Some("null") | None if members.is_empty() => Ok("{}"),
        _ => Err(FORM.into()),
    }
}

/// The JSON-RPC answer, or else the body's text.
async fn answer_in(call: &Call, response: Response) -> Value {
    if !is_stream(&response) {
        let body = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        return serde_json::from_slice(&body)
            .unwrap_or_else(|_| String::from_utf8_lossy(&body).trim().into());
    }
    let mut events = Events::new(response.into_body());
    while let Ok(Some(event)) = events.next().await {
        if let Some(answer) = message_in(&event).filter(|it| call.is_answered_by(it)) {
            return answer;
        }
    }
    Value::Null
}

fn failure(status: StatusCode, error: &str) -> Response {
    (status, Json(json!({ "success": false, "error": error }))).into_response()
}
