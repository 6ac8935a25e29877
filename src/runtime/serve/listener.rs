//! A listener that answers every connection made before it closes.
//!
//! A load balancer tries another replica when a connection is refused, but not once it has sent a POST.
//! Simply closing would reset the connections in the system's queue, and hyper's shutdown would drop
//! those that it has not yet read from.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// How long a connection that has sent nothing can hold up a shutdown.
const FIRST_BYTE: Duration = Duration::from_secs(1);

/// Held by whatever may yet bring a first request.
type Awaited = watch::Receiver<()>;

pub(super) struct Listener {
    socket: Option<(TcpListener, Awaited)>,
    address: SocketAddr,
    closing: CancellationToken,
    /// What was in the system's queue when the socket closed.
    queued: Vec<(Connection, SocketAddr)>,
}

pub(super) struct Connection {
    stream: TcpStream,
    awaited: Option<Awaited>,
}

impl Listener {
    /// It closes on `closing`. The future resolves once it is then safe to shut connections down.
    pub fn new(
        socket: TcpListener,
        address: SocketAddr,
        closing: CancellationToken,
    ) -> (Self, impl Future<Output = ()>) {
        let (all, awaited) = watch::channel(());
        let listener = Self {
            socket: Some((socket, awaited)),
            address,
            closing: closing.clone(),
            queued: Vec::new(),
        };
        let drained = async move {
            closing.cancelled().await;
            let _ = tokio::time::timeout(FIRST_BYTE, all.closed()).await;
        };
        (listener, drained)
    }

    fn close(&mut self) -> Option<()> {
        let (socket, awaited) = self.socket.take()?;
        // tokio accepts only what it has been woken for, so ask the system itself. Nothing else is
        // done until the socket is closed, to leave the least time for one more to arrive.
        let socket = socket.into_std().ok()?;
        let queued: Vec<_> = std::iter::from_fn(move || socket.accept().ok()).collect();
        for (stream, peer) in queued {
            if let Ok(stream) = (stream.set_nonblocking(true)).and_then(|()| stream.try_into()) {
                self.queued.push((Connection::new(stream, &awaited), peer));
            }
        }
        Some(())
    }
}

impl axum::serve::Listener for Listener {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        if let Some((socket, awaited)) = &mut self.socket {
            let next = axum::serve::Listener::accept(socket);
            if let Some((stream, peer)) = self.closing.run_until_cancelled(next).await {
                return (Connection::new(stream, awaited), peer);
            }
            self.close();
        }
        match self.queued.pop() {
            Some(connection) => connection,
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

impl Connection {
    fn new(stream: TcpStream, awaited: &Awaited) -> Self {
        Self { stream, awaited: Some(awaited.clone()) }
    }

    /// Small events must not wait for an acknowledgement of the headers before them.
    pub fn send_at_once(&mut self) {
        let _ = self.stream.set_nodelay(true);
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(cx, buffer);
        if read.is_ready() {
            self.awaited = None;
        }
        read
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
