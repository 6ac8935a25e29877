//! Writing messages to stdout, and telling when the client is too far behind in reading them.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, mpsc};

use rmcp::model::ServerJsonRpcMessage;
use serde::Serialize;
use tokio::sync::watch;

use crate::budget::Account;
use crate::engine::Engine;
use crate::serve::message::{Envelope, Outgoing};

/// About what a line costs beside its text.
const OVERHEAD: usize = 128;

pub(super) struct Output {
    engine: Arc<Engine>,
    lines: mpsc::Sender<Outgoing>,
    /// The bytes that wait to be written.
    unread: watch::Sender<usize>,
}

impl Output {
    pub fn start(mut stdout: File, engine: Arc<Engine>) -> io::Result<Arc<Self>> {
        let (lines, queue) = mpsc::channel::<Outgoing>();
        let (unread, closing) = (watch::Sender::new(0), engine.shared.closing.clone());
        let output = Arc::new(Self { engine, lines, unread: unread.clone() });
        crate::spawn::thread("stdout", move || {
            for line in queue {
                if stdout.write_all(line.as_ref()).is_err() {
                    closing.cancel();
                }
                unread.send_modify(|bytes| *bytes -= line.as_ref().len() + OVERHEAD);
            }
        })?;
        Ok(output)
    }

    /// Never waits. Whoever can wait calls [`Output::room`] first.
    pub fn send(&self, message: &impl Serialize) {
        let Ok(mut text) = serde_json::to_vec(message) else { return };
        text.push(b'\n');
        // Our messages have their ids before their contents.
        let head = text[..text.len().min(1024)].to_vec();
        match Outgoing::new(text, &self.engine, Account::Sole) {
            Ok(line) => {
                self.unread.send_modify(|bytes| *bytes += line.as_ref().len() + OVERHEAD);
                let _ = self.lines.send(line);
            }
            Err(error) => {
                if let Envelope { id, is_answer: true } = Envelope::of(&head) {
                    self.send(&ServerJsonRpcMessage::error(error, id));
                }
            }
        }
    }

    /// Resolves once the client has read enough for more to be taken on.
    pub async fn room(&self) {
        self.at_most(self.engine.shared.budget.memory.limit / 4).await;
    }

    pub async fn drained(&self) {
        self.at_most(0).await;
    }

    async fn at_most(&self, limit: usize) {
        if *self.unread.borrow() > limit {
            let _ = self.unread.subscribe().wait_for(|bytes| *bytes <= limit).await;
        }
    }
}
