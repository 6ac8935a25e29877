//! The routes that machines ask: health, readiness and metrics.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::{StatusCode, header};
use axum::routing::get;
use axum::{Json, Router, middleware};
use serde_json::json;
use tokio::sync::Mutex;

use super::guard::{self, Guard};
use crate::define::Work;
use crate::engine::Engine;
use crate::observe::Metrics;
use crate::panic::catch_panic;
use crate::{ServerError, States};

pub(crate) const HEALTH_PATH: &str = "/healthz";
pub(crate) const READINESS_PATH: &str = "/readyz";

/// Anyone may ask for readiness, so an answer is reused for this long.
const FRESH: Duration = Duration::from_secs(1);
const CHECK_TIME: Duration = Duration::from_secs(5);

pub(crate) type Check = Box<dyn Fn(States) -> Work<()> + Send + Sync>;

struct Readiness {
    engine: Arc<Engine>,
    checks: Vec<Check>,
    last: Mutex<Option<(Instant, bool)>>,
}

/// Load balancers ask by IP address, so these stand outside the Host check.
pub(super) fn health_routes(engine: Arc<Engine>, checks: Vec<Check>) -> Router {
    let router = Router::new().route(HEALTH_PATH, get(async || Json(json!({ "status": "ok" }))));
    if checks.is_empty() {
        return router;
    }
    let readiness = Arc::new(Readiness { engine, checks, last: Mutex::default() });
    let answer = move || async move {
        match readiness.is_ready().await {
            true => (StatusCode::OK, Json(json!({ "status": "ok" }))),
            false => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({ "status": "unavailable" }))),
        }
    };
    router.route(READINESS_PATH, get(answer))
}

impl Readiness {
    async fn is_ready(&self) -> bool {
        let mut last = self.last.lock().await;
        let is_ready = match *last {
            Some((at, is_ready)) if at.elapsed() < FRESH => is_ready,
            _ => {
                let passed = self.check().await;
                last.insert((Instant::now(), passed)).1
            }
        };
        is_ready && !self.engine.shared.closing.is_cancelled()
    }

    async fn check(&self) -> bool {
        for check in &self.checks {
            let work = catch_panic(async { check(self.engine.shared.states.clone()).await });
            match tokio::time::timeout(CHECK_TIME, work).await {
                Ok(Ok(())) => continue,
                Ok(Err(error)) => tracing::warn!("not ready: {error}"),
                Err(_) => tracing::warn!("not ready: a check took more than {CHECK_TIME:?}"),
            }
            return false;
        }
        true
    }
}

pub(in crate::serve) fn metrics_router(
    engine: Arc<Engine>,
    metrics: Arc<Metrics>,
) -> Result<Router, ServerError> {
    let guard = Guard { allows_addresses: true, ..Guard::new(&engine.options, None)? };
    let text = move || {
        let text = metrics.render(&engine.shared.budget).unwrap_or_default();
        std::future::ready((
            [(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
            text,
        ))
    };
    let router = Router::new().route("/metrics", get(text));
    Ok(router.route_layer(middleware::from_fn_with_state(Arc::new(guard), guard::check)))
}
