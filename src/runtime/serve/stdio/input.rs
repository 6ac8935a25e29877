//! Reading messages from stdin. Each line that cannot be served gets an answer that says why.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::time::Duration;

use futures::executor::block_on;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use tokio::sync::mpsc;

use super::Connection;
use crate::budget::{Account, Permit, Throttle};
use crate::engine::{Answered, Engine};
use crate::serve::message::{self, Envelope, invalid};
use crate::{Options, lock};

/// The longest line, unless `--max-body` is larger. Hosts send whole files this way.
const MAX_LINE: usize = 16 << 20;
/// How much of a line that is too long is searched for its id.
const MAX_SEARCH: u64 = 64 << 20;

struct Reader {
    engine: Arc<Engine>,
    connection: Arc<Connection>,
    warning: Throttle,
}

pub(super) fn start(
    stdin: File,
    engine: Arc<Engine>,
    connection: Arc<Connection>,
) -> io::Result<mpsc::Receiver<ClientJsonRpcMessage>> {
    let (sender, receiver) = mpsc::channel(4);
    crate::spawn::thread("stdin", move || {
        let _at_end = connection.hung_up.clone().drop_guard();
        let reader = Reader { engine, connection, warning: Throttle::default() };
        if let Err(error) = reader.read_all(BufReader::with_capacity(64 << 10, stdin), &sender) {
            tracing::error!("cannot read stdin: {error}");
        }
    })?;
    Ok(receiver)
}

impl Reader {
    fn read_all(
        &self,
        mut stdin: impl BufRead,
        sender: &mpsc::Sender<ClientJsonRpcMessage>,
    ) -> io::Result<()> {
        let limit = self.engine.options.max_body.max(MAX_LINE);
        loop {
            let mut line = Vec::new();
            if stdin.by_ref().take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            if line.len() > limit && !line.ends_with(b"\n") {
                let mut rest = RestOfLine(&mut stdin);
                let whole = BufReader::new(line.as_slice().chain(&mut rest).take(MAX_SEARCH));
                let envelope = Envelope::read(serde_json::de::IoRead::new(whole));
                io::copy(&mut rest, &mut io::sink())?;
                let message =
                    format!("the message is larger than the limit of {limit} bytes (--max-body)");
                self.refuse(envelope, invalid(message));
            } else if !line.trim_ascii().is_empty() {
                match self.take(&mut line) {
                    Ok(Some(message)) => {
                        drop(line);
                        if sender.blocking_send(message).is_err() {
                            return Ok(());
                        }
                    }
                    Ok(None) => {}
                    Err(error) => self.refuse(Envelope::of(&line), error),
                }
            }
        }
    }

    /// Gives the message, unless it is dealt with here.
    fn take(&self, line: &mut [u8]) -> Answered<Option<ClientJsonRpcMessage>> {
        let values = message::inspect(line, self.engine.options.max_values)?;
        let permit = self.reserve(Options::request_cost(line.len(), values))?;
        let value = message::parse(line)?;
        let id_at = |value: &serde_json::Value| RequestId::deserialize(value).ok();
        if value.get("method").is_none() {
            if let Some(id) = id_at(&value["id"]) {
                self.connection.asked.deliver(&id, message::into_answer(value));
            }
            return Ok(None);
        }
        if value["method"] == "initialize" && value["params"].get("_meta").is_none() {
            message::check_initialize(&value)?;
        }
        let is_request = value.get("id").is_some();
        let cancelled = (value["method"] == "notifications/cancelled")
            .then(|| id_at(&value["params"]["requestId"]));
        let is_notification = !is_request && value["method"].is_string();
        let message = match serde_json::from_value(value) {
            Ok(message @ ClientJsonRpcMessage::Request(_)) => message,
            Ok(message) if !is_request => message,
            // A notification gets no answer, even if it is of no use.
            _ if is_notification => return Ok(None),
            _ => {
                return Err(invalid(
                    r#"a request needs "jsonrpc": "2.0", a string or an integer as its id, a string as its method, and an object as its params"#,
                ));
            }
        };
        let mut pending = lock(&self.connection.pending);
        match &message {
            ClientJsonRpcMessage::Request(request) => match pending.entry(request.id.clone()) {
                Entry::Vacant(entry) => drop(entry.insert(permit)),
                Entry::Occupied(_) => {
                    return Err(invalid("a request with this id is still being served"));
                }
            },
            _ => drop(cancelled.flatten().and_then(|id| pending.remove(&id))),
        }
        Ok(Some(message))
    }

    /// Requests that came just before may be about to give their memory back.
    fn reserve(&self, bytes: usize) -> Answered<Permit> {
        let memory = &self.engine.shared.budget.memory;
        for _ in 0..100 {
            if memory.used().saturating_add(bytes) <= memory.limit || bytes > memory.limit {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        memory.take(Account::Sole, bytes).map_err(|overload| overload.into_protocol())
    }

    fn refuse(&self, envelope: Envelope, error: ErrorData) {
        self.warning.warn(&format!("refused a message: {}", error.message));
        if !envelope.is_answer {
            block_on(self.connection.output.room());
            self.connection.output.send(&ServerJsonRpcMessage::error(error, envelope.id));
        } else if let Some(id) = envelope.id {
            self.connection.asked.deliver(&id, Err(error.message.into()));
        }
    }
}

/// Reads up to the next line break, and leaves that unread.
struct RestOfLine<R>(R);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut line = self.0.fill_buf()?.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let length = line.read(into)?;
        self.0.consume(length);
        Ok(length)
    }
}
