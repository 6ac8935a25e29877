//! An OpenID provider: its metadata, its ID tokens and its userinfo.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Account, Endpoints, Failure, Provider, REVOKED};
use crate::auth::oauth::claims::Claims;
use crate::auth::oauth::http::blocking;
use crate::auth::oauth::issuer::{Issuer, Metadata};
use crate::auth::oauth::key_cache::KeyCache;
use crate::auth::oauth::token::Token;
use crate::auth::oauth::{Algorithm, DEFAULT_KEY_LIFETIME, DEFAULT_LEEWAY};
use crate::{Object, ServerError};

pub(in super::super) const GOOGLE: &str = "https://accounts.google.com";
const ENTRA: &str = "https://login.microsoftonline.com/";
/// How long a failure to read the metadata is repeated, so that waiting requests do not each try.
const RETRY_PAUSE: Duration = Duration::from_secs(3);
/// Claims about the ID token itself, and not about the user.
const TOKEN_CLAIMS: [&str; 10] =
    ["aud", "azp", "exp", "iat", "nbf", "jti", "nonce", "at_hash", "c_hash", "s_hash"];

pub(super) struct OpenId {
    issuer: Issuer,
    keys: Arc<KeyCache>,
    discovery: Arc<Mutex<Option<Discovery>>>,
}

/// The last try to read the metadata, and when it ended.
type Discovery = (Result<Endpoints, String>, Instant);

impl OpenId {
    pub fn new(issuer: &str) -> Result<Self, ServerError> {
        let keys = KeyCache::new(DEFAULT_KEY_LIFETIME);
        Ok(Self { issuer: Issuer::openid(issuer)?, keys, discovery: Arc::default() })
    }

    pub fn name(&self) -> String {
        match &*self.issuer.name {
            GOOGLE => "Google".into(),
            url if url.starts_with(ENTRA) => "Microsoft".into(),
            url => url.parse::<Uri>().unwrap_or_default().host().unwrap_or(url).into(),
        }
    }

    pub fn missing_settings(&self) -> Vec<String> {
        let name = &self.issuer.name;
        match self.issuer.discover(|metadata| read_endpoints(name, &metadata)) {
            Err(why) => vec![format!("cannot read the metadata of {name}: {why}")],
            Ok(_) if self.issuer.fetch_keys().is_ok_and(|keys| keys.is_empty()) => vec![format!(
                "{name} publishes no signing key: have it sign ID tokens with an asymmetric key"
            )],
            Ok(_) => Vec::new(),
        }
    }

    pub async fn endpoints(&self) -> Result<Endpoints, String> {
        let mut discovery = self.discovery.clone().lock_owned().await;
        if let Some((found, at)) = &*discovery
            && (found.is_ok() || at.elapsed() < RETRY_PAUSE)
        {
            return found.clone();
        }
        let issuer = self.issuer.clone();
        // The thread holds the lock, so that callers who hang up cannot each start another.
        blocking(move || {
            let found = issuer.discover(|it| read_endpoints(&issuer.name, &it));
            discovery.insert((found, Instant::now())).0.clone()
        })
        .await
    }

    /// `nonce` is the one that a sign-in sent. A refresh has none, and must name the same user.
    pub async fn read_id_token(
        &self,
        provider: &Provider,
        account: &mut Account,
        text: &str,
        nonce: Option<&str>,
    ) -> Result<(), String> {
        let (name, client_id) = (&self.issuer.name, &provider.client.id);
        let invalid = |why: &str| format!("the ID token from {name} {why}");
        let token = Token::read(text, &Algorithm::all()).map_err(|why| invalid(&why))?;
        let keys = self.keys.for_token(&self.issuer, &token).await.map_err(|it| it.message)?;
        let claims = Claims(token.verify(&keys).map_err(|why| invalid(&why))?);

        // Google documents both spellings of its name.
        let issuer = claims.get("iss");
        if issuer != name && !(name == GOOGLE && issuer == "accounts.google.com") {
            return Err(invalid("names another issuer"));
        }
        if claims.audience(|it| it == client_id).is_none()
            || claims.has("azp") && claims.get("azp") != client_id
        {
            return Err(invalid("is for another client"));
        }
        claims.check_times(DEFAULT_LEEWAY).map_err(invalid)?;
        let subject = claims.get("sub").as_str().filter(|subject| !subject.is_empty());
        let subject = subject.ok_or_else(|| invalid("names no subject"))?;
        match nonce {
            Some(nonce) if claims.get("nonce") != nonce => {
                return Err(invalid("has the wrong nonce"));
            }
            None if subject != account.subject => return Err(invalid("names another user")),
            _ => account.subject = subject.to_owned(),
        }
        account.id_claims = claims.0;
        account.id_claims.retain(|name, _| !TOKEN_CLAIMS.contains(&&**name));
        Ok(())
    }

    pub async fn read_userinfo(
        &self,
        provider: &Provider,
        account: &mut Account,
    ) -> Result<(), Failure> {
        let Some(url) = self.endpoints().await?.userinfo else { return Ok(()) };
        let reply = provider.get_as(&url, account).await?;
        match (reply.status, reply.body) {
            (StatusCode::OK, Value::Object(profile)) => {
                if profile.get("sub").is_none_or(|subject| *subject != account.subject) {
                    return Err(format!("{url} describes another user").into());
                }
                replace_profile(account, profile);
                Ok(())
            }
            (StatusCode::UNAUTHORIZED, _) => Err(REVOKED),
            // Once it has answered, a 403 may be a rate limit, which must not sign anyone out.
            (StatusCode::FORBIDDEN, _) if account.profile.is_none() => Err(REVOKED),
            (status, _) => Err(format!("{url} answers {status}, with no claims in JSON").into()),
        }
    }
}

fn replace_profile(account: &mut Account, profile: Object) {
    // The ID token's `email_verified` is about the address that came with it, and no other.
    for name in ["email", "phone_number"] {
        let in_id_token = account.id_claims.get(name);
        let verified = in_id_token.or_else(|| account.profile.as_ref()?.get(name));
        if profile.get(name).or(in_id_token) != verified {
            account.id_claims.remove(&format!("{name}_verified"));
        }
    }
    // If userinfo later drops a claim, such as `groups`, an old ID token must not supply it.
    account.id_claims.retain(|name, _| !profile.contains_key(name));
    account.profile = Some(profile);
}

fn read_endpoints(issuer: &str, metadata: &Metadata) -> Result<Endpoints, String> {
    let offers = |scope: &str| metadata.lists("scopes_supported", scope);
    let mut scopes = vec!["openid"];
    let basic = ["email", "profile"].into_iter();
    scopes.extend(basic.filter(|scope| offers(scope) || !metadata.has("scopes_supported")));
    let offline = issuer != GOOGLE && offers("offline_access");
    scopes.extend(offline.then_some("offline_access"));
    Ok(Endpoints {
        authorization: metadata.endpoint("authorization_endpoint")?,
        token: metadata.endpoint("token_endpoint")?,
        userinfo: metadata.endpoint("userinfo_endpoint").ok(),
        secret_in_body: metadata.wants_secret_in_body(),
        scopes,
        parameters: refresh_parameters(issuer, offline),
    })
}

/// What a provider wants before it sends a refresh token. `offline` is whether its scope is asked for.
fn refresh_parameters(issuer: &str, offline: bool) -> Vec<(&'static str, &'static str)> {
    match issuer {
        GOOGLE => vec![("access_type", "offline"), ("prompt", "consent")],
        // OpenID requires this beside that scope. Entra does not, and would then want an administrator.
        _ if offline && !issuer.starts_with(ENTRA) => vec![("prompt", "consent")],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn google_and_entra_are_asked_for_a_refresh_token_in_their_own_ways() {
        let google = [("access_type", "offline"), ("prompt", "consent")];
        assert_eq!(refresh_parameters(GOOGLE, false), google);
        assert_eq!(refresh_parameters(&format!("{ENTRA}tenant/v2.0"), true), []);
    }
}
