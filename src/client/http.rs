//! The Streamable HTTP transport. Each response is read on a thread of its own.

use std::io::{self, Read};
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures::{executor, stream};
use serde_json::Value;
use sse_stream::SseStream;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::{Event, HttpError, MAX_MESSAGE_BYTES, RESPONSE_TIMEOUT, RpcError, Transport};
use crate::diagnostic::Diagnostic;

const SESSION_HEADER: &str = "mcp-session-id";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long the command's end waits for a server to delete its session.
const DELETE_TIMEOUT: Duration = Duration::from_secs(2);

/// A server at a URL, and the headers to send it with every request.
#[derive(Clone)]
pub struct Remote {
    pub url: Uri,
    pub headers: HeaderMap,
    pub bearer: Option<Arc<dyn Bearer>>,
}

/// An access token that can be renewed in the middle of a command.
pub trait Bearer: Send + Sync {
    fn token(&self) -> Option<String>;

    /// Gives another token in place of `refused`, unless the user must sign in again.
    fn refresh(&self, refused: &str) -> Result<Option<String>>;
}

pub(super) struct Http {
    endpoint: Arc<Endpoint>,
    last_headers: Vec<(String, String)>,
}

struct Endpoint {
    remote: Remote,
    agent: Agent,
    session: OnceLock<HeaderValue>,
    has_called: AtomicBool,
    events: Sender<Event>,
}

pub fn parse_url(text: &str) -> Result<Uri, String> {
    let is_http = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
    let url = text.parse().ok().filter(is_http);
    url.ok_or_else(|| "write a whole URL, such as https://example.com/mcp".into())
}

/// Reads `Name: value`. The error does not repeat the text, which may be a secret.
pub fn parse_header(text: &str) -> Result<(HeaderName, HeaderValue)> {
    let header = text
        .split_once(':')
        .and_then(|(name, value)| Some((name.trim().parse().ok()?, value.trim().parse().ok()?)));
    header.context("write a header on one line, as in --header 'Authorization: Bearer KEY'")
}

/// An HTTP client for `url`. It follows no redirect, which could take a header to another server.
#[allow(
    deprecated,
    reason = "ring needs only a C compiler, and the CLI is built where it is installed"
)]
pub fn agent(url: &Uri) -> Result<Agent> {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(root_certificates()?);
    let mut config = Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .user_agent(concat!("chapplin/", env!("CARGO_PKG_VERSION")));
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        config = config.proxy(None);
    }
    Ok(config.build().new_agent())
}

fn root_certificates() -> Result<RootCerts> {
    let Some(file) = std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) else {
        return Ok(RootCerts::WebPki);
    };
    let pem = std::fs::read(file).context("cannot read the file that SSL_CERT_FILE names")?;
    Ok(RootCerts::from(ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    })))
}

impl Http {
    pub fn new(remote: Remote, events: Sender<Event>) -> Result<Self> {
        let agent = agent(&remote.url)?;
        let (session, has_called) = Default::default();
        let endpoint = Endpoint { remote, agent, session, has_called, events };
        Ok(Self { endpoint: Arc::new(endpoint), last_headers: Vec::new() })
    }
}

impl Transport for Http {
    fn send(&mut self, message: &Value, headers: Vec<(String, String)>) -> Result<()> {
        let request = self.endpoint.request(Method::POST, &headers, message.to_string())?;
        self.last_headers = headers;
        let Some(id) = message["id"].as_u64().filter(|_| message["method"].is_string()) else {
            // A notification or a response gets no answer, but must arrive before the next message.
            return self.endpoint.run(request, Some(RESPONSE_TIMEOUT)).map(drop);
        };
        let endpoint = Arc::clone(&self.endpoint);
        let is_call = message["method"] == "tools/call";
        thread::spawn(move || {
            let outcome = endpoint.run(request, None).and_then(|response| {
                endpoint.has_called.fetch_or(is_call, Ordering::Relaxed);
                endpoint.deliver(response)
            });
            let error =
                outcome.err().unwrap_or_else(|| anyhow!("the server hung up before it answered"));
            let _ = endpoint.events.send(Event::Closed(Some(id), error));
        });
        Ok(())
    }

    fn listen(&mut self, headers: Vec<(String, String)>) {
        let endpoint = Arc::clone(&self.endpoint);
        // A server need not offer this stream, so a failure is not reported.
        thread::spawn(move || {
            endpoint.deliver(endpoint.run(endpoint.request(Method::GET, &headers, ())?, None)?)
        });
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        if self.endpoint.session.get().is_some()
            && let Ok(request) = self.endpoint.request(Method::DELETE, &self.last_headers, ())
        {
            let _ = self.endpoint.run(request, Some(DELETE_TIMEOUT));
        }
    }
}

impl Endpoint {
    fn request<B>(
        &self,
        method: Method,
        headers: &[(String, String)],
        body: B,
    ) -> Result<Request<B>> {
        let mut request = Request::builder()
            .method(method)
            .uri(&self.remote.url)
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json");
        for (name, value) in headers {
            request = request.header(name, value);
        }
        if let Some(session) = self.session.get() {
            request = request.header(SESSION_HEADER, session);
        }
        let mut request = request.body(body)?;
        request.headers_mut().extend(self.remote.headers.clone());
        Ok(request)
    }

    /// Gives the response once its headers are in, if it is a success.
    fn run(
        &self,
        request: Request<impl ureq::AsSendBody + Clone>,
        timeout: Option<Duration>,
    ) -> Result<Response<Body>> {
        let send = |token: Option<&str>| -> Result<_> {
            let mut request = request.clone();
            if let Some(token) = token {
                request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
            }
            let request = self.agent.configure_request(request).timeout_global(timeout).build();
            Ok(self.agent.run(request).map_err(|error| {
                Diagnostic::error(format!("cannot reach {}: {error}", self.remote.url))
                    .help("check the URL, and that the server is running")
            })?)
        };
        let token = self.remote.bearer.as_ref().and_then(|bearer| bearer.token());
        let mut response = send(token.as_deref())?;
        // A request that was refused has not run, so it is safe to send again.
        if response.status() == 401
            && let Some((bearer, refused)) = self.remote.bearer.as_ref().zip(token)
            && let Some(token) = bearer.refresh(&refused)?
        {
            response = send(Some(&token))?;
        }
        if !response.status().is_success() {
            return Err(refusal(response, self.has_called.load(Ordering::Relaxed)));
        }
        if let Some(session) = response.headers().get(SESSION_HEADER) {
            self.session.get_or_init(|| session.clone());
        }
        Ok(response)
    }

    /// Passes on each message of a response, as it arrives.
    fn deliver(&self, response: Response<Body>) -> Result<()> {
        let is_stream = response.body().mime_type() == Some("text/event-stream");
        let body = response.into_body().into_with_config().limit(MAX_MESSAGE_BYTES);
        let unreadable = || format!("cannot read the response of {}", self.remote.url);
        if !is_stream {
            return self.deliver_json(&body.read_to_vec().with_context(unreadable)?);
        }
        let events = SseStream::from_bytes_stream(stream::iter(chunks(body.reader())));
        for event in executor::block_on_stream(Box::pin(events)) {
            let data = event.map_err(|error| anyhow!("{error}")).with_context(unreadable)?.data;
            if let Some(data) = data.filter(|data| !data.is_empty()) {
                self.deliver_json(data.as_bytes())?;
            }
        }
        Ok(())
    }

    fn deliver_json(&self, bytes: &[u8]) -> Result<()> {
        let message = serde_json::from_slice(bytes).unwrap_or(Value::Null);
        if message["jsonrpc"] != "2.0" {
            bail!(
                Diagnostic::error(format!("{} does not answer in JSON-RPC", self.remote.url))
                    .help("give the URL of the MCP endpoint, which usually ends in `/mcp`")
            );
        }
        let _ = self.events.send(Event::Message(message));
        Ok(())
    }
}

fn chunks(mut reader: impl Read) -> impl Iterator<Item = io::Result<io::Cursor<Vec<u8>>>> {
    let mut buffer = vec![0; 64 << 10];
    std::iter::from_fn(move || match reader.read(&mut buffer) {
        Ok(0) => None,
        read => Some(read.map(|length| io::Cursor::new(buffer[..length].to_vec()))),
    })
}

fn refusal(mut response: Response<Body>, follows_call: bool) -> anyhow::Error {
    let status = response.status().as_u16();
    let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let (challenge, location) = (header("www-authenticate"), header("location"));
    let is_page = response.body().mime_type() == Some("text/html");
    let body = response.body_mut().with_config().limit(64 << 10).read_to_string();
    let body = body.unwrap_or_default();
    let error = &serde_json::from_str(&body).unwrap_or(Value::Null)["error"];
    let detail = match (error["message"].as_str(), location) {
        (Some(_), _) if !matches!(status, 401 | 403) => return RpcError::from(error).into(),
        (Some(message), _) => message.to_owned(),
        (None, Some(location)) => format!("it has moved to {location}"),
        (None, None) if is_page => String::new(),
        (None, None) => body.trim().chars().take(300).collect(),
    };
    HttpError { status, challenge, detail, follows_call }.into()
}
