//! One log line for each call and for each refused request. Neither holds arguments or credentials.

use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Instant;

use crate::budget::Throttle;
use crate::pipeline::{Call, Next, Outcome, outcome_name};
use crate::{Error, Result};

/// Anyone can cause a refusal, with no key and at no cost. Past this rate, they are only counted.
const REFUSALS_PER_SECOND: u64 = 50;

pub(super) async fn log_call(call: Call, next: Next) -> Result<Outcome> {
    let (started, cx, method) = (Instant::now(), call.cx().clone(), call.method());
    let (name, round) = (call.label().to_owned(), call.round());
    let outcome = next.run(call).await;
    tracing::info!(
        target: "chapplin::calls",
        parent: None,
        method = %method.as_str(),
        name,
        caller = cx.caller_key(),
        outcome = %outcome_name(&outcome),
        code = outcome.as_ref().err().and_then(Error::get_code),
        round = (round > 0).then_some(round),
        ms = started.elapsed().as_micros() as f64 / 1000.0,
        id = %cx.call_id(),
        "call"
    );
    outcome
}

/// Logs an HTTP request that was turned away before it became a call.
pub(crate) fn log_refusal(status: u16, path: &str, address: Option<IpAddr>, reason: Option<&str>) {
    static THROTTLE: LazyLock<Throttle> = LazyLock::new(Throttle::default);
    if let Some(skipped) = THROTTLE.admit(REFUSALS_PER_SECOND) {
        let path = &path[..path.floor_char_boundary(64)];
        let caller = address.map(|address| format!("address:{address}"));
        tracing::warn!(target: "chapplin::calls", parent: None, status, path, caller, reason, skipped, "refused");
    }
}
