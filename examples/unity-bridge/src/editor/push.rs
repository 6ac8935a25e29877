//! The push channel: the editor dials the bridge, and writes one JSON object a line.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures::StreamExt;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::codec::{FramedRead, LinesCodec};

use super::frame::MAX_BODY;
use super::signal::Signal;

const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Hears one connection at a time, in the order that they were made, so that the last words before
/// a reload always come before the first words after it.
pub struct Pushes {
    listener: TcpListener,
    address: SocketAddr,
    lines: Option<FramedRead<TcpStream, LinesCodec>>,
}

impl Pushes {
    pub async fn listen() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            lines: None,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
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
                    None => self.lines = None,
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
