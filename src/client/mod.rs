//! An MCP client for the commands that speak to a server, in the 2026 protocol and the 2025 ones.
//!
//! Messages stay plain JSON, so that `--json` and `check` see exactly what the server sent.

pub mod arguments;
mod call;
mod error;
mod headers;
mod http;
mod listing;
mod stdio;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::{Value, json};

pub use error::{HttpError, Interrupted, RpcError};
pub use http::{Bearer, Remote, agent, parse_header, parse_url};
pub use listing::Listing;
pub use stdio::Local;

pub type Object = serde_json::Map<String, Value>;

const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";
/// For every request but a call, a read or a prompt, which may take as long as they need.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_MESSAGE_BYTES: u64 = 64 << 20;

/// The person at the other end of the command.
pub trait User {
    fn can_elicit(&self) -> bool;
    /// Takes the parameters of `elicitation/create`, and gives its result.
    fn elicit(&mut self, params: &Value) -> Result<Value>;
    /// Takes the parameters of `notifications/progress`. A task's status has only `message`.
    fn progress(&mut self, params: &Value);
    /// Takes the parameters of `notifications/message`.
    fn log(&mut self, params: &Value);
}

pub struct Client {
    transport: Box<dyn Transport>,
    events: Receiver<Event>,
    sender: Sender<Event>,
    user: Box<dyn User>,
    /// The protocol version. There is none while `initialize` is under way.
    version: Option<String>,
    /// The result of `server/discover` or `initialize`.
    server: Value,
    last_id: u64,
}

trait Transport {
    /// Sends a message. What the server says in return arrives as [`Event`]s.
    fn send(&mut self, message: &Value, headers: Vec<(String, String)>) -> Result<()>;
    /// Opens the channel on which a 2025 server sends requests that belong to no response.
    fn listen(&mut self, _headers: Vec<(String, String)>) {}
}

enum Event {
    Message(Value),
    /// No response will come to this request, or with no id, to any.
    Closed(Option<u64>, anyhow::Error),
    Interrupted,
}

impl Client {
    pub fn over_http(remote: Remote, user: Box<dyn User>) -> Result<Self> {
        Self::connect(user, |events| Ok(Box::new(http::Http::new(remote, events)?)))
    }

    pub fn over_stdio(local: Local, user: Box<dyn User>) -> Result<Self> {
        Self::connect(user, |events| Ok(Box::new(stdio::Child::spawn(local, events)?)))
    }

    fn connect(
        user: Box<dyn User>,
        open: impl FnOnce(Sender<Event>) -> Result<Box<dyn Transport>>,
    ) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let transport = open(sender.clone())?;
        let version = Some(MODERN.to_owned());
        let mut client =
            Self { transport, events, sender, user, version, server: Value::Null, last_id: 0 };
        let is_modern =
            |server: &Value| items(&server["supportedVersions"]).contains(&MODERN.into());
        client.server = match client.request("server/discover", json!({})) {
            Ok(server) if is_modern(&server) => server,
            Err(error) if !error::may_be_legacy(&error) => return Err(error),
            _ => client.initialize()?,
        };
        Ok(client)
    }

    fn initialize(&mut self) -> Result<Value> {
        self.version = None;
        let params = json!({
            "protocolVersion": LEGACY,
            "capabilities": self.capabilities(),
            "clientInfo": client_info(),
        });
        let server = self.request("initialize", params)?;
        self.version = Some(server["protocolVersion"].as_str().unwrap_or(LEGACY).to_owned());
        self.send(json!({ "method": "notifications/initialized" }), &Value::Null)?;
        if self.user.can_elicit() {
            self.transport.listen(headers::for_version(self.version.as_deref()));
        }
        Ok(server)
    }

    /// Gives a function that cancels what the client is waiting for, from any thread.
    pub fn interrupter(&self) -> impl Fn() + Send + 'static {
        let sender = self.sender.clone();
        move || drop(sender.send(Event::Interrupted))
    }

    /// The name that the server gives itself.
    pub fn server_name(&self) -> &str {
        let modern = &self.server["_meta"]["io.modelcontextprotocol/serverInfo"];
        text(&self.server.get("serverInfo").unwrap_or(modern)["name"])
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.exchange(method, params, &Value::Null, Some(RESPONSE_TIMEOUT))
    }

    fn is_modern(&self) -> bool {
        self.version.as_deref() == Some(MODERN)
    }

    fn capabilities(&self) -> Value {
        let mut capabilities = json!({ "extensions": {
            "io.modelcontextprotocol/ui": { "mimeTypes": ["text/html;profile=mcp-app"] },
        } });
        if self.is_modern() {
            capabilities["extensions"]["io.modelcontextprotocol/tasks"] = json!({});
        }
        if self.user.can_elicit() {
            capabilities["elicitation"] = json!({ "form": {}, "url": {} });
        }
        capabilities
    }

    /// One request and its response. `input_schema` says which arguments are repeated in headers.
    fn exchange(
        &mut self,
        method: &str,
        mut params: Value,
        input_schema: &Value,
        timeout: Option<Duration>,
    ) -> Result<Value> {
        self.last_id += 1;
        let id = self.last_id;
        if self.is_modern() {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
            meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities();
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
            meta["io.modelcontextprotocol/logLevel"] = "info".into();
        }
        self.send(json!({ "id": id, "method": method, "params": params }), input_schema)?;

        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        loop {
            let event = match deadline {
                Some(at) => self.events.recv_timeout(at.saturating_duration_since(Instant::now())),
                None => self.events.recv().map_err(RecvTimeoutError::from),
            };
            let mut message = match event {
                Ok(Event::Message(message)) => message,
                Ok(Event::Closed(Some(other), _)) if other != id => continue,
                Ok(Event::Closed(_, error)) => return Err(error),
                Ok(Event::Interrupted) => return Err(self.cancel(id)),
                Err(_) => bail!(
                    "the server did not answer `{method}` within {} seconds",
                    RESPONSE_TIMEOUT.as_secs()
                ),
            };
            if message["method"].is_string() {
                self.handle(&message)?;
            } else if message["error"].is_object()
                && (message["id"] == id || message["id"].is_null())
            {
                return Err(RpcError::from(&message["error"]).into());
            } else if message["id"] == id {
                return match message["result"].take() {
                    result @ Value::Object(_) => Ok(result),
                    _ => bail!("the server's response to `{method}` has no result"),
                };
            }
        }
    }

    fn send(&mut self, mut message: Value, input_schema: &Value) -> Result<()> {
        message["jsonrpc"] = "2.0".into();
        let mut headers = headers::for_version(self.version.as_deref());
        if self.is_modern() {
            headers.extend(headers::for_routing(&message, input_schema));
        }
        self.transport.send(&message, headers)
    }

    /// Handles a notification or a request from the server.
    fn handle(&mut self, message: &Value) -> Result<()> {
        let params = &message["params"];
        if message["id"].is_null() {
            match text(&message["method"]) {
                "notifications/progress" => self.user.progress(params),
                "notifications/message" => self.user.log(params),
                _ => {}
            }
            return Ok(());
        }
        let mut response = match text(&message["method"]) {
            "ping" => json!({ "result": {} }),
            "elicitation/create" => json!({ "result": self.user.elicit(params)? }),
            _ => json!({ "error": { "code": -32601, "message": "Method not found" } }),
        };
        response["id"] = message["id"].clone();
        self.send(response, &Value::Null)
    }

    fn cancel(&mut self, id: u64) -> anyhow::Error {
        // In the 2026 protocol, closing the connection cancels, and the command is about to end.
        if !self.is_modern() {
            let params = json!({ "requestId": id });
            let message = json!({ "method": "notifications/cancelled", "params": params });
            let _ = self.send(message, &Value::Null);
        }
        Interrupted.into()
    }
}

fn client_info() -> Value {
    json!({ "name": "chapplin", "version": env!("CARGO_PKG_VERSION") })
}

/// The items of an array. Any other value has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of an object. Any other value has none.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The text of a string. Any other value is empty.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
