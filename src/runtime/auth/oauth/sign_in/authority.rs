//! A running [`SignIn`](super::SignIn): its settings joined with the server's secret and store.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::document::Documents;
use super::grant::GrantHandle;
use super::provider::Provider;
use super::routes::CALLBACK_PATH;
use super::seal::{Keys, random_text};
use super::{Failure, Settings};
use crate::auth::oauth::http::Http;
use crate::store::{Store, now};
use crate::{Credentials, Deployment, Identity, Refusal, ServerError};

pub(super) struct Authority {
    pub settings: Settings,
    pub keys: Keys,
    pub store: Store,
    pub documents: Documents,
    /// Anyone can come to the callback, so its requests must not crowd out the renewals.
    pub callback_provider: Provider,
    /// The server's name, as people see it.
    pub title: String,
    pub dev: bool,
}

/// Made at the start, or else on the first request: a verifier that wraps ours may not pass `start` on.
#[derive(Clone, Default)]
pub(super) struct LazyAuthority(Arc<OnceLock<Result<Arc<Authority>, ServerError>>>);

/// It is sealed with its audience as the binding.
#[derive(Serialize, Deserialize)]
pub(super) struct AccessToken {
    pub grant: String,
    pub scopes: Vec<String>,
    pub expires_at: i64,
}

impl LazyAuthority {
    pub fn get(
        &self,
        settings: &Settings,
        deployment: &Deployment,
    ) -> Result<Arc<Authority>, ServerError> {
        self.0.get_or_init(|| Authority::new(settings, deployment).map(Arc::new)).clone()
    }
}

impl Authority {
    fn new(settings: &Settings, deployment: &Deployment) -> Result<Self, ServerError> {
        settings.check()?;
        let secret = deployment.secret.clone().or_else(|| deployment.dev.then(random_text));
        let secret = secret.ok_or_else(|| {
            ServerError::new(
                "`SignIn` needs a lasting secret, or each restart would lock out every host: set \
                 CHAPPLIN_SECRET to the output of `openssl rand -hex 32`, and keep it",
            )
        })?;
        let context = format!("{} {}", settings.resource.address.url, settings.provider.url);
        Ok(Self {
            keys: Keys::derive(&secret, &context),
            store: deployment.store.clone(),
            documents: Documents::new(Http::new()?, settings.private_client_hosts.clone()),
            callback_provider: settings.provider.with_own_limit(),
            title: deployment.title.clone(),
            dev: deployment.dev,
            settings: settings.clone(),
        })
    }

    /// Logs what the provider must be told, and in the background what is wrong with it.
    pub fn announce(&self) {
        let from_dev = ["CHAPPLIN_PUBLIC_URL", "CHAPPLIN_DEV_URL"].into_iter();
        let from_dev = from_dev.filter(|_| self.dev).find_map(|name| std::env::var(name).ok());
        let origin = from_dev.as_deref().unwrap_or(&self.settings.resource.address.origin);
        let provider = self.settings.provider.clone();
        tracing::info!("{} must have the redirect URL {origin}{CALLBACK_PATH}", provider.name);
        if !self.store.is_shared() {
            tracing::info!("sign-ins are kept in memory: set --store to keep them over a restart");
        }
        // On a thread of its own, a slow provider holds up neither the start nor the exit.
        std::thread::spawn(move || {
            provider.missing_settings().iter().for_each(|missing| tracing::warn!("{missing}"));
            tracing::debug!("checked the settings of {}", provider.url);
        });
    }

    pub async fn verify(self: Arc<Self>, credentials: Credentials) -> Result<Identity, Refusal> {
        let resource = &self.settings.resource;
        let address = resource.address_for(credentials.headers(), self.dev);
        let invalid = |why| resource.refuse_token(&address, why);
        let Some(text) = credentials.bearer() else {
            return Err(resource.ask_for_token(&address, &address.origin));
        };
        let token = self.keys.access.open::<AccessToken>(text, &address.url);
        let token = token.ok_or_else(|| invalid("is not an access token of this server"))?;
        if token.expires_at <= now() {
            return Err(invalid("has expired"));
        }
        let grant = match self.load(&token.grant).await {
            Ok(record) => record.value,
            Err(Failure::Ended(_)) => return Err(invalid("is from a sign-in that has ended")),
            Err(Failure::Unavailable(why)) => {
                tracing::error!("cannot check a token: {why}");
                return Err(Refusal::unavailable("the token cannot be checked just now"));
            }
        };
        let scopes = token.scopes.into_iter().filter(|scope| grant.scopes.contains(scope));
        let mut identity = grant.identity().with_scopes(scopes);
        identity.grant = Some(GrantHandle { authority: self.clone(), id: token.grant });
        Ok(resource.admit(identity, &address))
    }
}
