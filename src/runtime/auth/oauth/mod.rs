//! OAuth 2.1 as the MCP specification describes it: [`OAuth`] checks another issuer's tokens, and
//! [`SignIn`] issues its own.

mod cache;
mod claims;
mod http;
mod introspection;
mod issuer;
mod key;
mod key_cache;
mod presets;
mod resource;
mod sign_in;
mod start_check;
mod token;
mod url;

use std::fmt;
use std::sync::{Arc, Once};
use std::time::Duration;

use axum::Router;
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

pub use key::Algorithm;
pub(super) use sign_in::GrantHandle;
pub use sign_in::{ProviderToken, SignIn};

use self::claims::Claims;
use self::http::ClientCredentials;
use self::introspection::Introspection;
use self::issuer::Issuer;
use self::key_cache::KeyCache;
use self::presets::Preset;
use self::resource::{Address, Resource};
use self::token::{NOT_A_JWT, Token};
use self::url::setting_url;
use super::scopes::{check_names, qualified};
use super::{Credentials, Deployment, Identity, Refusal, Verifier};
use crate::ServerError;

const DEFAULT_LEEWAY: Duration = Duration::from_secs(30);
const DEFAULT_KEY_LIFETIME: Duration = Duration::from_secs(10 * 60);

/// Accepts the access tokens that one authorization server issues for this server, and tells clients
/// where to get them. It needs the cargo feature `oauth`.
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
    /// The issuer that tokens name.
    issuer: Issuer,
    /// The issuer that clients are sent to. Only Entra's differs.
    advertised_issuer: String,
    preset: &'static Preset,
    resource: Resource,
    /// The server's names other than its URL.
    audiences: Vec<String>,
    algorithms: Vec<Algorithm>,
    required: Vec<String>,
    leeway: Duration,
    keys: Arc<KeyCache>,
    introspection: Option<Arc<Introspection>>,
    audience_warning: Arc<Once>,
}

/// How a token's claims came to be trusted.
#[derive(Clone, Copy)]
enum Source {
    Jwt { typed: bool },
    Introspection,
}

impl OAuth {
    /// `issuer` is the authorization server's URL, exactly as in its tokens' `iss`. `resource` is the
    /// public URL of this server's `/mcp`, which a token must have as its audience. Both need `https`,
    /// except on loopback.
    ///
    /// The server starts even if the issuer is down. Under `chapplin dev`, the URL that a client has
    /// used is advertised in place of `resource`, and tokens for either are accepted.
    pub fn new(issuer: &str, resource: &str) -> Result<Self, ServerError> {
        Ok(Self {
            resource: Resource::new(resource)?,
            issuer: Issuer::new(issuer)?,
            advertised_issuer: issuer.to_owned(),
            preset: &presets::GENERIC,
            audiences: Vec::new(),
            algorithms: Algorithm::all(),
            required: Vec::new(),
            leeway: DEFAULT_LEEWAY,
            keys: KeyCache::new(DEFAULT_KEY_LIFETIME),
            introspection: None,
            audience_warning: Arc::new(Once::new()),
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
        let scopes: Vec<String> = scopes.into_iter().map(Into::into).collect();
        check_names(&scopes)
            .map_err(|problem| ServerError::new(format!("OAuth is given {problem}")))?;
        for scope in scopes {
            self.resource.advertise(qualified(&self.resource.scope_prefix, &scope));
        }
        Ok(self)
    }

    /// Gives a caller who has the scope `broad` the scopes `narrow` too, and whatever those imply.
    pub fn scope_implies(
        mut self,
        broad: &str,
        narrow: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.resource.imply(broad, narrow);
        self
    }

    /// Accepts this audience too, for an issuer that knows the server by another name than its URL.
    /// It may be a client ID: the ID tokens that have the same audience are still refused.
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.audiences.push(audience.into());
        self
    }

    /// Drops the audiences that a preset adds, once the issuer puts the server's URL in its tokens.
    pub fn resource_audience_only(self) -> Self {
        Self { audiences: Vec::new(), ..self }
    }

    /// Asks the issuer about each token that is not a JWT, as this client. The endpoint is the one in
    /// the issuer's metadata. An answer is kept for a minute.
    pub fn introspect(self, client_id: &str, client_secret: &str) -> Result<Self, ServerError> {
        let client = ClientCredentials::new(client_id, client_secret)?;
        Ok(Self { introspection: Some(Arc::new(Introspection::new(client, None))), ..self })
    }

    /// [`OAuth::introspect`], for an issuer whose metadata does not name the endpoint.
    pub fn introspect_at(
        self,
        url: &str,
        client_id: &str,
        client_secret: &str,
    ) -> Result<Self, ServerError> {
        let url = setting_url("introspection endpoint", url)?;
        let client = ClientCredentials::new(client_id, client_secret)?;
        Ok(Self { introspection: Some(Arc::new(Introspection::new(client, Some(url)))), ..self })
    }

    /// Accepts only these algorithms. The default is every [`Algorithm`].
    pub fn algorithms(mut self, algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        self.algorithms = algorithms.into_iter().collect();
        self
    }

    /// Fetches the issuer's keys from `url`. Its metadata is then not read for them, nor checked at start.
    pub fn jwks_uri(mut self, url: &str) -> Result<Self, ServerError> {
        self.issuer.jwks_uri = Some(setting_url("key set", url)?);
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

    /// The token's claims, once its signature or its issuer has vouched for them.
    async fn read(&self, text: &str, address: &Address) -> Result<(Claims, Source), Refusal> {
        let invalid = |why: &str| self.resource.refuse_token(address, why);
        match (Token::read(text, &self.algorithms), &self.introspection) {
            (Ok(token), _) => {
                let source = Source::Jwt { typed: token.typed };
                let keys = self.keys.for_token(&self.issuer, &token).await?;
                Ok((Claims(token.verify(&keys).map_err(|why| invalid(&why))?), source))
            }
            (Err(why), Some(introspection)) if why == NOT_A_JWT => {
                let claims = introspection.claims(&self.issuer, text).await?;
                Ok((Claims(claims.ok_or_else(|| invalid("is not active"))?), Source::Introspection))
            }
            (Err(why), _) => Err(invalid(&why)),
        }
    }

    /// The error completes the sentence "the token …".
    fn identify(&self, claims: Claims, source: Source, url: &str) -> Result<Identity, String> {
        (self.preset.check)(&claims)?;
        // An answer from the issuer itself may leave out the issuer and the expiry.
        let must_check = |name| matches!(source, Source::Jwt { .. }) || claims.has(name);
        if must_check("iss") && *claims.get("iss") != *self.issuer.name {
            return Err(format!("is not from the issuer {}", self.issuer.name));
        }
        let own = [url, &self.resource.address.url];
        let is_ours =
            |name: &str| own.contains(&name) || self.audiences.iter().any(|it| it == name);
        let Some(audience) = claims.audience(is_ours) else {
            self.audience_warning.call_once(|| {
                let (found, advice) = (claims.get("aud"), self.preset.audience);
                tracing::warn!("a token has the audience {found}, not {url}: {advice}");
            });
            return Err(format!("is not for the audience {url}"));
        };
        let is_access_token = match source {
            Source::Jwt { typed } => claims.is_access_token(typed, audience),
            Source::Introspection => {
                let kind = claims.get("token_type").as_str().map(str::to_ascii_lowercase);
                matches!(kind.as_deref(), None | Some("bearer" | "access_token"))
                    && claims.is_access_token(true, audience)
            }
        };
        if !is_access_token {
            return Err("is not an access token".into());
        }
        if must_check("exp") {
            claims.check_times(self.leeway)?;
        }
        Ok(claims.into_identity()?)
    }
}

impl Verifier for OAuth {
    async fn verify(&self, credentials: Credentials) -> Result<Identity, Refusal> {
        let address = self.resource.address_for(credentials.headers(), credentials.deployment.dev);
        let Some(text) = credentials.bearer() else {
            return Err(self.resource.ask_for_token(&address, &self.advertised_issuer));
        };
        let (claims, source) = self.read(text, &address).await?;
        let identity = self.identify(claims, source, &address.url);
        let identity = identity.map_err(|why| self.resource.refuse_token(&address, &why))?;
        let identity = self.resource.admit(identity, &address);
        identity.require(&self.required)?;
        Ok(identity)
    }

    fn routes(&self) -> Router {
        self.resource.routes(Some(self.advertised_issuer.clone()))
    }

    fn ready(&self) -> Result<(), ServerError> {
        if !self.resource.scope_prefix.is_empty() && self.resource.advertised.is_empty() {
            return Err(ServerError::new(
                "Entra issues a token only for a scope: add one under Expose an API, and name it \
                 in `require_scopes`",
            ));
        }
        Ok(())
    }

    fn start(&self, _deployment: &Deployment) -> Result<(), ServerError> {
        if self.issuer.jwks_uri.is_none() {
            // On a thread of its own, a slow issuer holds up neither the start nor the exit.
            let oauth = self.clone();
            std::thread::spawn(move || {
                oauth.missing_settings().iter().for_each(|missing| tracing::warn!("{missing}"));
                tracing::debug!("checked the settings of {}", oauth.advertised_issuer);
            });
        }
        Ok(())
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuth")
            .field("issuer", &self.issuer.name)
            .field("resource", &self.resource.address.url)
            .finish_non_exhaustive()
    }
}

/// SHA-256 in base64url, which is also PKCE's S256.
fn digest(text: &str) -> String {
    URL_SAFE_NO_PAD.encode(ring::digest::digest(&ring::digest::SHA256, text.as_bytes()))
}
