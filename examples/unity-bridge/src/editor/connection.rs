//! The request channel: JSON-RPC over one TCP connection to the editor.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio_util::codec::FramedRead;

use super::Outcome;
use super::error::{Broken, CallError};
use super::frame::{self, Frames};
use super::signal::Signal;

const CONNECT_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Connection(FramedRead<TcpStream, Frames>);

pub struct Request {
    pub id: String,
    pub method: String,
    body: Vec<u8>,
}

pub enum Message {
    /// The id is null if the editor could not read the request.
    Reply {
        id: Value,
        outcome: Outcome,
    },
    Signal(Signal),
}

impl Request {
    pub fn new(id: &str, method: &str, params: Value) -> Self {
        let body = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        Self {
            id: id.to_owned(),
            method: method.to_owned(),
            body: body.to_string().into_bytes(),
        }
    }

    pub fn size(&self) -> usize {
        self.body.len()
    }
}

impl Connection {
    pub async fn open(address: SocketAddr) -> io::Result<Self> {
        let stream = tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await??;
        // A socket that dials a free loopback port can be given that very port, and answer itself.
        if stream.local_addr()? == address {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        stream.set_nodelay(true)?;
        Ok(Self(FramedRead::new(stream, Frames::default())))
    }

    /// A failure is left for [`Connection::receive`] to find, after the editor's last words.
    pub async fn send(&mut self, request: &Request) {
        let frame = frame::encode(&request.body);
        let _ = self.0.get_mut().write_all(&frame).await;
    }

    /// The next message that means something to the bridge. Cancelling this loses none.
    pub async fn receive(&mut self) -> Result<Message, Broken> {
        loop {
            let body = self.0.next().await.ok_or(Broken::Closed)??;
            if let Some(message) = Message::read(serde_json::from_slice(&body)?) {
                return Ok(message);
            }
        }
    }
}

impl Message {
    fn read(mut message: Value) -> Option<Self> {
        if let Some(method) = message["method"].as_str() {
            return Signal::from_notification(method, &message["params"]).map(Self::Signal);
        }
        let id = message.get("id")?.clone();
        let outcome = match &message["error"] {
            Value::Null => Ok(message["result"].take()),
            error => Err(CallError::from_editor(error)),
        };
        Some(Self::Reply { id, outcome })
    }
}
