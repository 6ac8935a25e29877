//! The identity provider, whose one client we are: sending a user there, and learning who came back.

mod github;
mod openid;

use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Semaphore;

pub(super) use self::openid::GOOGLE;

use self::github::GitHub;
use self::openid::OpenId;
use super::seal::random_text;
use super::{Failure, after, redirect};
use crate::auth::oauth::digest;
use crate::auth::oauth::http::{ClientCredentials, Http, Reply, blocking};
use crate::store::now;
use crate::{Object, ServerError};

/// Each request holds a thread until the provider answers.
const MAX_REQUESTS: usize = 64;
const MAX_WAIT: Duration = Duration::from_secs(5);
/// A handler is not given a token that has less than this left.
const EXPIRY_MARGIN: Duration = Duration::from_secs(60);
const REVOKED: Failure = Failure::Ended("the provider no longer accepts this sign-in");
/// The errors of a token endpoint that no retry mends, but only another sign-in.
const ENDING_ERRORS: [&str; 8] = [
    "invalid_grant",
    "access_denied",
    "interaction_required",
    "login_required",
    "consent_required",
    "admin_policy_enforced",
    "bad_refresh_token",
    "bad_verification_code",
];
/// The parameters that the safety of a sign-in rests on.
const OWN_PARAMETERS: [&str; 8] = [
    "response_type",
    "client_id",
    "redirect_uri",
    "scope",
    "state",
    "nonce",
    "code_challenge",
    "code_challenge_method",
];

#[derive(Clone)]
pub(super) struct Provider {
    /// As people know it.
    pub name: String,
    pub url: String,
    /// What the author asks for, beyond what signing in needs.
    pub scopes: Vec<String>,
    pub parameters: Vec<(String, String)>,
    kind: Kind,
    client: ClientCredentials,
    http: Http,
    permits: Arc<Semaphore>,
}

#[derive(Clone)]
enum Kind {
    GitHub(Arc<GitHub>),
    OpenId(Arc<OpenId>),
}

/// How to speak to a provider.
#[derive(Clone)]
struct Endpoints {
    authorization: Uri,
    token: Uri,
    userinfo: Option<Uri>,
    secret_in_body: bool,
    /// What signing in, and staying signed in, needs.
    scopes: Vec<&'static str>,
    parameters: Vec<(&'static str, &'static str)>,
}

/// The secrets of one visit to the provider.
#[derive(Serialize, Deserialize)]
pub(super) struct Attempt {
    verifier: String,
    nonce: String,
}

/// A user, as the provider last described them.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Account {
    pub subject: String,
    pub tokens: Tokens,
    /// The claims that only the ID token has.
    id_claims: Object,
    /// The claims from the provider's API, if that takes this user's token.
    profile: Option<Object>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub access: String,
    refresh: Option<String>,
    expires_at: Option<i64>,
}

impl Provider {
    pub fn github(url: &str, client_id: &str, secret: &str) -> Result<Self, ServerError> {
        let url = url.trim_end_matches('/');
        Self::new("GitHub", url, Kind::GitHub(Arc::new(GitHub::new(url)?)), client_id, secret)
    }

    pub fn openid(issuer: &str, client_id: &str, secret: &str) -> Result<Self, ServerError> {
        let openid = Arc::new(OpenId::new(issuer)?);
        Self::new(&openid.name(), issuer, Kind::OpenId(openid), client_id, secret)
    }

    fn new(name: &str, url: &str, kind: Kind, id: &str, secret: &str) -> Result<Self, ServerError> {
        Ok(Self {
            name: name.to_owned(),
            url: url.to_owned(),
            scopes: Vec::new(),
            parameters: Vec::new(),
            kind,
            client: ClientCredentials::new(id, secret)?,
            http: Http::new()?,
            permits: Arc::new(Semaphore::new(MAX_REQUESTS)),
        })
    }

    /// The same provider, with a limit of its own on requests at once.
    pub fn with_own_limit(&self) -> Self {
        Self { permits: Arc::new(Semaphore::new(MAX_REQUESTS)), ..self.clone() }
    }

    pub fn check_parameters(&self) -> Result<(), String> {
        match self.parameters.iter().find(|(name, _)| OWN_PARAMETERS.contains(&&**name)) {
            Some((name, _)) => {
                Err(format!("the provider parameter `{name}`, which it sets itself"))
            }
            None => Ok(()),
        }
    }

    /// What the provider's metadata shows to be wrong. It blocks.
    pub fn missing_settings(&self) -> Vec<String> {
        match &self.kind {
            Kind::GitHub(_) => Vec::new(),
            Kind::OpenId(openid) => openid.missing_settings(),
        }
    }

    pub async fn authorization_url(
        &self,
        callback: &str,
        state: &str,
        attempt: &Attempt,
    ) -> Result<String, Failure> {
        let endpoints = self.endpoints().await?;
        let more =
            self.scopes.iter().map(String::as_str).filter(|it| !endpoints.scopes.contains(it));
        let scope = endpoints.scopes.iter().copied().chain(more).collect::<Vec<_>>().join(" ");
        let challenge = digest(&attempt.verifier);
        let nonce = if matches!(self.kind, Kind::OpenId(_)) { &*attempt.nonce } else { "" };
        let values = ["code", &self.client.id, callback, &scope, state, nonce, &challenge, "S256"];
        let mut parameters: Vec<_> = OWN_PARAMETERS.into_iter().zip(values).collect();
        parameters.extend(endpoints.parameters.iter().copied());
        for (name, value) in &self.parameters {
            parameters.retain(|(other, _)| other != name);
            parameters.push((name, value));
        }
        parameters.retain(|(_, value)| !value.is_empty());
        Ok(redirect::with_query(&endpoints.authorization.to_string(), &parameters))
    }

    /// Trades the provider's code for the user's account. `issuer` is the callback's `iss`.
    pub async fn redeem(
        &self,
        code: &str,
        issuer: Option<&str>,
        callback: &str,
        attempt: &Attempt,
    ) -> Result<Account, Failure> {
        if matches!(self.kind, Kind::OpenId(_)) && issuer.is_some_and(|it| it != self.url) {
            return Err(Failure::Ended("the answer is from another provider"));
        }
        let form = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", callback),
            ("code_verifier", &attempt.verifier),
        ];
        let (tokens, id_token) = self.request_tokens(&form).await?;
        let mut account =
            Account { subject: String::new(), tokens, id_claims: Object::new(), profile: None };
        match &self.kind {
            Kind::GitHub(github) => github.describe(self, &mut account).await?,
            Kind::OpenId(openid) => {
                let id_token = id_token.ok_or_else(|| format!("{} sends no ID token", self.url))?;
                openid.read_id_token(self, &mut account, &id_token, Some(&attempt.nonce)).await?;
                // A token for another of the provider's APIs may be refused there, as Entra's is.
                match openid.read_userinfo(self, &mut account).await {
                    Ok(()) | Err(Failure::Ended(_)) => {}
                    Err(failure) => return Err(failure),
                }
            }
        }
        Ok(account)
    }

    /// Brings the account up to date. Its tokens may have changed even if this fails.
    pub async fn renew(&self, account: &mut Account) -> Result<(), Failure> {
        let mut id_token = None;
        if let Some(refresh) = account.tokens.refresh.clone() {
            let form = [("grant_type", "refresh_token"), ("refresh_token", &refresh)];
            (account.tokens, id_token) = self.request_tokens(&form).await?;
            account.tokens.refresh.get_or_insert(refresh);
        } else if account.tokens.is_stale()
            || account.profile.is_none() && account.tokens.expires_at.is_none()
        {
            return Err(Failure::Ended("the provider's token has expired"));
        }
        match &self.kind {
            Kind::GitHub(github) => github.describe(self, account).await,
            Kind::OpenId(openid) => {
                if let Some(id_token) = id_token {
                    openid.read_id_token(self, account, &id_token, None).await?;
                }
                match account.profile {
                    Some(_) => openid.read_userinfo(self, account).await,
                    None => Ok(()),
                }
            }
        }
    }

    async fn endpoints(&self) -> Result<Endpoints, String> {
        match &self.kind {
            Kind::GitHub(github) => Ok(github.endpoints.clone()),
            Kind::OpenId(openid) => openid.endpoints().await,
        }
    }

    /// Gives the ID token too, if there is one.
    async fn request_tokens(
        &self,
        form: &[(&'static str, &str)],
    ) -> Result<(Tokens, Option<String>), Failure> {
        let Endpoints { token: url, secret_in_body, .. } = self.endpoints().await?;
        let form: Vec<_> = form.iter().map(|&(name, value)| (name, value.to_owned())).collect();
        let client = self.client.clone();
        let post = move |http: &Http, url: &Uri| {
            let form: Vec<_> = form.iter().map(|(name, value)| (*name, value.as_str())).collect();
            http.post(url, &form, &client, secret_in_body)
        };
        let Reply { status, body } = self.request(&url, post).await?;
        let text = |name: &str| body[name].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        // An overloaded provider says nothing about the user, whatever it calls its error.
        let is_overloaded = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        // GitHub reports an error with the status 200, and under names of its own.
        match (text("access_token").filter(|_| status.is_success()), text("error").as_deref()) {
            (Some(access), None) => {
                let lifetime = seconds(&body["expires_in"]).map(Duration::from_secs);
                let expires_at = lifetime.map(|lifetime| after(now(), lifetime));
                Ok((
                    Tokens { access, refresh: text("refresh_token"), expires_at },
                    text("id_token"),
                ))
            }
            (_, Some(error)) if ENDING_ERRORS.contains(&error) && !is_overloaded => Err(REVOKED),
            (_, Some("invalid_client" | "incorrect_client_credentials")) => {
                Err(format!("{url} refuses the client ID or its secret").into())
            }
            (_, error) => {
                Err(format!("{url} answers {status} with {:.60?}", error.unwrap_or("no token"))
                    .into())
            }
        }
    }

    async fn get_as(&self, url: &Uri, account: &Account) -> Result<Reply, String> {
        let token = account.tokens.access.clone();
        self.request(url, move |http, url| http.get_as(url, &token)).await
    }

    async fn request(
        &self,
        url: &Uri,
        send: impl FnOnce(&Http, &Uri) -> Result<Reply, ureq::Error> + Send + 'static,
    ) -> Result<Reply, String> {
        let permit = tokio::time::timeout(MAX_WAIT, self.permits.clone().acquire_owned()).await;
        let permit =
            permit.map_err(|_| format!("{MAX_REQUESTS} requests are waiting for {url}"))?;
        let (http, url) = (self.http.clone(), url.clone());
        blocking(move || {
            let _held_until_the_answer = permit;
            send(&http, &url).map_err(|error| format!("{url}: {error}"))
        })
        .await
    }
}

/// Some providers write a number as text.
fn seconds(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok()).filter(|&seconds| seconds > 0)
}

impl Attempt {
    pub fn new() -> Self {
        Self { verifier: random_text(), nonce: random_text() }
    }
}

impl Account {
    pub fn claims(&self) -> Object {
        let claims = self.id_claims.iter().chain(self.profile.iter().flatten());
        // Cognito and others write `email_verified` as text.
        let typed = |(name, value): (&String, &Value)| {
            let flag = value.as_str().filter(|_| name.ends_with("_verified"));
            let flag = flag.and_then(|text| text.parse().ok());
            (name.clone(), flag.map_or_else(|| value.clone(), Value::Bool))
        };
        claims.map(typed).collect()
    }
}

impl Tokens {
    pub fn is_stale(&self) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= after(now(), EXPIRY_MARGIN))
    }
}
