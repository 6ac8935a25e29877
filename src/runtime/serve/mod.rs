//! Putting the engine on a transport, and the life of the process around it.

mod http;
mod listener;
mod listening;
mod message;
mod older;
mod protocol;
mod server_info;
mod session;
mod stdio;
mod waiters;
mod watchdog;

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use tokio::net::TcpListener;
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};

pub(crate) use http::{HEALTH_PATH, READINESS_PATH, router};

use crate::auth::Authenticator;
use crate::define::Work;
use crate::engine::Engine;
use crate::observe::{self, LogQueue, Metrics};
use crate::panic::catch_panic;
use crate::{Identity, MCP_PATH, ServerError, States};

type Wrapper = Box<dyn FnOnce(Router) -> Router + Send>;
type Hook = Box<dyn FnOnce(States) -> Work<()> + Send>;

/// What a server has beside its engine.
#[derive(Default)]
pub(crate) struct Hosting {
    pub verifier: Option<Arc<Authenticator>>,
    pub stdio_identity: Option<Arc<Identity>>,
    pub routes: Router,
    /// The paths of `routes`.
    pub paths: Vec<String>,
    pub layers: Vec<Wrapper>,
    pub mount: Option<Wrapper>,
    pub readiness: Vec<http::Check>,
    pub shutdown_hooks: Vec<Hook>,
    pub metrics: Option<Arc<Metrics>>,
}

impl Hosting {
    pub fn has_route(&self, path: &str) -> bool {
        self.paths.iter().any(|own| own == path)
    }
}

pub(crate) async fn serve(engine: Arc<Engine>, mut hosting: Hosting) -> Result<(), ServerError> {
    let _log = LogQueue::start();
    // Signals are caught from here on, before anyone is told that the server is up.
    let overdue = (watchdog::start(&engine).await)
        .map_err(|error| ServerError::new(format!("cannot listen for signals: {error}")))?;
    #[cfg(not(without = "store"))]
    check_store(&engine).await?;
    let _metrics = match (engine.options.metrics_port, hosting.metrics.clone()) {
        (Some(port), Some(metrics)) => Some(serve_metrics(&engine, port, metrics).await?),
        _ => None,
    };
    let (shared, limit) = (&engine.shared, engine.options.shutdown_timeout);
    let hooks = std::mem::take(&mut hosting.shutdown_hooks);
    let for_hooks =
        if hooks.is_empty() { Duration::ZERO } else { (limit / 4).min(Duration::from_secs(5)) };

    let serving = async {
        match engine.options.stdio {
            true => stdio::serve(engine.clone(), hosting.stdio_identity).await?,
            false => listen(engine.clone(), hosting).await?,
        }
        shared.closing.cancel();
        // A 2025 client's call outlives its connection.
        shared.budget.calls.idle().await;
        shared.spawned.idle().await;
        Ok::<_, ServerError>(())
    };
    let time_is_up = async {
        shared.closing.cancelled().await;
        overdue.run_until_cancelled(sleep(limit - for_hooks)).await
    };
    tokio::select! {
        biased;
        _ = time_is_up => tracing::warn!("stopped before all calls had ended"),
        result = serving => result?,
    }

    let run_hooks = async {
        for hook in hooks {
            if let Err(error) = catch_panic(async { hook(shared.states.clone()).await }).await {
                tracing::error!("a shutdown hook failed: {error}");
            }
        }
    };
    tokio::select! {
        biased;
        () = run_hooks => {}
        _ = overdue.run_until_cancelled(sleep(limit)) => tracing::warn!("stopped before the shutdown hooks had ended"),
    }
    observe::flush_traces(limit.min(Duration::from_secs(5)));
    Ok(())
}

/// A store that is down may come back, but one that is unusable never will.
#[cfg(not(without = "store"))]
async fn check_store(engine: &Engine) -> Result<(), ServerError> {
    match engine.shared.store.get::<()>("runner/none").await {
        Err(error) if !error.is_temporary() => return Err(ServerError::new(error.to_string())),
        Err(error) => tracing::warn!("{error}"),
        Ok(_) => {}
    }
    Ok(())
}

/// Serves until the guard is dropped, so that a shutdown can be watched to its end.
async fn serve_metrics(
    engine: &Arc<Engine>,
    port: u16,
    metrics: Arc<Metrics>,
) -> Result<DropGuard, ServerError> {
    let app = http::metrics_router(engine.clone(), metrics)?;
    let (listener, address) = bind(&engine.options.host, port, "--metrics-port").await?;
    tracing::info!("metrics are at http://{}/metrics", reachable(address));
    let (stop, options) =
        (CancellationToken::new(), engine.options.clone().max_idle_connections(64));
    let stopped = stop.clone();
    let serving = async move { listener::serve(listener, app, &options, &stopped).await };
    crate::spawn::task(&tokio::runtime::Handle::current(), serving);
    Ok(stop.drop_guard())
}

async fn listen(engine: Arc<Engine>, hosting: Hosting) -> Result<(), ServerError> {
    let open_to_all = hosting.verifier.is_none();
    let app = router(engine.clone(), hosting)?;
    let (listener, address) = bind(&engine.options.host, engine.options.port, "--port").await?;

    let url = format!("http://{}{MCP_PATH}", reachable(address));
    if open_to_all && !address.ip().is_loopback() {
        tracing::warn!(
            "{address} is open to the network, and nothing authenticates callers: see `Server::authenticate`"
        );
    }
    if !engine.options.supervised {
        tracing::info!("listening on {url}");
    }
    if let Some(file) = &engine.options.ready_file {
        let cannot_write =
            |error| ServerError::new(format!("cannot write {}: {error}", file.display()));
        write_atomically(file, &url).map_err(cannot_write)?;
    }

    listener::serve(listener, app, &engine.options, &engine.shared.closing).await;
    Ok(())
}

async fn bind(host: &str, port: u16, flag: &str) -> Result<(TcpListener, SocketAddr), ServerError> {
    let bound = TcpListener::bind((host.trim_matches(['[', ']']), port)).await;
    bound.and_then(|listener| listener.local_addr().map(|address| (listener, address))).map_err(
        |error| {
            ServerError::new(format!(
                "cannot listen on {host}:{port}: {error}; choose another with --host or {flag}"
            ))
        },
    )
}

/// Nothing can connect to "all interfaces".
fn reachable(mut address: SocketAddr) -> SocketAddr {
    match &mut address {
        SocketAddr::V4(v4) if v4.ip().is_unspecified() => v4.set_ip(std::net::Ipv4Addr::LOCALHOST),
        SocketAddr::V6(v6) if v6.ip().is_unspecified() => v6.set_ip(std::net::Ipv6Addr::LOCALHOST),
        _ => {}
    }
    address
}

fn write_atomically(file: &Path, text: &str) -> io::Result<()> {
    let draft = file.with_added_extension("partial");
    std::fs::write(&draft, text)?;
    std::fs::rename(&draft, file)
}
