//! Calling a JSON API that is not trusted to be quick, brief or right.

use std::fmt::Display;
use std::time::Duration;

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use chapplin::prelude::*;
use reqwest::{Client, Method, RequestBuilder, Response, Url, redirect};
use serde::de::DeserializeOwned;

use crate::image::excerpt;
use crate::picture::Picture;

#[derive(Clone)]
pub struct Api {
    client: Client,
    base: Url,
    key: Option<String>,
    limits: Limits,
}

/// For each request.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Until the last byte of the reply.
    pub time: Duration,
    pub bytes: usize,
}

impl Api {
    /// The path of `base` ends in a slash.
    pub fn new(base: Url, key: Option<String>, limits: Limits) -> anyhow::Result<Self> {
        #[allow(
            deprecated,
            reason = "ring builds quickly, but has no post-quantum key exchange"
        )]
        let provider = rustls::crypto::ring::default_provider();
        // It fails only if a provider is there already.
        let _ = provider.install_default();
        let client = Client::builder()
            .timeout(limits.time)
            // Prompts go to the configured address and nowhere else.
            .redirect(redirect::Policy::none())
            .build()
            .context("cannot set up the HTTP client")?;
        Ok(Self {
            client,
            base,
            key,
            limits,
        })
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(self.request(Method::GET, path)?).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(self.request(Method::POST, path)?.json(body))
            .await
    }

    /// Takes an image as these APIs send it: in base64, which some make into a `data:` URL.
    pub async fn picture(&self, encoded: String) -> Result<Picture> {
        let checking = tokio::task::spawn_blocking(move || {
            let bare = encoded.split_once(',').map_or(&*encoded, |(_, bare)| bare);
            Picture::check(BASE64_STANDARD.decode(bare)?)
        });
        let checked = checking.await?;
        checked.map_err(|error| self.failure(format!("sent no usable PNG, JPEG or WebP: {error}")))
    }

    /// An error for the caller, who must see neither the key nor a password in the URL.
    pub fn failure(&self, problem: impl Display) -> Error {
        let mut problem = problem.to_string();
        if let Some(key) = &self.key {
            problem = problem.replace(key, "[key]");
        }
        let origin = self.base.origin().ascii_serialization();
        let problem = excerpt(&problem, 400);
        Error::msg(format!("the back end at {origin} {problem}"))
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        let request = self.client.request(method, self.base.join(path)?);
        Ok(match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        })
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let response = request.send().await.map_err(|error| self.broken(error))?;
        let status = response.status();
        let body = self.read_body(response).await?;
        if !status.is_success() {
            return Err(self.failure(format!("answered {status}: {}", complaint(&body))));
        }
        serde_json::from_slice(&body).map_err(|error| {
            self.failure(format!(
                "did not answer as expected (check AI_IMAGE_BACKEND and AI_IMAGE_API_URL): {error}"
            ))
        })
    }

    /// Counts as it reads, because a reply need not state its length.
    async fn read_body(&self, mut response: Response) -> Result<Vec<u8>> {
        let limit = self.limits.bytes;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|e| self.broken(e))? {
            if body.len() + chunk.len() > limit {
                return Err(self.failure(format!(
                    "sent more than {limit} bytes: ask for a smaller image, or raise AI_IMAGE_MAX_REPLY"
                )));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn broken(&self, error: reqwest::Error) -> Error {
        if error.is_timeout() {
            let limit = self.limits.time;
            return self.failure(format!(
                "did not finish within {limit:?}: try again, or raise AI_IMAGE_TIMEOUT"
            ));
        }
        let what = if error.is_connect() {
            "cannot be reached"
        } else {
            "gave no complete answer"
        };
        let error = anyhow::Error::new(error.without_url());
        self.failure(format!("{what}: {}", error.root_cause()))
    }
}

/// The sentence in an error's body, from wherever these APIs put it.
fn complaint(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let places = ["/error/message", "/detail", "/errors", "/error"];
    let sentence = places
        .into_iter()
        .filter_map(|place| json.pointer(place)?.as_str())
        .find(|sentence| !sentence.is_empty());
    sentence.map_or_else(|| String::from_utf8_lossy(body).into_owned(), Into::into)
}
