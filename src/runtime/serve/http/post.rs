//! Routing one POST: an answer or a cancellation goes to whoever waits for it, and a request to rmcp.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures::future::BoxFuture;
use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::Value;

use super::accept::Accepts;
use super::body::{self, Admitted, rejected};
use super::exchange::Exchange;
use super::refusal::{refuse, refuse_with};
use super::sessions::{self, SessionKey};
use super::{Endpoint, Sender, response};
use crate::call::{Caller, Transport};
use crate::engine::Answered;
use crate::serve::listening::Listening;
use crate::serve::message;

/// What rmcp's tasks and channels take for each `subscriptions/listen`.
const LISTEN_COST: usize = 32 * 1024;

pub(super) async fn post(
    endpoint: Arc<Endpoint>,
    mut parts: Parts,
    body: Body,
    sender: Sender,
) -> Result<Response, Box<Response>> {
    let Admitted { text, permit } =
        body::read(&endpoint.engine, &parts.headers, body, sender.account).await?;
    let accepts = Accepts::negotiate(&mut parts.headers);
    let (exchange, outlet) = Exchange::new(endpoint.clone(), sender, accepts);
    parts.extensions.insert(exchange.clone());

    if let Some(fast) = endpoint.direct.recognize(&parts.headers, &text) {
        drop(text);
        let id = fast.id.clone();
        #[cfg(feature = "oauth")]
        let lifts = endpoint.verifier.is_some() && fast.request.method() == "tools/list";
        let answer: BoxFuture<_> = Box::pin(endpoint.direct.answer(fast, parts));
        #[cfg(feature = "oauth")]
        let answer = if lifts { super::schemes::lift(answer) } else { answer };
        return Ok(response::respond(exchange, outlet, Some(id), answer, permit).await);
    }

    let value =
        message::parse(&text).map_err(|error| rejected(StatusCode::BAD_REQUEST, error, &text))?;
    drop(text);
    let id = RequestId::deserialize(&value["id"]).ok();
    let key = |id: Option<RequestId>| exchange.sender.session.clone().zip(id);
    let mut new_session = None;
    match value.get("method").map(|method| method.as_str().unwrap_or_default()) {
        None if !exchange.sender.modern => {
            if let Some(key) = key(id) {
                let answer = message::into_answer(value);
                #[cfg(feature = "postgres")]
                super::replicas::forward_answer(&endpoint, &key, &answer).await?;
                endpoint.sessions.answer(key, answer);
            }
            return Ok(StatusCode::ACCEPTED.into_response());
        }
        Some("initialize") if !exchange.sender.modern => {
            let checked = message::check_initialize(&value);
            checked.map_err(|error| refuse_with(StatusCode::BAD_REQUEST, error, id.clone()))?;
            new_session = SessionKey::mint(&value["params"]);
        }
        Some("notifications/cancelled") => {
            if let Some((session, id)) =
                key(RequestId::deserialize(&value["params"]["requestId"]).ok())
            {
                #[cfg(feature = "postgres")]
                super::replicas::forward_cancellation(&endpoint, &session, &id).await?;
                endpoint.sessions.cancel(&session, Some(&id));
            }
        }
        Some("subscriptions/listen") if exchange.sender.modern && !accepts.events => {
            return Err(refuse(
                StatusCode::NOT_ACCEPTABLE,
                "this needs `Accept: text/event-stream`",
            )
            .into());
        }
        Some("subscriptions/listen") if exchange.sender.modern => {
            let cost = permit.amount() + LISTEN_COST;
            // Boxed, so that other requests do not copy its kilobytes.
            let listening =
                Box::pin(prepare_listening(&exchange, &parts, &value["params"], cost)).await;
            parts.extensions.insert(listening.map_err(|error| {
                let mut response = refuse_with(StatusCode::OK, error, id.clone());
                exchange.apply_refusal(&mut response);
                response
            })?);
        }
        _ => {}
    }
    let request = Request::from_parts(parts, Body::from(value.to_string()));
    #[cfg(feature = "oauth")]
    let lifts = endpoint.verifier.is_some() && value["method"] == "tools/list";
    drop(value);
    let answer: BoxFuture<_> =
        Box::pin(async move { endpoint.rmcp.handle(request).await.map(Body::new) });
    #[cfg(feature = "oauth")]
    let answer = if lifts { super::schemes::lift(answer) } else { answer };
    let mut response = response::respond(exchange, outlet, id, answer, permit).await;
    response.headers_mut().extend(new_session.map(|id| (sessions::HEADER.clone(), id)));
    Ok(response)
}

async fn prepare_listening(
    exchange: &Arc<Exchange>,
    parts: &Parts,
    params: &Value,
    cost: usize,
) -> Answered<Listening> {
    let engine = &exchange.endpoint.engine;
    let caller = Caller {
        modern: true,
        meta: params["_meta"].as_object().cloned().unwrap_or_default(),
        transport: Transport::Http,
        link: exchange.clone(),
        ..Caller::listening(engine.policy, Some(parts.clone()), exchange.sender.identity.clone())
    };
    // rmcp refuses a list that is malformed.
    let uris =
        Vec::deserialize(&params["notifications"]["resourceSubscriptions"]).unwrap_or_default();
    Listening::prepare(engine, caller, &uris, cost).await
}
