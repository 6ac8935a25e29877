//! The way from a handler back to its HTTP response.

use std::sync::{Arc, Mutex, OnceLock};

use axum::body::Bytes;
use axum::response::Response;
use futures::future::BoxFuture;
use rmcp::model::RequestId;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::accept::Accepts;
use super::sessions::SessionKey;
use super::{Endpoint, Sender, events, refusal};
use crate::budget::{Overload, Permit};
use crate::call::{Capabilities, Link};
use crate::engine::Answered;
use crate::serve::message::{Outgoing, charge_result, invalid};
use crate::serve::session::Settings;
use crate::serve::waiters::{OnDrop, withdrawal};
use crate::{LogLevel, Refusal, lock};

/// One POST. It rides in the request's extensions.
pub(in crate::serve) struct Exchange {
    pub sender: Sender,
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) accepts: Accepts,
    client_name: OnceLock<Option<String>>,
    outbox: mpsc::Sender<Bytes>,
    refusal: OnceLock<Refusal>,
    /// For the result, while it waits to be serialized.
    pub(super) held: Mutex<Option<Permit>>,
}

impl Exchange {
    /// Also gives the events that the handler sends before its result.
    pub(super) fn new(
        endpoint: Arc<Endpoint>,
        sender: Sender,
        accepts: Accepts,
    ) -> (Arc<Self>, mpsc::Receiver<Bytes>) {
        let (outbox, mut outlet) = mpsc::channel(16);
        if !accepts.events {
            outlet.close();
        }
        let (client_name, refusal, held) = Default::default();
        (Arc::new(Self { sender, endpoint, accepts, client_name, outbox, refusal, held }), outlet)
    }

    pub fn settings(&self) -> Answered<Arc<Settings>> {
        let missing = || invalid("this needs the Mcp-Session-Id that `initialize` gave");
        let session = self.sender.session.as_ref().ok_or_else(missing)?;
        let settings = self.endpoint.sessions.find_or_add(session, self.sender.account);
        settings.map_err(|overload| overload.into_protocol())
    }

    pub(super) fn apply_refusal(&self, response: &mut Response) {
        self.refusal.get().inspect(|refusal| refusal::apply(refusal, response));
    }

    pub(super) fn outgoing(&self, text: Vec<u8>) -> Answered<Bytes> {
        Outgoing::new(text, &self.endpoint.engine, self.sender.account).map(Bytes::from_owner)
    }

    async fn send(&self, message: Value) -> Option<()> {
        let slot = self.outbox.reserve().await.ok()?;
        slot.send(self.outgoing(events::event(message.to_string().as_bytes())).ok()?);
        Some(())
    }
}

impl Link for Exchange {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params })).await;
        })
    }

    #[cfg(not(without = "questions"))]
    fn request(&self, method: &'static str, params: Value) -> BoxFuture<'_, Result<Value, String>> {
        Box::pin(async move {
            // Unique among processes, because a proxy may pass an answer to several.
            let id = crate::random_token();
            let session = self.sender.session.clone().ok_or("it has no session")?;
            let answer = self
                .endpoint
                .sessions
                .await_answer((session, RequestId::String(id.as_str().into())));
            let question =
                json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
            self.send(question).await.ok_or("the question could not be sent")?;
            let mut withdraw = OnDrop(Some(|| {
                let _ = self
                    .outbox
                    .try_send(events::event(withdrawal(&id).to_string().as_bytes()).into());
            }));
            tokio::select! {
                biased;
                answer = answer => {
                    withdraw.0 = None;
                    answer
                }
                () = self.outbox.closed() => Err("it closed the connection".into()),
                // The answer would need a new connection, and none is accepted any more.
                () = self.endpoint.engine.shared.closing.cancelled() => Err("the server is shutting down".into()),
            }
        })
    }

    fn hold_result(&self, bytes: usize) -> crate::Result<()> {
        let permit = charge_result(bytes, &self.endpoint.engine, self.sender.account);
        *lock(&self.held) = permit.map_err(Overload::into_error)?;
        Ok(())
    }

    fn refuse(&self, refusal: &Refusal) {
        let _ = self.refusal.set(refusal.clone());
    }

    /// A question needs an event stream.
    fn capabilities(&self) -> Capabilities {
        let session = self.sender.session.as_ref().filter(|_| self.accepts.events);
        session.map(SessionKey::capabilities).unwrap_or_default()
    }

    fn client_name(&self) -> Option<&str> {
        self.client_name.get_or_init(|| self.sender.session.as_ref()?.client_name()).as_deref()
    }

    fn log_level(&self) -> Option<LogLevel> {
        *lock(&self.endpoint.sessions.find(self.sender.session.as_ref()?)?.log_level)
    }
}
