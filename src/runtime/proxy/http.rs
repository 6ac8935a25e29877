//! An upstream over Streamable HTTP.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, Url};
use serde_json::Value;
use sse_stream::SseStream;

use super::connection::{Failure, MAX_MESSAGE_BYTES, MODERN};
use crate::http_client::{self, describe};

const SESSION_HEADER: &str = "mcp-session-id";

pub(super) type Messages = BoxStream<'static, Result<Value, Failure>>;

pub(super) struct Http {
    client: Client,
    url: Url,
    headers: HeaderMap,
    session: Arc<OnceLock<HeaderValue>>,
}

impl Http {
    /// An error repeats neither the URL nor a header's value, which may be secret.
    pub fn new(url: &str, headers: &[(String, String)]) -> Result<Self, String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("needs a URL that starts with http:// or https://")?;
        let mut all = HeaderMap::new();
        all.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        for (name, value) in headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) = header.ok_or_else(|| format!("has an invalid header `{name}`"))?;
            all.insert(name, value);
        }
        Ok(Self { client: http_client::shared()?, url, headers: all, session: Arc::default() })
    }

    pub fn post(
        &self,
        message: &Value,
        version: Option<&str>,
        arguments: &[(String, String)],
    ) -> impl Future<Output = Result<Messages, Failure>> + use<> {
        let mut request =
            self.request(Method::POST, version).header(CONTENT_TYPE, "application/json");
        if let (Some(MODERN), Some(method)) = (version, message["method"].as_str()) {
            request = request.header("mcp-method", method);
            let name = ["name", "uri"].into_iter().find_map(|key| message["params"][key].as_str());
            let arguments = arguments.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            for (name, value) in name.map(|it| ("mcp-name", it)).into_iter().chain(arguments) {
                request = request.header(name, encode(value));
            }
        }
        Self::read(
            request.body(serde_json::to_vec(message).unwrap_or_default()),
            self.session.clone(),
        )
    }

    async fn read(
        request: RequestBuilder,
        session: Arc<OnceLock<HeaderValue>>,
    ) -> Result<Messages, Failure> {
        let response = send(request).await?;
        let status = response.status();
        if let Some(id) = response.headers().get(SESSION_HEADER).filter(|_| status.is_success()) {
            session.get_or_init(|| id.clone());
        }
        if is_stream(&response) && status.is_success() {
            return Ok(events(response));
        }
        // The protocol says 404 for a session that is gone, and servers made from the examples of the
        // TypeScript SDK say 400.
        if session.get().is_some() && matches!(status.as_u16(), 400 | 404) {
            return Err(Failure::NotSent("it has forgotten the session".into()));
        }
        let body = chunks(response, Arc::default()).try_fold(Vec::new(), async |mut all, chunk| {
            all.extend_from_slice(&chunk);
            Ok(all)
        });
        let body = body.await.map_err(|error| Failure::Broken(error.to_string()))?;
        let message =
            serde_json::from_slice::<Value>(&body).ok().filter(|it| it["jsonrpc"] == "2.0");
        match (message, status.as_u16()) {
            (_, status @ (401 | 403)) | (None, status @ 300..) => Err(Failure::Status(status)),
            (message, _) => Ok(stream::iter(message.map(Ok)).boxed()),
        }
    }

    /// `None` if the server offers no stream.
    pub async fn get(&self, version: Option<&str>) -> Result<Option<Messages>, Failure> {
        let response = send(self.request(Method::GET, version)).await?;
        Ok((response.status().is_success() && is_stream(&response)).then(|| events(response)))
    }

    fn request(&self, method: Method, version: Option<&str>) -> RequestBuilder {
        let mut request =
            self.client.request(method, self.url.clone()).headers(self.headers.clone());
        if let Some(version) = version {
            request = request.header("mcp-protocol-version", version);
        }
        match self.session.get() {
            Some(session) => request.header(SESSION_HEADER, session),
            None => request,
        }
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        if let (Some(_), Ok(runtime)) = (self.session.get(), tokio::runtime::Handle::try_current())
        {
            let request =
                self.request(Method::DELETE, None).timeout(std::time::Duration::from_secs(5));
            runtime.spawn(async { drop(request.send().await) });
        }
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    request.send().await.map_err(|error| match error.is_connect() {
        true => Failure::NotSent(describe(error)),
        false => Failure::Broken(describe(error)),
    })
}

fn is_stream(response: &Response) -> bool {
    response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"))
}

/// Fails once `unparsed`, which the reader may reset, is past the limit.
fn chunks(
    response: Response,
    unparsed: Arc<AtomicUsize>,
) -> BoxStream<'static, io::Result<axum::body::Bytes>> {
    let chunks = stream::try_unfold((response, unparsed), async |(mut response, unparsed)| {
        let chunk = response.chunk().await.map_err(|error| io::Error::other(describe(error)))?;
        let Some(chunk) = chunk else { return Ok(None) };
        if unparsed.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_MESSAGE_BYTES {
            return Err(io::Error::other(format!(
                "its message is over {} MiB",
                MAX_MESSAGE_BYTES >> 20
            )));
        }
        Ok(Some((chunk, (response, unparsed))))
    });
    chunks.boxed()
}

fn events(response: Response) -> Messages {
    let unparsed = Arc::<AtomicUsize>::default();
    let events = SseStream::from_bytes_stream(chunks(response, unparsed.clone()));
    let messages = events.filter_map(move |event| {
        unparsed.store(0, Ordering::Relaxed);
        std::future::ready(match event {
            Ok(event) => event
                .data
                .and_then(|it| serde_json::from_str(&it).ok())
                .filter(Value::is_object)
                .map(Ok),
            Err(error) => Some(Err(Failure::Broken(error.to_string()))),
        })
    });
    messages.boxed()
}

/// A value that a header cannot hold as it is goes in base64.
fn encode(value: &str) -> String {
    let is_plain = value.bytes().all(|it| (b' '..=b'~').contains(&it))
        && value.trim() == value
        && !value.starts_with("=?base64?");
    if is_plain { value.to_owned() } else { format!("=?base64?{}?=", BASE64.encode(value)) }
}
