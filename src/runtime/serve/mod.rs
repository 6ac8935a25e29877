//! Putting the engine on a transport, and the life of the process around it.

mod flags;
mod http;
mod listener;
mod older;
mod options;
mod process;
mod protocol;
mod sender;
mod session;
mod stdio;

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;

pub(crate) use http::{HEALTH_PATH, Web, router};
pub use options::Options;
pub(crate) use process::start_logging;

use self::listener::{Connection, Listener};
use crate::engine::Engine;
use crate::{MCP_PATH, ServerError};

pub(crate) async fn serve(engine: Arc<Engine>, web: Web) -> Result<(), ServerError> {
    // Signals are caught from here on, before anyone is told that the server is up.
    let mut stop = process::Stop::listen(&engine.options)
        .map_err(|error| ServerError::new(format!("cannot listen for signals: {error}")))?;
    let serving = async {
        if engine.options.stdio {
            stdio::serve(engine.clone()).await
        } else {
            listen(engine.clone(), web).await
        }
    };
    let overdue = async {
        stop.requested().await;
        engine.closing.cancel();
        tokio::select! {
            () = tokio::time::sleep(engine.options.shutdown_timeout) => {}
            () = stop.signal() => {}
        }
    };
    tokio::select! {
        result = serving => result,
        () = overdue => {
            tracing::warn!("stopped before all calls had ended");
            Ok(())
        }
    }
}

async fn listen(engine: Arc<Engine>, web: Web) -> Result<(), ServerError> {
    let Options { host, port, .. } = &engine.options;
    let open_to_all = web.verifier.is_none();
    let app = router(engine.clone(), web)?;
    let cannot_listen = |error: io::Error| {
        ServerError::new(format!(
            "cannot listen on {host}:{port}: {error}; choose another with --host or --port"
        ))
    };
    let listener =
        TcpListener::bind((host.trim_matches(['[', ']']), *port)).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;

    let url = format!("http://{}{MCP_PATH}", reachable(address));
    if let Some(file) = &engine.options.ready_file {
        let cannot_write =
            |error| ServerError::new(format!("cannot write {}: {error}", file.display()));
        write_atomically(file, &url).map_err(cannot_write)?;
    }
    if open_to_all && !address.ip().is_loopback() {
        tracing::warn!(
            "{address} is open to the network, and nothing authenticates callers: see `Server::authenticate`"
        );
    }
    if !engine.options.supervised {
        tracing::info!("listening on {url}");
    }

    let (listener, drained) = Listener::new(listener, address, engine.closing.clone());
    let listener = listener.tap_io(Connection::send_at_once);
    let serving = axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>());
    let served = serving.with_graceful_shutdown(drained).await;
    // A 2025 client's call outlives its connection.
    engine.calls.idle().await;
    served.map_err(|error| ServerError::new(format!("cannot serve: {error}")))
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
