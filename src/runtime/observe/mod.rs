//! Watching a server: its log, its metrics and its traces. Each is ordinary middleware.

mod call_log;
mod fields;
mod log;
mod log_queue;
mod metrics;
#[cfg(feature = "otel")]
mod otel;

use std::sync::Arc;

pub(crate) use call_log::log_refusal;
pub(crate) use log::{LogLayer, start_logging};
pub(crate) use log_queue::LogQueue;
pub(crate) use metrics::Metrics;

use crate::Options;
use crate::pipeline::Layer;

/// The middleware that `options` turn on, the outermost first.
pub(crate) fn observers(options: &Options, metrics: Option<&Arc<Metrics>>) -> Vec<Layer> {
    let mut all: Vec<Layer> = Vec::new();
    #[cfg(feature = "otel")]
    all.extend(otel::is_on().then(|| Arc::new(otel::trace) as Layer));
    all.extend(options.call_log.then(|| Arc::new(call_log::log_call) as Layer));
    all.extend(metrics.map(|metrics| metrics.clone() as Layer));
    all
}

fn exports_traces() -> bool {
    #[cfg(feature = "otel")]
    return otel::is_on();
    #[cfg(not(feature = "otel"))]
    false
}

/// Sends the spans that are still waiting. It blocks for up to `limit`.
pub(crate) fn flush_traces(_limit: std::time::Duration) {
    #[cfg(feature = "otel")]
    otel::flush(_limit);
}
