//! Accepting HTTP connections, and answering every one that was made before the server closed.
//!
//! A load balancer tries another replica when a connection is refused, but not once it has sent a POST.
//! Simply closing would reset the connections in the system's queue, and hyper's shutdown would drop
//! those that it has not yet read from.

mod stalls;
mod watched;

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use futures::{FutureExt, TryFutureExt};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{interval, sleep};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use self::stalls::{Stalls, Watch};
use self::watched::{RequestBody, ResponseBody, Socket};
use crate::Options;
use crate::budget::Throttle;

/// Serves until `closing` fires, and then until the open requests are answered.
pub(super) async fn serve(
    listener: TcpListener,
    app: Router,
    options: &Options,
    closing: &CancellationToken,
) {
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(options.max_header);
    let (stalls, warning) = (Stalls::new(options), Throttle::default());
    // `with_state` turns the routes into services once, and not for each request.
    let shared =
        Arc::new(Shared { builder, app: app.with_state(()), closing: closing.clone(), warning });
    let mut connections = JoinSet::new();
    let accept = |connections: &mut JoinSet<()>, stream, peer| {
        connections.spawn(connection(shared.clone(), stream, peer, stalls.watch()).boxed());
    };
    let mut ticks = interval(
        (options.io_timeout.min(options.idle_timeout) / 4)
            .clamp(Duration::from_millis(10), Duration::from_secs(1)),
    );
    loop {
        tokio::select! {
            biased;
            () = closing.cancelled() => break,
            Some(_) = connections.join_next() => {}
            _ = ticks.tick() => stalls.close_overdue(),
            accepted = listener.accept() => match accepted {
                Ok((stream, peer)) => accept(&mut connections, stream, peer),
                Err(error) if is_about_one_connection(&error) => {}
                Err(error) => {
                    shared.warning.warn(&format!("cannot accept connections: {error}; raise `ulimit -n`"));
                    stalls.close_oldest(64);
                    sleep(Duration::from_millis(20)).await;
                }
            },
        }
    }

    // tokio accepts only what it has been woken for, so ask the system itself. Nothing else is done
    // until the socket is closed, to leave the least time for one more to arrive.
    let listener = listener.into_std().ok();
    let queued: Vec<_> = std::iter::from_fn(move || listener.as_ref()?.accept().ok()).collect();
    for (stream, peer) in queued {
        if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| stream.try_into()) {
            accept(&mut connections, stream, peer);
        }
    }
    stalls.hurry();
    let mut ticks = interval(Duration::from_millis(100));
    while !connections.is_empty() {
        tokio::select! {
            _ = connections.join_next() => {}
            _ = ticks.tick() => stalls.close_overdue(),
        }
    }
}

struct Shared {
    builder: Builder<TokioExecutor>,
    app: Router,
    closing: CancellationToken,
    warning: Throttle,
}

async fn connection(shared: Arc<Shared>, stream: TcpStream, peer: SocketAddr, watch: Arc<Watch>) {
    // Small events must not wait for an acknowledgement of the headers before them.
    let _ = stream.set_nodelay(true);
    let has_request = CancellationToken::new();
    let service = hyper::service::service_fn(|request: Request<Incoming>| {
        has_request.cancel();
        let serving = watch.serve_request();
        let mut request = request.map(|body| Body::new(RequestBody(body, watch.clone())));
        request.extensions_mut().insert(ConnectInfo(peer));
        let response = shared.app.clone().call(request);
        response.map_ok(|response| response.map(|body| ResponseBody(body, serving)))
    });
    let socket = TokioIo::new(Socket(stream, watch.clone()));
    let mut served = pin!(shared.builder.serve_connection_with_upgrades(socket, service));
    let closing = async {
        shared.closing.cancelled().await;
        has_request.cancelled().await;
    };
    let served = watch.closed.run_until_cancelled(async {
        tokio::select! {
            biased;
            result = served.as_mut() => return result,
            () = closing => served.as_mut().graceful_shutdown(),
        }
        served.await
    });
    if let Some(Err(error)) = served.await
        && error.downcast_ref().is_some_and(hyper::Error::is_parse_too_large)
    {
        shared.warning.warn("refused a request whose headers are over the limit (--max-header)");
    }
}

fn is_about_one_connection(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionAborted, ConnectionRefused, ConnectionReset};
    matches!(error.kind(), ConnectionAborted | ConnectionRefused | ConnectionReset)
}
