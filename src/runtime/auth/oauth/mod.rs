//! An OAuth 2.1 resource server, as the MCP specification describes it.

mod issuer;
mod key;
mod key_cache;
mod token;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::routing::get;
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

pub use key::Algorithm;

use self::issuer::Issuer;
use self::key_cache::KeyCache;
use self::token::{Expected, Token};
use super::scopes::{challenge, check_names};
use super::{Credentials, Deployment, Identity, Refusal, Verifier};
use crate::{MCP_PATH, ServerError};

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// Accepts the JWT access tokens that one authorization server issues for this server, and tells
/// clients where to get them. It needs the cargo feature `oauth`.
///
/// The [`Identity`] has the token's `sub`, its `scope` or `scp`, and all of its claims.
///
/// ```no_run
/// # fn main() -> Result<(), chapplin::ServerError> {
/// let oauth = chapplin::OAuth::new("https://login.example.com", "https://mcp.example.com/mcp")?
///     .require_scopes(["notes:read"])?;
/// let server = chapplin::Server::new("notes", "1.0.0").authenticate(oauth);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct OAuth {
    issuer: Issuer,
    resource: Resource,
    audiences: Vec<String>,
    algorithms: Vec<Algorithm>,
    required: Vec<String>,
    /// What clients are told to ask for. It includes the required scopes.
    advertised: Vec<String>,
    leeway: Duration,
    keys: Arc<KeyCache>,
}

/// The URL by which clients know the server.
#[derive(Clone)]
struct Resource {
    url: String,
    origin: String,
    path: String,
}

impl OAuth {
    /// `issuer` is the authorization server's URL, exactly as in its tokens' `iss`. `resource` is the
    /// public URL of this server's `/mcp`, which a token must have as its audience. Both need `https`,
    /// except on loopback.
    ///
    /// Nothing is fetched until a token arrives. Under `chapplin dev`, the URL that a client has used
    /// is advertised in place of `resource`, and tokens for either are accepted.
    pub fn new(issuer: &str, resource: &str) -> Result<Self, ServerError> {
        let parse = |what, url: &str| match secure_url(url) {
            Some(uri) if uri.query().is_none() => Ok(uri),
            _ => Err(bad_url(what, url)),
        };
        let uri = parse("resource", resource)?;
        Ok(Self {
            issuer: Issuer::new(issuer, &parse("issuer", issuer)?)?,
            resource: Resource {
                url: resource.to_owned(),
                origin: origin_of(&uri),
                path: uri.path().to_owned(),
            },
            audiences: vec![resource.to_owned()],
            algorithms: Algorithm::ALL.map(|(algorithm, _)| algorithm).into(),
            required: Vec::new(),
            advertised: Vec::new(),
            leeway: Duration::from_secs(30),
            keys: KeyCache::new(Duration::from_secs(10 * 60)),
        })
    }

    /// Refuses every request whose token lacks one of these scopes, and tells clients to ask for them.
    pub fn require_scopes(
        mut self,
        scopes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, ServerError> {
        self.required.extend(scopes.into_iter().map(Into::into));
        let required = self.required.clone();
        self.request_scopes(required)
    }

    /// Tells clients to ask for these scopes too when they sign in, without requiring them. Use it for
    /// the scopes of tools if a host cannot come back for more.
    pub fn request_scopes(
        mut self,
        scopes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, ServerError> {
        for scope in scopes.into_iter().map(Into::into) {
            if !self.advertised.contains(&scope) {
                self.advertised.push(scope);
            }
        }
        check_names(&self.advertised)
            .map_err(|problem| ServerError::new(format!("OAuth is given {problem}")))?;
        Ok(self)
    }

    /// Accepts this audience too, for an issuer that knows the server by another name than its URL.
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.audiences.push(audience.into());
        self
    }

    /// Accepts only these algorithms. The default is every [`Algorithm`].
    pub fn algorithms(mut self, algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        self.algorithms = algorithms.into_iter().collect();
        self
    }

    /// Fetches the issuer's keys from `url`, in place of the one that its metadata names.
    pub fn jwks_uri(mut self, url: &str) -> Result<Self, ServerError> {
        self.issuer.jwks_uri = Some(secure_url(url).ok_or_else(|| bad_url("key set", url))?);
        self.keys = KeyCache::new(self.keys.lifetime);
        Ok(self)
    }

    /// Sets how far the issuer's clock may be from this machine's. The default is 30 seconds.
    pub fn leeway(self, leeway: Duration) -> Self {
        Self { leeway, ..self }
    }

    /// Sets how long fetched keys are trusted: the longest that a withdrawn key goes on working. The
    /// default is 10 minutes, and the least is a second.
    pub fn key_lifetime(mut self, lifetime: Duration) -> Self {
        self.keys = KeyCache::new(lifetime.max(Duration::from_secs(1)));
        self
    }

    /// A caller chooses `Host`, so outside `dev` it must not decide which tokens are ours.
    fn resource_for(&self, headers: &HeaderMap, dev: bool) -> Resource {
        let text = |name| headers.get(name)?.to_str().ok();
        let Some(host) = text(header::HOST.as_str()).filter(|_| dev) else {
            return self.resource.clone();
        };
        let origin = match text("x-forwarded-proto") {
            Some(scheme) if scheme.starts_with("https") => format!("https://{host}"),
            _ => format!("http://{host}"),
        };
        Resource { url: format!("{origin}{MCP_PATH}"), origin, path: MCP_PATH.to_owned() }
    }

    /// The document of RFC 9728, at the resource's own address for it and at the origin's.
    fn metadata(&self, uri: &Uri, resource: Resource) -> Result<Json<Value>, StatusCode> {
        if uri.path() != METADATA_PATH && uri.path() != resource.metadata_path() {
            return Err(StatusCode::NOT_FOUND);
        }
        let mut document = json!({
            "resource": resource.url,
            "authorization_servers": [self.issuer.name],
            "bearer_methods_supported": ["header"],
        });
        if !self.advertised.is_empty() {
            document["scopes_supported"] = json!(self.advertised);
        }
        Ok(Json(document))
    }
}

impl Verifier for OAuth {
    async fn verify(&self, credentials: Credentials) -> Result<Identity, Refusal> {
        let resource = self.resource_for(credentials.headers(), credentials.deployment.dev);
        let metadata_url = resource.origin.clone() + &resource.metadata_path();
        let refuse = |error: &str, description: &str, message: String| {
            Refusal::unauthorized(message).challenge(challenge(&[
                ("error", error),
                ("error_description", description),
                ("scope", &self.advertised.join(" ")),
                ("resource_metadata", &metadata_url),
            ]))
        };
        let invalid = |why: String| {
            let why = format!("the token {why}");
            tracing::debug!("refused a request: {why}");
            refuse("invalid_token", &why, why.clone())
        };
        let Some(text) = credentials.bearer() else {
            let issuer = &self.issuer.name;
            let message = format!("send an access token from {issuer} for {}", resource.url);
            return Err(refuse("", "", message));
        };

        let token = Token::read(text, &self.algorithms).map_err(invalid)?;
        let keys = self.keys.for_token(&self.issuer, &token).await?;
        let claims = token.verify(&keys).map_err(invalid)?;
        let expected = Expected {
            issuer: &self.issuer.name,
            resource: &resource.url,
            audiences: &self.audiences,
            leeway: self.leeway,
        };
        let mut identity = expected.identify(claims).map_err(invalid)?;
        identity.metadata_url = metadata_url;
        identity.require(&self.required)?;
        Ok(identity)
    }

    fn routes(&self) -> Router {
        let oauth = Arc::new(self.clone());
        let route = get(
            async move |uri: Uri, headers: HeaderMap, on: Option<Extension<Arc<Deployment>>>| {
                oauth.metadata(&uri, oauth.resource_for(&headers, on.is_some_and(|it| it.dev)))
            },
        );
        Router::new()
            .route(METADATA_PATH, route.clone())
            .route(&format!("{METADATA_PATH}/{{*path}}"), route)
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuth")
            .field("issuer", &self.issuer.name)
            .field("resource", &self.resource.url)
            .finish_non_exhaustive()
    }
}

impl Resource {
    fn metadata_path(&self) -> String {
        let path = if self.path == "/" { "" } else { &self.path };
        format!("{METADATA_PATH}{path}")
    }
}

/// A URL that nobody on the network can answer in its owner's place.
fn secure_url(text: &str) -> Option<Uri> {
    let uri: Uri = text.parse().ok()?;
    let plain = text.is_ascii() && !text.contains('#') && !uri.authority()?.as_str().contains('@');
    let secure = match uri.scheme_str()? {
        "https" => !uri.host()?.is_empty(),
        "http" => is_loopback(&uri),
        _ => false,
    };
    (plain && secure).then_some(uri)
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

fn origin_of(uri: &Uri) -> String {
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    format!("{}://{authority}", uri.scheme_str().unwrap_or_default())
}

fn bad_url(what: &str, url: &str) -> ServerError {
    ServerError::new(format!(
        "the OAuth {what} is `{url}`, but must be like `https://example.com/path`; \
         `http` will do only on loopback"
    ))
}
