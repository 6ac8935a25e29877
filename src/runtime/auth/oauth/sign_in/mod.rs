//! [`SignIn`]: an authorization server of our own, in front of a provider that only says who people are.
//!
//! ```text
//! host ─▶ /oauth/authorize ─▶ /oauth/consent ─▶ provider ─▶ /oauth/callback ─▶ host ─▶ /oauth/token
//! ```
//!
//! Nothing is stored until the provider has named someone whom the rule allows: a registration travels
//! sealed in its client ID, and a sign-in under way in a form and a cookie. After that there is one
//! record, the grant. The code and every token are sealed references to it.

mod authority;
mod authorize;
mod callback;
mod client;
mod cookie;
mod document;
mod grant;
mod page;
mod parameters;
mod provider;
mod redirect;
mod renewal;
mod routes;
mod seal;
mod token;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures::FutureExt;
use futures::future::BoxFuture;

pub(crate) use self::grant::GrantHandle;
pub use self::grant::ProviderToken;

use self::authority::LazyAuthority;
use self::provider::Provider;
use super::resource::Resource;
use crate::auth::scopes::check_names;
use crate::{Credentials, Deployment, Identity, Refusal, ServerError, Verifier};

type Rule = Arc<dyn Fn(Identity) -> BoxFuture<'static, crate::Result<bool>> + Send + Sync>;
type ScopeRule = Arc<dyn Fn(&Identity) -> bool + Send + Sync>;

/// Signs people in with GitHub, Google or any OpenID provider, and issues this server's own tokens to
/// their hosts. It needs the cargo feature `oauth`, and a lasting `CHAPPLIN_SECRET`.
///
/// ```no_run
/// use chapplin::{Identity, Server, SignIn};
///
/// # fn main() -> Result<(), chapplin::ServerError> {
/// let sign_in = SignIn::google("CLIENT_ID", "CLIENT_SECRET", "https://wiki.example.com/mcp")?
///     .allow(|who: &Identity| who.claim("hd").is_some_and(|domain| domain == "example.com"));
/// let server = Server::new("wiki", "1.0.0").authenticate(sign_in);
/// # Ok(()) }
/// ```
///
/// In each constructor, `resource` is the public URL of this server's `/mcp`. At the provider, register
/// one web application whose redirect URL is `/oauth/callback` on the same origin.
#[must_use]
pub struct SignIn {
    settings: Settings,
    authority: LazyAuthority,
}

#[derive(Clone)]
struct Settings {
    provider: Provider,
    resource: Resource,
    /// Who may enter. All must agree.
    rules: Vec<Rule>,
    /// The scopes that not everyone may have.
    scope_rules: Vec<(String, ScopeRule)>,
    token_lifetime: Duration,
    idle_lifetime: Duration,
    refresh_grace: Duration,
    client_documents: bool,
    private_client_hosts: Vec<String>,
}

impl SignIn {
    /// Any OpenID provider. `issuer` is its URL, exactly as in its ID tokens' `iss`.
    ///
    /// The [`Identity`] has the provider's `sub`, and the claims of its ID token and of its userinfo.
    pub fn oidc(
        issuer: &str,
        client_id: &str,
        client_secret: &str,
        resource: &str,
    ) -> Result<Self, ServerError> {
        Self::new(Provider::openid(issuer, client_id, client_secret)?, resource)
    }

    /// Google. The claim `hd` names a Workspace account's domain.
    pub fn google(
        client_id: &str,
        client_secret: &str,
        resource: &str,
    ) -> Result<Self, ServerError> {
        Self::oidc(provider::GOOGLE, client_id, client_secret, resource)
    }

    /// GitHub, as an OAuth app or a GitHub App.
    ///
    /// The subject is the user's numeric ID, since a login can pass to someone else. The claims are
    /// `login`, `name`, `email` and `avatar_url`. The [provider scope](SignIn::provider_scopes)
    /// `user:email` adds the primary `email` with `email_verified`, and `read:org` adds `orgs`.
    pub fn github(
        client_id: &str,
        client_secret: &str,
        resource: &str,
    ) -> Result<Self, ServerError> {
        Self::github_enterprise("https://github.com", client_id, client_secret, resource)
    }

    /// [`SignIn::github`] for the GitHub Enterprise at `url`.
    pub fn github_enterprise(
        url: &str,
        client_id: &str,
        client_secret: &str,
        resource: &str,
    ) -> Result<Self, ServerError> {
        Self::new(Provider::github(url, client_id, client_secret)?, resource)
    }

    fn new(provider: Provider, resource: &str) -> Result<Self, ServerError> {
        let settings = Settings {
            provider,
            resource: Resource::new(resource)?,
            rules: Vec::new(),
            scope_rules: Vec::new(),
            token_lifetime: Duration::from_secs(60 * 60),
            idle_lifetime: Duration::from_secs(30 * 24 * 60 * 60),
            refresh_grace: Duration::from_secs(2 * 60),
            client_documents: true,
            private_client_hosts: Vec::new(),
        };
        Ok(Self { settings, authority: LazyAuthority::default() })
    }

    /// Says who may enter. The server does not start without a rule, and with several all must agree.
    /// It is asked at sign-in and at each refresh, with what the provider says at that time.
    pub fn allow(self, rule: impl Fn(&Identity) -> bool + Send + Sync + 'static) -> Self {
        self.allow_async(move |who| std::future::ready(Ok(rule(&who))))
    }

    /// [`SignIn::allow`], for a rule that has to look something up. If it fails or takes more than ten
    /// seconds, the host is told to try again, and nobody is signed out.
    pub fn allow_async<F: Future<Output = crate::Result<bool>> + Send + 'static>(
        mut self,
        rule: impl Fn(Identity) -> F + Send + Sync + 'static,
    ) -> Self {
        self.settings.rules.push(Arc::new(move |who| rule(who).boxed()));
        self
    }

    /// Offers these scopes of this server to everyone who may enter. A scope that is named neither here
    /// nor in [`SignIn::scope_if`] is never granted.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        scopes.into_iter().for_each(|scope| self.settings.resource.advertise(scope.into()));
        self
    }

    /// Offers `scope` only to those for whom `rule` holds. It is asked again at each refresh. It is
    /// not asked about a caller whose other scopes [imply](SignIn::scope_implies) this one.
    pub fn scope_if(
        mut self,
        scope: &str,
        rule: impl Fn(&Identity) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.settings.scope_rules.push((scope.to_owned(), Arc::new(rule)));
        self.scopes([scope])
    }

    /// Gives a caller who has the scope `broad` the scopes `narrow` too, and whatever those imply.
    pub fn scope_implies(
        mut self,
        broad: &str,
        narrow: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.settings.resource.imply(broad, narrow);
        self
    }

    /// Asks the provider for these scopes too, for more claims or for [`Identity::provider_token`].
    pub fn provider_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.provider.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Adds a parameter to the provider's authorization URL, such as `audience` or `prompt`. An empty
    /// value takes out one that would be sent.
    pub fn provider_parameter(mut self, name: &str, value: &str) -> Self {
        self.settings.provider.parameters.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sets how long an access token lasts, and so how long someone stays in after the rule or the
    /// provider has turned against them. The default is an hour, and the least is a second.
    pub fn token_lifetime(mut self, lifetime: Duration) -> Self {
        self.settings.token_lifetime = lifetime.max(Duration::from_secs(1));
        self
    }

    /// Sets how long a sign-in lasts without a refresh. The default is 30 days.
    pub fn idle_lifetime(mut self, lifetime: Duration) -> Self {
        self.settings.idle_lifetime = lifetime;
        self
    }

    /// Sets how long a used refresh token still works, since hosts repeat refreshes. After that, using
    /// it ends the sign-in. The default is two minutes.
    pub fn refresh_grace(mut self, grace: Duration) -> Self {
        self.settings.refresh_grace = grace;
        self
    }

    /// Turns client ID metadata documents off, for a server that cannot reach the internet without a
    /// proxy. Hosts then register instead.
    pub fn without_client_documents(mut self) -> Self {
        self.settings.client_documents = false;
        self
    }

    /// Fetches client ID metadata documents from `host` even if its address is not public.
    pub fn private_client_host(mut self, host: &str) -> Self {
        self.settings.private_client_hosts.push(host.to_ascii_lowercase());
        self
    }
}

impl Verifier for SignIn {
    async fn verify(&self, credentials: Credentials) -> Result<Identity, Refusal> {
        let authority = self.authority.get(&self.settings, &credentials.deployment);
        authority
            .map_err(|error| Refusal::unavailable(error.to_string()))?
            .verify(credentials)
            .await
    }

    fn routes(&self) -> Router {
        routes::all(&self.settings, &self.authority)
    }

    fn ready(&self) -> Result<(), ServerError> {
        self.settings.check()
    }

    fn start(&self, deployment: &Deployment) -> Result<(), ServerError> {
        self.authority.get(&self.settings, deployment)?.announce();
        let resource = &self.settings.resource;
        let offered = resource.with_implied(resource.advertised.clone());
        for scope in deployment.scopes.iter().filter(|scope| !offered.contains(scope)) {
            tracing::warn!("nobody can get the scope `{scope}`: offer it with `SignIn::scopes`");
        }
        Ok(())
    }
}

impl Settings {
    fn check(&self) -> Result<(), ServerError> {
        if self.rules.is_empty() {
            return Err(ServerError::new(format!(
                "`SignIn` has no rule for who may enter: add `.allow(|who| …)`. To let in everyone \
                 who has an account at {}, write `.allow(|_| true)`",
                self.provider.name
            )));
        }
        (check_names(&self.resource.advertised).and(check_names(&self.provider.scopes)))
            .and(self.provider.check_parameters())
            .map_err(|problem| ServerError::new(format!("`SignIn` is given {problem}")))
    }
}

impl fmt::Debug for SignIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignIn")
            .field("provider", &self.settings.provider.name)
            .field("resource", &self.settings.resource.address.url)
            .finish_non_exhaustive()
    }
}

/// Why a step of signing in, or of staying signed in, did not work.
#[derive(Debug)]
enum Failure {
    /// The user must sign in again. The text says why, and is for the host.
    Ended(&'static str),
    /// The provider or the store failed, and the sign-in stands. The text is for the log.
    Unavailable(String),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Unavailable(why)
    }
}

impl From<crate::store::StoreError> for Failure {
    fn from(error: crate::store::StoreError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

/// The time that lies `duration` after `start`, in milliseconds since 1970.
fn after(start: i64, duration: Duration) -> i64 {
    start.saturating_add(duration.as_millis().try_into().unwrap_or(i64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grace_period_outlasts_the_repeats_that_hosts_are_known_to_send() {
        let sign_in = SignIn::github("id", "secret", "https://mcp.example.test/mcp").unwrap();
        assert!(sign_in.settings.refresh_grace > Duration::from_secs(76));
    }
}
