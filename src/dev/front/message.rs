//! MCP over HTTP, as far as the front must understand it: a request that can be sent more than
//! once, and the events of a stream.

use std::collections::BTreeMap;
use std::fmt::Display;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::http::{HeaderMap, HeaderValue, Method, Request, Response, Uri, header};
use axum::response::IntoResponse;
use futures::StreamExt;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// A client's request to `/mcp`, read whole.
#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// `Null` if the body is not a JSON object. Refusing such a body is left to the server.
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
    /// `params` is JSON.
    pub fn own(mut headers: HeaderMap, method: &str, params: impl Display) -> Self {
        let body = format!(
            r#"{{"jsonrpc":"2.0","id":"chapplin-dev","method":"{method}","params":{params}}}"#
        );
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
            message: parse(body.as_bytes()),
            body: body.into(),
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

    /// Whether this is a notification, or a response to a server's request.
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
        match &self.message["id"] {
            // MCP allows no null there.
            Value::Null => json!({ "jsonrpc": "2.0", "error": error }),
            id => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
        }
    }
}

impl Events {
    pub fn new(body: Body) -> Self {
        Self { body: body.into_data_stream(), buffer: Vec::new(), searched: 0 }
    }

    /// The text of the next event, with its blank line. Cancel safe.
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

/// Reads a message member by member. The server takes some JSON that `Value` cannot hold, such as
/// half an emoji; such a member becomes `Null`, and the id and the method are still known.
pub fn parse(body: &[u8]) -> Value {
    let Ok(members) = serde_json::from_slice::<BTreeMap<String, &RawValue>>(body) else {
        return Value::Null;
    };
    let value = |raw: &RawValue| serde_json::from_str::<Value>(raw.get()).unwrap_or_default();
    members.into_iter().map(|(name, raw)| (name, value(raw))).collect()
}

/// The message that an event carries, if it carries one.
pub fn message_in(event: &str) -> Option<Value> {
    let data = event.lines().filter_map(|line| line.strip_prefix("data:"));
    Some(parse(data.collect::<Vec<_>>().join("\n").as_bytes())).filter(Value::is_object)
}

pub fn event_of(message: &Value) -> String {
    format!("data: {}\n\n", encode(message))
}

pub fn json(message: &Value) -> Response<Body> {
    ([(header::CONTENT_TYPE, "application/json")], encode(message)).into_response()
}

/// Some hosts split lines at U+0085, U+2028 and U+2029, so these are escaped, as the server does.
fn encode(message: &Value) -> String {
    let text = message.to_string().replace('\u{85}', "\\u0085");
    text.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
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

    #[test]
    fn half_an_emoji_hides_neither_id_nor_method() {
        let message = parse(br#"{"id":7,"method":"tools/call","params":{"text":"\ud83d"}}"#);
        assert_eq!(message, json!({ "id": 7, "method": "tools/call", "params": null }));
    }

    #[test]
    fn line_separators_are_escaped() {
        assert_eq!(
            event_of(&json!("\u{85}\u{2028}\u{2029}")),
            "data: \"\\u0085\\u2028\\u2029\"\n\n"
        );
    }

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
