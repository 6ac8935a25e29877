//! MCP over HTTP, as far as the front must understand it: a request that can be sent more than
//! once, and the events of a stream.

use axum::body::{Body, BodyDataStream, Bytes};
use axum::http::{HeaderMap, HeaderValue, Method, Request, Response, Uri, header};
use futures::StreamExt;
use serde_json::{Value, json};

/// A client's request to `/mcp`, read whole.
#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// `Null` if the body is not JSON. It is the server that says so.
    pub message: Value,
}

/// An event stream, cut at the ends of its events.
pub struct Events {
    body: BodyDataStream,
    buffer: Vec<u8>,
    /// How much of the buffer is known to hold no end.
    searched: usize,
}

impl Call {
    /// A request of the front's own, with the credentials and the session of `headers`.
    pub fn own(mut headers: HeaderMap, method: &str, params: Value) -> Self {
        let message = json!({
            "jsonrpc": "2.0",
            "id": "chapplin-dev",
            "method": method,
            "params": params,
        });
        for name in ["content-length", "last-event-id", "mcp-method", "mcp-name", "accept-encoding"]
        {
            headers.remove(name);
        }
        let accept = HeaderValue::from_static("application/json, text/event-stream");
        headers.insert(header::ACCEPT, accept);
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Self {
            method: Method::POST,
            uri: Uri::from_static("/mcp"),
            headers,
            body: message.to_string().into(),
            message,
        }
    }

    pub fn request(&self) -> Request<Body> {
        let mut request = Request::new(Body::from(self.body.clone()));
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = self.uri.clone();
        *request.headers_mut() = self.headers.clone();
        request
    }

    pub fn rpc_method(&self) -> &str {
        self.message["method"].as_str().unwrap_or_default()
    }

    /// Whether this is a notification, or an answer to a server's question.
    pub fn is_one_way(&self) -> bool {
        let has = |key| self.message.get(key).is_some();
        has("method") != has("id")
    }

    pub fn session(&self) -> Option<&HeaderValue> {
        self.headers.get("mcp-session-id")
    }

    /// Whether `message` is the answer to this.
    pub fn is_answered_by(&self, message: &Value) -> bool {
        message.get("method").is_none() && message.get("id") == Some(&self.message["id"])
    }

    pub fn error(&self, text: &str) -> Value {
        let error = json!({ "code": -32603, "message": text });
        json!({ "jsonrpc": "2.0", "id": self.message["id"], "error": error })
    }
}

impl Events {
    pub fn new(body: Body) -> Self {
        Self { body: body.into_data_stream(), buffer: Vec::new(), searched: 0 }
    }

    /// The text of the next event, with its blank line. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Option<String>, axum::Error> {
        loop {
            let unsearched = &self.buffer[self.searched..];
            if let Some(end) = unsearched.windows(2).position(|pair| pair == b"\n\n") {
                let event: Vec<u8> = self.buffer.drain(..self.searched + end + 2).collect();
                self.searched = 0;
                return Ok(Some(String::from_utf8_lossy(&event).into_owned()));
            }
            self.searched = self.buffer.len().saturating_sub(1);
            let Some(chunk) = self.body.next().await.transpose()? else {
                return Ok(None);
            };
            (self.buffer).extend(chunk.iter().filter(|byte| **byte != b'\r'));
        }
    }
}

/// The message that an event carries, if it carries one.
pub fn message_in(event: &str) -> Option<Value> {
    let data = event.lines().filter_map(|line| line.strip_prefix("data:"));
    serde_json::from_str(&data.collect::<Vec<_>>().join("\n")).ok()
}

pub fn event_of(message: &Value) -> String {
    format!("data: {message}\n\n")
}

pub fn is_stream(response: &Response<Body>) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE);
    response.status().is_success()
        && media_type.is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"))
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use futures::executor::block_on;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn messages_survive_any_chunks(texts: Vec<String>, size in 1_usize..40, crlf: bool) {
            let sent: Vec<_> = texts.iter().map(|text| json!({ "text": format!("{text}\r\n\n") })).collect();
            let wire: String = sent.iter().map(|it| format!(": ping\n\nid: 1\n{}", event_of(it))).collect();
            let wire = if crlf { wire.replace('\n', "\r\n") } else { wire };
            let chunks: Vec<_> = wire.as_bytes().chunks(size).map(|it| Ok::<_, Infallible>(it.to_vec())).collect();
            let mut events = Events::new(Body::from_stream(futures::stream::iter(chunks)));
            let read = std::iter::from_fn(|| block_on(events.next()).unwrap());
            prop_assert_eq!(read.filter_map(|it| message_in(&it)).collect::<Vec<_>>(), sent);
        }
    }
}
