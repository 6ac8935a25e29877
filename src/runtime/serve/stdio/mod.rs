//! One client on stdin and stdout.
//!
//! Each stream has a thread of its own: blocked in tokio's pool, it would keep the process from ending.

mod input;
mod output;
mod streams;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use futures::future::BoxFuture;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, InitializeRequestParams, RequestId,
    ServerConfig, ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError, serve_directly};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleServer, Service, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use self::output::Output;
use super::listening::Listening;
use super::protocol::Protocol;
use super::session::Settings;
use super::waiters::{OnDrop, Waiters, withdrawal};
use crate::budget::Permit;
use crate::call::{Caller, Capabilities, Link};
use crate::engine::{Answered, Engine};
use crate::{Identity, LogLevel, ServerError, lock};

pub(super) struct Connection {
    pub identity: Option<Arc<Identity>>,
    pub settings: Arc<Settings>,
    /// Tells that the client is of 2025, and so gets change notifications without asking.
    pub initialized: Notify,
    /// Fires when stdin closes. Running calls may still be answered, but nobody listens any more.
    pub hung_up: CancellationToken,
    /// What a 2025 client declared, and its name.
    client: OnceLock<(Capabilities, Option<String>)>,
    output: Arc<Output>,
    /// The client's requests that have no answer yet, with the memory that each takes.
    pending: Mutex<HashMap<RequestId, Permit>>,
    asked: Waiters<RequestId, Result<Value, String>>,
}

pub(super) async fn serve(
    engine: Arc<Engine>,
    identity: Option<Arc<Identity>>,
) -> Result<(), ServerError> {
    let failed = |error: &dyn std::error::Error| {
        ServerError::new(format!("cannot serve over stdio: {error}"))
    };
    let (stdin, stdout) = streams::take_streams().map_err(|error| failed(&error))?;
    let output = Output::start(stdout, engine.clone()).map_err(|error| failed(&error))?;
    let (settings, initialized, hung_up, client, pending, asked) = Default::default();
    let connection =
        Connection { identity, settings, initialized, hung_up, client, output, pending, asked };
    let connection = Arc::new(connection);
    let input =
        input::start(stdin, engine.clone(), connection.clone()).map_err(|error| failed(&error))?;

    let service = Dispatcher(Protocol::new(engine.clone(), Some(connection.clone())));
    let (closing, pipes) = (&engine.shared.closing, Pipes(Some((input, connection.clone()))));
    let served = match closing.run_until_cancelled(service.serve(pipes)).await {
        Some(Ok(running)) => {
            let stop = running.cancellation_token();
            let attend = async {
                closing.run_until_cancelled(relay_changes(&engine, &connection)).await;
                engine.shared.budget.calls.idle().await;
                stop.cancel();
                std::future::pending().await
            };
            tokio::select! {
                ended = running.waiting() => ended.map(drop).map_err(|error| failed(&error)),
                never = attend => never,
            }
        }
        None | Some(Err(ServerInitializeError::ConnectionClosed(_))) => Ok(()),
        Some(Err(error)) => Err(failed(&error)),
    };
    closing.cancel();
    connection.output.drained().await;
    served
}

async fn relay_changes(engine: &Arc<Engine>, connection: &Connection) {
    let mut listener = engine.listen();
    connection.initialized.notified().await;
    let cx =
        engine.audience(Caller::listening(engine.policy, None, connection.identity.clone()).into());
    while let Some(notification) = listener.next(&cx, &connection.settings.subscriptions).await {
        connection.output.room().await;
        connection.output.send(&ServerJsonRpcMessage::notification(notification));
    }
}

/// [`Protocol`], with `subscriptions/listen` prepared before rmcp acknowledges it.
struct Dispatcher(Protocol);

impl Service<RoleServer> for Dispatcher {
    async fn handle_request(
        &self,
        request: ClientRequest,
        mut context: RequestContext<RoleServer>,
    ) -> Answered<ServerResult> {
        if let ClientRequest::SubscriptionsListenRequest(listen) = &request {
            let uris = listen.params.notifications.resource_subscriptions.as_deref();
            let (caller, _) = self.0.parties(context.clone())?;
            let listening =
                Listening::prepare(&self.0.engine, caller, uris.unwrap_or_default(), 16 * 1024)
                    .await?;
            context.extensions.insert(listening);
        }
        self.0.handle_request(request, context).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Answered<()> {
        self.0.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        self.0.get_info()
    }
}

/// A peer that has only its description. It is made here, since rmcp compiles its whole service loop
/// again for any other pair of service and transport.
pub(super) fn closed_peer(
    engine: Arc<Engine>,
    client: InitializeRequestParams,
) -> Peer<RoleServer> {
    serve_directly(Dispatcher(Protocol::new(engine, None)), Pipes(None), Some(client))
        .peer()
        .clone()
}

/// The two streams, as rmcp's transport. `None` is one that is closed.
struct Pipes(Option<(mpsc::Receiver<ClientJsonRpcMessage>, Arc<Connection>)>);

impl Transport<RoleServer> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let must_wait = self.0.as_ref().and_then(|(_, connection)| {
            let is_response = id.and_then(|id| lock(&connection.pending).remove(id)).is_some();
            connection.output.send(&message);
            (!is_response).then(|| connection.output.clone())
        });
        async move {
            if let Some(output) = must_wait {
                output.room().await;
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let (input, connection) = self.0.as_mut()?;
        // Requests that are under way get to finish first, so that the size of their results is known.
        if lock(&connection.pending).len() > 8 {
            tokio::task::yield_now().await;
        }
        connection.output.room().await;
        input.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Connection {
    pub fn attach(self: &Arc<Self>, peer: &Peer<RoleServer>) -> &Arc<Self> {
        if let (None, Some(info)) = (self.client.get(), peer.peer_info()) {
            let capabilities = Capabilities::declared(&json!(info.capabilities));
            let _ = self.client.set((capabilities, Some(info.client_info.name.clone())));
        }
        self
    }
}

impl Link for Connection {
    fn notify(&self, method: &'static str, params: Value) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            self.output.room().await;
            self.output.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
        })
    }

    #[cfg(not(without = "questions"))]
    fn request(&self, method: &'static str, params: Value) -> BoxFuture<'_, Result<Value, String>> {
        Box::pin(async move {
            let id = crate::random_token();
            let answer = self.asked.wait(RequestId::String(id.as_str().into()));
            self.output
                .send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
            let mut withdraw = OnDrop(Some(|| self.output.send(&withdrawal(&id))));
            let answer = tokio::select! {
                biased;
                answer = answer => answer,
                () = self.hung_up.cancelled() => Err("it closed the connection".into()),
            };
            withdraw.0 = None;
            answer
        })
    }

    fn capabilities(&self) -> Capabilities {
        self.client.get().map(|(capabilities, _)| *capabilities).unwrap_or_default()
    }

    fn client_name(&self) -> Option<&str> {
        self.client.get()?.1.as_deref()
    }

    fn log_level(&self) -> Option<LogLevel> {
        *lock(&self.settings.log_level)
    }
}
