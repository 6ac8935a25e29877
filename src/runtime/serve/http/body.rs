//! Reading a request's body, within the limits on size, time and memory.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use futures::StreamExt;
use rmcp::ErrorData;
use tokio::time::{Instant, timeout_at};

use super::refusal::{overloaded, refuse, refuse_with};
use crate::Options;
use crate::budget::{Account, Hold, Permit};
use crate::engine::Engine;
use crate::serve::message::{self, Envelope, UNCHARGED};

/// Each such many bytes of a body earn a second more, so that a trickle cannot go on for ever.
const SLOWEST_RATE: u64 = 16 * 1024;
/// About what a connection with a request in progress takes: hyper's buffers, and our futures.
const CONNECTION_COST: usize = 20 * 1024;

/// A message that is safe to parse, and the memory for serving it.
pub(super) struct Admitted {
    pub text: Vec<u8>,
    pub permit: Permit,
}

pub(super) fn connection_cost(headers: &HeaderMap) -> usize {
    let sizes = headers.iter().map(|(name, value)| name.as_str().len() + value.len() + 64);
    CONNECTION_COST + 2 * sizes.sum::<usize>()
}

pub(super) async fn read(
    engine: &Engine,
    headers: &HeaderMap,
    body: Body,
    account: Account,
) -> Result<Admitted, Box<Response>> {
    let Options { max_body, max_values, io_timeout, .. } = engine.options;
    let mut permit = engine.shared.budget.memory.open(account);
    let (started, announced) = (Instant::now(), body.size_hint().lower());
    let (mut chunks, mut text) = (body.into_data_stream(), Vec::new());
    let mut refusal = None;
    let mut length = 0;
    loop {
        let earned = started + Duration::from_secs(length as u64 / SLOWEST_RATE);
        let deadline = earned.min(Instant::now()) + io_timeout;
        let chunk = match timeout_at(deadline, chunks.next()).await {
            Ok(None) => break,
            Ok(Some(Ok(chunk))) => chunk,
            Ok(Some(Err(error))) => {
                return Err(refuse(
                    StatusCode::BAD_REQUEST,
                    format!("cannot read the request: {error}"),
                )
                .into());
            }
            Err(_) => {
                let message = format!(
                    "the request came too slowly, or stalled for {io_timeout:?} (--io-timeout)"
                );
                return Err(refuse(StatusCode::REQUEST_TIMEOUT, message).into());
            }
        };
        length += chunk.len();
        if length > max_body {
            let message =
                format!("the request is larger than the limit of {max_body} bytes (--max-body)");
            return Err(rejected(StatusCode::PAYLOAD_TOO_LARGE, message::invalid(message), &text));
        }
        // The rest is read and dropped: a client that is cut off while it sends never sees the refusal.
        if refusal.is_some() {
            continue;
        }
        text.extend_from_slice(&chunk);
        if length > UNCHARGED
            && (length as u64) != announced
            && let Err(overload) = permit.grow_to(text.capacity(), Hold::Lasting)
        {
            refusal = Some(overloaded(overload, Envelope::of(&std::mem::take(&mut text)).id));
            permit = engine.shared.budget.memory.open(account);
        }
    }
    if let Some(refusal) = refusal {
        return Err(refusal.into());
    }
    let values = message::inspect(&mut text, max_values)
        .map_err(|error| rejected(StatusCode::BAD_REQUEST, error, &text))?;
    let cost = Options::request_cost(text.len(), values) + connection_cost(headers);
    permit
        .grow_to(cost, Hold::Request)
        .map_err(|overload| overloaded(overload, Envelope::of(&text).id))?;
    Ok(Admitted { text, permit })
}

/// Refuses a message, with its id where that can be read.
pub(super) fn rejected(status: StatusCode, error: ErrorData, text: &[u8]) -> Box<Response> {
    let envelope = Envelope::of(text);
    refuse_with(status, error, envelope.id.filter(|_| !envelope.is_answer)).into()
}
