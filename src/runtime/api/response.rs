//! An API's response, and the tool result that it becomes.

use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap, LOCATION, RETRY_AFTER};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::body::{essence, is_json};
use super::encode::percent;
use super::request::Credentials;
use crate::{Content, Contents, Error, Reply, Result};

/// How much of an error's body the model is shown.
const MAX_ERROR_BYTES: usize = 2000;

/// A successful response, read whole.
#[derive(Debug)]
pub struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Response {
    /// Stops reading once the body is past `limit`.
    pub(super) async fn read(
        mut response: reqwest::Response,
        limit: usize,
    ) -> reqwest::Result<Self> {
        let mut body = Vec::new();
        while body.len() <= limit
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        Ok(Self {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body,
        })
    }

    pub(super) fn check(mut self, credentials: &Credentials, limit: usize) -> Result<Self> {
        let status = self.status;
        if let Some(location) = self.header(LOCATION.as_str()) {
            let location = redact(location, credentials).try_into()?;
            self.headers.insert(LOCATION, location);
        }
        // A 303 says that the work is done, and where its result is.
        if !status.is_success()
            && !matches!(status, StatusCode::SEE_OTHER | StatusCode::NOT_MODIFIED)
        {
            return Err(Error::msg(self.failure(credentials)));
        }
        if self.body.len() > limit {
            return Err(Error::msg(format_args!(
                "the API answered {status}, so the request succeeded, but its response is over the limit of {limit} bytes. Ask for less at a time"
            )));
        }
        Ok(self)
    }

    fn failure(&self, credentials: &Credentials) -> String {
        let mut text = format!("the API answered {}", self.status);
        if let Some(location) = self.header(LOCATION.as_str()) {
            text += &format!(" (a redirect to {location}, which is not followed)");
        }
        if let Some(wait) = self.header(RETRY_AFTER.as_str()) {
            text += &format!(" (Retry-After: {wait})");
        }
        if matches!(self.status.as_u16(), 401 | 403) && !credentials.unset.is_empty() {
            let mut unset = credentials.unset.clone();
            unset.dedup();
            text += &format!(
                " (no credentials were sent, as this server has no `{}`)",
                unset.join("` or `")
            );
        }
        let body = redact(String::from_utf8_lossy(&self.body).trim(), credentials);
        let shown = &body[..body.floor_char_boundary(MAX_ERROR_BYTES)];
        match shown.len() {
            0 => text,
            length if length == body.len() => format!("{text}: {shown}"),
            _ => format!("{text}: {shown}… (clipped)"),
        }
    }

    /// The status, such as 200.
    pub fn status(&self) -> u16 {
        self.status.as_u16()
    }

    /// The first header of this name, if it is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body, decoded from JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }

    /// The result of a tool that expects JSON. An object is the output, and any other value or text
    /// is wrapped as `{"result": …}`. An empty body gives `{"status": …}`.
    pub fn into_json_reply(self) -> Reply<Map<String, Value>> {
        let wrapped = |value: Value| Map::from_iter([("result".to_owned(), value)]);
        match self.decode() {
            Decoded::Json(Value::Object(object)) => Reply::new(object),
            Decoded::Json(value) => Reply::new(wrapped(value)),
            Decoded::Text(text) => Reply::new(wrapped(text.as_str().into())).text(text),
            Decoded::Binary(content) => Reply::new(self.summary()).content(*content),
        }
    }

    /// The result of a tool that expects text, an image, a sound or other bytes.
    pub fn into_content_reply(self) -> Reply {
        Reply::new(()).content(match self.decode() {
            Decoded::Json(value) => Content::text(value.to_string()),
            Decoded::Text(text) => Content::text(text),
            Decoded::Binary(content) => *content,
        })
    }

    /// Goes by what was sent, since responses often contradict their document.
    fn decode(&self) -> Decoded {
        if self.body.is_empty() {
            return Decoded::Json(self.summary().into());
        }
        let media_type = essence(self.header(CONTENT_TYPE.as_str()).unwrap_or_default());
        let is_text = media_type.is_empty()
            || media_type.starts_with("text/")
            || ["json", "xml", "yaml", "javascript", "urlencoded"]
                .iter()
                .any(|it| media_type.ends_with(it));
        if (is_json(&media_type) || media_type.is_empty())
            && let Ok(value) = serde_json::from_slice(&self.body)
        {
            return Decoded::Json(value);
        }
        if is_text {
            return Decoded::Text(String::from_utf8_lossy(&self.body).into_owned());
        }
        Decoded::Binary(Box::new(match media_type.split('/').next() {
            Some("image") => Content::image(&self.body, media_type),
            Some("audio") => Content::audio(&self.body, media_type),
            _ => Content::resource(
                "api://response",
                Contents::blob(self.body.clone()).mime_type(media_type),
            ),
        }))
    }

    fn summary(&self) -> Map<String, Value> {
        let location = self.header(LOCATION.as_str()).map(|it| ("location".to_owned(), json!(it)));
        [("status".to_owned(), json!(self.status()))].into_iter().chain(location).collect()
    }
}

enum Decoded {
    Json(Value),
    Text(String),
    Binary(Box<Content>),
}

/// APIs quote a key that they refuse, and the URL that it came in.
fn redact(text: &str, credentials: &Credentials) -> String {
    // A placeholder such as the password `x` would garble the text.
    let secrets = credentials.secrets.iter().filter(|secret| secret.len() >= 4);
    secrets.fold(text.to_owned(), |text, secret| {
        text.replace(secret, "[redacted]").replace(&percent(secret), "[redacted]")
    })
}
