//! A JSON-RPC connection to an upstream of either protocol era, shared by all calls.
//!
//! Messages stay plain JSON. rmcp's client would answer questions by itself, with no word of the call
//! that they belong to.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::http::{Http, Messages};
use super::router::Router;
use super::stdio::Child;
use super::{Address, Upstream};

pub(super) const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";
pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// For the requests that are no caller's: the handshake and the lists.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);
/// Some 2025 servers never answer a method that they do not know.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Connection {
    transport: Transport,
    pub router: Arc<Router>,
    /// Unset until the handshake has chosen one.
    version: OnceLock<String>,
    pub capabilities: OnceLock<Value>,
    last_id: AtomicU64,
}

enum Transport {
    Stdio(Child),
    Http(Http),
}

/// One request, until its response. Dropping it earlier cancels the request.
pub(super) struct Exchange {
    pub connection: Arc<Connection>,
    id: u64,
    inbox: mpsc::Receiver<Value>,
    /// Over HTTP, the response's own messages.
    body: Option<Messages>,
    is_over: bool,
}

pub(super) enum Failure {
    /// The upstream never got the request, so it is safe to send it again.
    NotSent(String),
    /// The request may have been carried out.
    Broken(String),
    /// An HTTP status with no JSON-RPC error.
    Status(u16),
    /// The `error` of a response.
    Rpc(Value),
}

impl Connection {
    /// `unclaimed` gets the notifications and the requests that belong to no call.
    pub fn open(upstream: &Upstream, unclaimed: mpsc::Sender<Value>) -> Result<Arc<Self>, Failure> {
        let (version, capabilities, last_id) = Default::default();
        let router = Arc::new(Router::new(unclaimed));
        let transport = match &upstream.address {
            Address::Http(url) => Http::new(url, &upstream.headers).map(Transport::Http),
            Address::Command(program, arguments) => {
                Child::spawn(program, arguments, upstream, router.clone())
                    .map(Transport::Stdio)
                    .map_err(|error| format!("cannot start `{}`: {error}", program.display()))
            }
        };
        let transport = transport.map_err(Failure::NotSent)?;
        Ok(Arc::new(Self { transport, router, version, capabilities, last_id }))
    }

    /// Speaks 2026 if the upstream does, unless `skip_discovery`.
    pub async fn handshake(self: &Arc<Self>, skip_discovery: bool) -> Result<(), Failure> {
        let mut found = Value::Null;
        if !skip_discovery {
            let discover = self.request("server/discover", json!({}));
            match tokio::time::timeout(DISCOVERY_TIMEOUT, discover).await {
                Ok(Ok(result)) => found = result,
                Ok(Err(failure @ (Failure::NotSent(_) | Failure::Status(401)))) => {
                    return Err(failure);
                }
                // A 2025 server refuses the method in one of many ways.
                _ => {}
            }
        }
        if items(&found["supportedVersions"]).contains(&MODERN.into()) {
            self.version.get_or_init(|| MODERN.into());
        } else {
            // Not roots: a server keeps them, and here they would be one caller's for all.
            let capabilities = capabilities(true, true, true, false);
            let params = json!({ "protocolVersion": LEGACY, "capabilities": capabilities, "clientInfo": client_info() });
            found = self.request("initialize", params).await?;
            self.version.get_or_init(|| found["protocolVersion"].as_str().unwrap_or(LEGACY).into());
            self.tell(json!({ "method": "notifications/initialized" })).await?;
        }
        self.capabilities.get_or_init(|| found["capabilities"].take());
        Ok(())
    }

    pub fn is_modern(&self) -> bool {
        self.version.get().is_some_and(|it| it == MODERN)
    }

    /// A request that is no caller's.
    pub async fn request(self: &Arc<Self>, method: &str, params: Value) -> Result<Value, Failure> {
        let response = async {
            let mut exchange = self.start(method, params, &[], None).await?;
            loop {
                match exchange.next().await? {
                    message if message.get("method").is_none() => return outcome(message),
                    message => self.router.leave_unclaimed(message),
                }
            }
        };
        let late = |_| Err(Failure::Broken(format!("it did not answer `{method}` in time")));
        tokio::time::timeout(RESPONSE_TIMEOUT, response).await.unwrap_or_else(late)
    }

    /// Sends a request. `headers` are the `Mcp-Param-*` of a 2026 call.
    pub async fn start(
        self: &Arc<Self>,
        method: &str,
        mut params: Value,
        headers: &[(String, String)],
        caller: Option<String>,
    ) -> Result<Exchange, Failure> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let version = if method == "server/discover" {
            Some(MODERN)
        } else {
            self.version.get().map(|it| &**it)
        };
        if let Some(token) = params.pointer_mut("/_meta/progressToken") {
            *token = id.into();
        }
        if version == Some(MODERN) {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
            let declared = &mut meta["io.modelcontextprotocol/clientCapabilities"];
            if declared.is_null() {
                *declared = capabilities(true, true, true, true);
            }
        }
        let mut message = json!({ "jsonrpc": "2.0", "id": id, "method": method });
        message["params"] = params;

        let inbox = self.router.add(id, caller);
        let mut exchange =
            Exchange { connection: self.clone(), id, inbox, body: None, is_over: false };
        let sent = match &self.transport {
            Transport::Stdio(_) if self.router.lost.is_cancelled() => {
                Err(Failure::NotSent("it has ended".into()))
            }
            Transport::Stdio(child) => child.send(&message),
            Transport::Http(http) => {
                let mut response = http.post(&message, version, headers).boxed();
                tokio::select! {
                    biased;
                    body = &mut response => body.map(|body| exchange.body = Some(body)),
                    // A server that answers in plain JSON asks on its GET stream, before any headers.
                    Some(first) = exchange.inbox.recv() => {
                        let rest = stream::once(response).try_flatten();
                        exchange.body = Some(stream::iter([Ok(first)]).chain(rest).boxed());
                        Ok(())
                    }
                }
            }
        };
        exchange.is_over = sent.is_err();
        if matches!(sent, Err(Failure::NotSent(_))) {
            self.router.lost.cancel();
        }
        sent.map(|()| exchange)
    }

    /// Sends a notification, or the response to a request of the upstream's.
    pub async fn tell(&self, mut message: Value) -> Result<(), Failure> {
        message["jsonrpc"] = "2.0".into();
        match &self.transport {
            Transport::Stdio(child) => child.send(&message),
            Transport::Http(http) => {
                let post = http.post(&message, self.version.get().map(|it| &**it), &[]);
                let late = |_| Err(Failure::Broken("it did not take a message in time".into()));
                tokio::time::timeout(RESPONSE_TIMEOUT, post).await.unwrap_or_else(late).map(drop)
            }
        }
    }

    /// The stream on which a 2025 server over HTTP sends what belongs to no response, if it has one.
    pub async fn listen(&self) -> Result<Option<Messages>, Failure> {
        match &self.transport {
            Transport::Stdio(_) => Ok(None),
            Transport::Http(http) => http.get(self.version.get().map(|it| &**it)).await,
        }
    }
}

impl Exchange {
    /// A notification or a request that belongs to it, or else its response.
    pub async fn next(&mut self) -> Result<Value, Failure> {
        self.connection.router.set_answering(self.id, false);
        let message = match &mut self.body {
            None => self.inbox.recv().await.map(Ok),
            Some(body) => tokio::select! {
                biased;
                message = body.next() => message,
                Some(message) = self.inbox.recv() => Some(Ok(message)),
            },
        };
        let message = message.unwrap_or_else(|| Err(Failure::Broken("it hung up".into())))?;
        self.is_over = message.get("method").is_none();
        self.connection.router.set_answering(self.id, !self.is_over && message.get("id").is_some());
        Ok(message)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let connection = self.connection.clone();
        connection.router.remove(self.id, !self.is_over);
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        if self.is_over {
            // A stream that is read to its end leaves its TCP connection for the next request.
            if let Some(body) = self.body.take().filter(|it| it.size_hint().1 != Some(0)) {
                runtime.spawn(tokio::time::timeout(Duration::from_secs(1), body.count()));
            }
            return;
        }
        // In the 2026 protocol over HTTP, closing the response has cancelled it.
        let is_closed =
            connection.is_modern() && matches!(connection.transport, Transport::Http(_));
        if !is_closed && connection.version.get().is_some() {
            let message =
                json!({ "method": "notifications/cancelled", "params": { "requestId": self.id } });
            runtime.spawn(async move { drop(connection.tell(message).await) });
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotSent(why) | Self::Broken(why) => f.write_str(why),
            Self::Status(status) => write!(f, "it answered with HTTP {status}"),
            Self::Rpc(error) => f.write_str(error["message"].as_str().unwrap_or("it refused")),
        }
    }
}

/// The result of a response.
pub(super) fn outcome(mut response: Value) -> Result<Value, Failure> {
    match (response.get_mut("error").map(Value::take), response.get_mut("result").map(Value::take))
    {
        (_, Some(result @ Value::Object(_))) => Ok(result),
        (Some(error), _) => Err(Failure::Rpc(error)),
        _ => Err(Failure::Broken("its response has no result".into())),
    }
}

/// What a client declares that can answer these kinds of question, and shows views.
pub(super) fn capabilities(form: bool, url: bool, sampling: bool, roots: bool) -> Value {
    let views = json!({ "mimeTypes": ["text/html;profile=mcp-app"] });
    let mut all = json!({ "extensions": { "io.modelcontextprotocol/ui": views } });
    for (mode, _) in [("form", form), ("url", url)].into_iter().filter(|(_, has)| *has) {
        all["elicitation"][mode] = json!({});
    }
    for (name, _) in [("sampling", sampling), ("roots", roots)].into_iter().filter(|(_, has)| *has)
    {
        all[name] = json!({});
    }
    all
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn client_info() -> Value {
    json!({ "name": "chapplin-proxy", "version": env!("CARGO_PKG_VERSION") })
}
