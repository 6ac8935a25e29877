//! Counts of calls, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use crate::budget::Budget;
use crate::pipeline::{Call, Method, Middleware, Next, Outcome, outcome_name};
use crate::{Result, lock};

/// The upper bounds of the histogram's buckets, in seconds.
const BUCKETS: [f64; 14] =
    [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 60.0, 300.0];
/// A server can make definitions without end as it runs. Those past this count go under no name.
const MAX_DEFINITIONS: usize = 10_000;

#[derive(Default)]
pub(crate) struct Metrics {
    calls: Mutex<BTreeMap<(Method, String), Series>>,
    in_flight: AtomicU64,
    refusals: Mutex<BTreeMap<u16, u64>>,
}

#[derive(Clone, Default)]
struct Series {
    outcomes: BTreeMap<&'static str, u64>,
    /// Each counts only the calls that fit no bucket before it.
    buckets: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Middleware for Metrics {
    async fn handle(&self, call: Call, next: Next) -> Result<Outcome> {
        struct InFlight<'a>(&'a AtomicU64);
        impl Drop for InFlight<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::Relaxed);
            }
        }
        self.in_flight.fetch_add(1, Ordering::Relaxed);
        let (_in_flight, started) = (InFlight(&self.in_flight), Instant::now());
        // The definition's name, never the caller's text: invented names must not make series.
        let mut key = (call.method(), call.definition().map_or("", |it| it.name()).to_owned());
        let outcome = next.run(call).await;

        let (seconds, mut calls) = (started.elapsed().as_secs_f64(), lock(&self.calls));
        if calls.len() >= MAX_DEFINITIONS && !calls.contains_key(&key) {
            key.1.clear();
        }
        let series = calls.entry(key).or_default();
        *series.outcomes.entry(outcome_name(&outcome)).or_default() += 1;
        series.seconds += seconds;
        if let Some(bucket) = BUCKETS.iter().position(|bound| seconds <= *bound) {
            series.buckets[bucket] += 1;
        }
        outcome
    }
}

impl Metrics {
    pub fn count_refusal(&self, status: u16) {
        *lock(&self.refusals).entry(status).or_default() += 1;
    }

    pub fn render(&self, budget: &Budget) -> Result<String, fmt::Error> {
        let calls = lock(&self.calls).clone();
        let labelled = calls.iter().map(|((method, name), series)| {
            let name = name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            (format!(r#"method="{}",definition="{name}""#, method.as_str()), series)
        });
        let calls: Vec<_> = labelled.collect();
        let mut out = String::new();
        let head =
            |name, kind, help| format!("# HELP mcp_{name} {help}\n# TYPE mcp_{name} {kind}\n");

        out += &head("calls_total", "counter", "Calls that have ended.");
        for (labels, series) in &calls {
            for (outcome, count) in &series.outcomes {
                writeln!(out, r#"mcp_calls_total{{{labels},outcome="{outcome}"}} {count}"#)?;
            }
        }
        out += &head("call_errors_total", "counter", "Calls that failed or were refused.");
        for (labels, series) in &calls {
            let failed =
                series.outcomes.iter().filter(|(it, _)| !matches!(**it, "ok" | "input_required"));
            let errors: u64 = failed.map(|(_, count)| count).sum();
            writeln!(out, "mcp_call_errors_total{{{labels}}} {errors}")?;
        }
        out += &head("call_duration_seconds", "histogram", "How long calls took.");
        for (labels, series) in &calls {
            let (name, mut below) = ("mcp_call_duration_seconds", 0);
            for (bound, count) in BUCKETS.iter().zip(series.buckets) {
                below += count;
                writeln!(out, r#"{name}_bucket{{{labels},le="{bound}"}} {below}"#)?;
            }
            let all: u64 = series.outcomes.values().sum();
            writeln!(out, r#"{name}_bucket{{{labels},le="+Inf"}} {all}"#)?;
            writeln!(
                out,
                "{name}_sum{{{labels}}} {}\n{name}_count{{{labels}}} {all}",
                series.seconds
            )?;
        }
        out += &head("calls_in_flight", "gauge", "Calls that are running.");
        writeln!(out, "mcp_calls_in_flight {}", self.in_flight.load(Ordering::Relaxed))?;
        out += &head(
            "http_refusals_total",
            "counter",
            "Requests turned away before they became calls.",
        );
        for (status, count) in lock(&self.refusals).iter() {
            writeln!(out, r#"mcp_http_refusals_total{{status="{status}"}} {count}"#)?;
        }
        out += &head("budget_used", "gauge", "How much of each limit is in use.");
        for quota in budget.all() {
            writeln!(
                out,
                r#"mcp_budget_used{{of="{}"}} {}"#,
                quota.unit.replace(' ', "_"),
                quota.used()
            )?;
        }
        out += &head("budget_limit", "gauge", "Each limit.");
        for quota in budget.all() {
            writeln!(
                out,
                r#"mcp_budget_limit{{of="{}"}} {}"#,
                quota.unit.replace(' ', "_"),
                quota.limit
            )?;
        }
        Ok(out)
    }
}
