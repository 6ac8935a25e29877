//! The `Accept` header. The protocol has a client name both JSON and event streams, and many do not.

use axum::http::{HeaderMap, HeaderValue, header};

pub(super) const JSON: &str = "application/json";
pub(super) const EVENTS: &str = "text/event-stream";
pub(super) const BOTH: &str = "application/json, text/event-stream";

/// The forms of response that a client can read.
#[derive(Clone, Copy)]
pub(super) struct Accepts {
    pub json: bool,
    pub events: bool,
}

impl Accepts {
    /// Leaves a header that rmcp takes, unless the client can read neither form.
    pub fn negotiate(headers: &mut HeaderMap) -> Self {
        if headers.get(header::ACCEPT).is_some_and(|it| it == BOTH) {
            return Self { json: true, events: true };
        }
        let values = headers.get_all(header::ACCEPT).iter().filter_map(|it| it.to_str().ok());
        let ranges: Vec<_> =
            values.flat_map(|it| it.split(',')).filter(|it| !it.trim().is_empty()).collect();
        let accepts = |kind: &str, family: &str| {
            ranges.is_empty()
                || ranges.iter().any(|range| {
                    let mut parts = range.split(';').map(str::trim);
                    let name = parts.next().unwrap_or_default();
                    let is_refused =
                        parts.any(|it| it.strip_prefix("q=").is_some_and(|q| q.parse() == Ok(0.0)));
                    !is_refused
                        && [kind, family, "*/*"].iter().any(|it| it.eq_ignore_ascii_case(name))
                })
        };
        let this = Self { json: accepts(JSON, "application/*"), events: accepts(EVENTS, "text/*") };
        if this.json || this.events {
            headers.insert(header::ACCEPT, HeaderValue::from_static(BOTH));
        }
        this
    }
}
