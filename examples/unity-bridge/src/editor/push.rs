//! The push channel: the editor dials the bridge, and writes one JSON object a line.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures::StreamExt;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::Instant;
use tokio_util::codec::{FramedRead, LinesCodec};

use super::frame::MAX_BODY;
use super::signal::Signal;

const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// The editor closes its two sockets together, and either may be seen to close first.
const SAME_CLOSE: Duration = Duration::from_secs(2);

/// Hears one connection at a time, in the order that they were made, so that the last words before
/// a reload always come before the first words after it.
pub struct Pushes {
    listener: TcpListener,
    address: SocketAddr,
    lines: Option<FramedRead<TcpStream, LinesCodec>>,
    closed_at: Option<Instant>,
}

impl Pushes {
    pub async fn listen() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            lines: None,
            closed_at: None,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether the editor could have announced a close that has just happened. One that was running
    /// before the bridge, or that pushes to another bridge, could not.
    pub fn was_open(&self) -> bool {
        self.lines.is_some() || self.closed_at.is_some_and(|at| at.elapsed() < SAME_CLOSE)
    }

    /// The next signal. Cancelling this loses none.
    pub async fn receive(&mut self) -> Signal {
        loop {
            let line = async { Some(self.lines.as_mut()?.next().await) };
            tokio::select! {
                biased;
                Some(line) = line => match line.map(|line| parse(&line?)) {
                    Some(Ok(Some(signal))) => return signal,
                    Some(Ok(None)) => {}
                    // Hanging up also stops a web page's request at its first line.
                    Some(Err(error)) => {
                        tracing::warn!(operation = "push", "dropped a push connection: {error}");
                        self.lines = None;
                    }
                    // Whether the editor has gone is for the request channel to tell.
                    None => (self.lines, self.closed_at) = (None, Some(Instant::now())),
                },
                accepted = self.listener.accept() => match accepted {
                    Ok((stream, _)) => {
                        let codec = LinesCodec::new_with_max_length(MAX_BODY);
                        self.lines = Some(FramedRead::new(stream, codec));
                    }
                    Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
                },
            }
        }
    }
}

fn parse(line: &str) -> anyhow::Result<Option<Signal>> {
    // .NET's writers may open a stream with a byte order mark.
    match line.trim_start_matches('\u{feff}').trim() {
        "" => Ok(None),
        json => Ok(Signal::from_push(&serde_json::from_str::<Value>(json)?)),
    }
}
