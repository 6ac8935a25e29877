//! Who is calling: verifiers, and the identity or refusal that they give.

#[cfg(not(without = "api_keys"))]
mod api_keys;
mod authenticator;
#[cfg(feature = "oauth")]
mod guest;
#[cfg(feature = "oauth")]
mod oauth;
mod scopes;

use std::fmt;
use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use serde_json::Value;

#[cfg(not(without = "api_keys"))]
pub use api_keys::ApiKeys;
pub(crate) use authenticator::Authenticator;
pub use authenticator::Deployment;
#[cfg(feature = "oauth")]
pub(crate) use guest::Guest;
#[cfg(feature = "oauth")]
pub use oauth::{Algorithm, OAuth, ProviderToken, SignIn};
pub(crate) use scopes::{Directions, check_names as check_scope_names};

use crate::{Object, ServerError};

/// Decides who sent an HTTP request to `/mcp`. See [`Server::authenticate`](crate::Server::authenticate).
///
/// Any `async fn(Credentials) -> Result<Identity, Refusal>` is one.
pub trait Verifier: Send + Sync + 'static {
    /// Names the caller, or turns the request away.
    fn verify(
        &self,
        credentials: Credentials,
    ) -> impl Future<Output = Result<Identity, Refusal>> + Send;

    /// Routes that the scheme needs and that anyone may read, such as its metadata.
    fn routes(&self) -> Router {
        Router::new()
    }

    /// An error here stops a server that is about to serve HTTP.
    fn ready(&self) -> Result<(), ServerError> {
        Ok(())
    }

    /// Called once, after [`Verifier::ready`], when the server's settings are known. An error stops
    /// the server. A verifier that wraps another should pass the call on.
    fn start(&self, _deployment: &Deployment) -> Result<(), ServerError> {
        Ok(())
    }
}

/// A verifier that could not be made stops only a server that needs it, so that `--help` and `--stdio`
/// work without its settings: `.authenticate(ApiKeys::from_env("API_KEYS"))`.
impl<V: Verifier> Verifier for Result<V, ServerError> {
    async fn verify(&self, credentials: Credentials) -> Result<Identity, Refusal> {
        match self {
            Ok(verifier) => verifier.verify(credentials).await,
            Err(_) => Err(Refusal::unavailable("authentication is not set up")),
        }
    }

    fn routes(&self) -> Router {
        self.as_ref().map(V::routes).unwrap_or_default()
    }

    fn ready(&self) -> Result<(), ServerError> {
        self.as_ref().map_err(ServerError::clone)?.ready()
    }

    fn start(&self, deployment: &Deployment) -> Result<(), ServerError> {
        self.as_ref().map_err(ServerError::clone)?.start(deployment)
    }
}

impl<F, Fut> Verifier for F
where
    F: Fn(Credentials) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<Identity, Refusal>> + Send,
{
    fn verify(
        &self,
        credentials: Credentials,
    ) -> impl Future<Output = Result<Identity, Refusal>> + Send {
        self(credentials)
    }
}

/// What a [`Verifier`] sees of a request.
#[derive(Clone)]
pub struct Credentials {
    headers: HeaderMap,
    uri: Uri,
    #[cfg_attr(not(feature = "oauth"), allow(dead_code))]
    deployment: Arc<Deployment>,
}

impl Credentials {
    /// The token of an `Authorization: Bearer …` header.
    pub fn bearer(&self) -> Option<&str> {
        let value = self.headers.get(header::AUTHORIZATION)?.to_str().ok()?;
        let (scheme, token) = value.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
    }

    /// The request's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The request's path and query.
    pub fn uri(&self) -> &Uri {
        &self.uri
    }
}

// Headers hold secrets, which must not reach a log by accident.
impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// A verified caller. Handlers get it from [`Ctx::identity`](crate::Ctx::identity).
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    subject: String,
    scopes: Vec<String>,
    pub(crate) claims: Object,
    directions: Directions,
    #[cfg(feature = "oauth")]
    grant: Option<oauth::GrantHandle>,
}

impl Identity {
    /// The caller named `subject`. Sessions and unanswered questions belong to that name.
    pub fn new(subject: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            scopes: Vec::new(),
            claims: Object::new(),
            directions: Directions::default(),
            #[cfg(feature = "oauth")]
            grant: None,
        }
    }

    /// Adds to what the caller may do.
    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Adds a fact about the caller.
    #[must_use]
    pub fn with_claim(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.claims.insert(name.into(), value.into());
        self
    }

    /// The caller's name.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// What the caller may do.
    pub fn scopes(&self) -> &[String] {
        &self.scopes
    }

    /// Whether `scope` is among the scopes.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes.iter().any(|granted| granted == scope)
    }

    /// A fact about the caller.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        self.claims.get(name)
    }
}

/// Why a [`Verifier`] turned a request away. The caller reads the message.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    pub(crate) challenge: Option<HeaderValue>,
    #[cfg_attr(not(feature = "oauth"), allow(dead_code))]
    directions: Option<Box<Directions>>,
}

impl Refusal {
    /// 401: the credentials are missing or wrong. The challenge is `Bearer` unless one is set.
    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, message.into())
            .challenge(HeaderValue::from_static("Bearer"))
    }

    /// 403: the caller is known, and not allowed.
    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message.into())
    }

    /// 503: the credentials cannot be checked just now.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message.into())
    }

    fn new(status: StatusCode, message: String) -> Self {
        Self { status, message, challenge: None, directions: None }
    }

    /// Sets the `WWW-Authenticate` header.
    #[must_use]
    pub fn challenge(mut self, challenge: HeaderValue) -> Self {
        self.challenge = Some(challenge);
        self
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
