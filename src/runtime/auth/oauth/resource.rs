//! This server as a protected resource: its URL, its scopes, its metadata (RFC 9728) and its challenges.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::routing::get;
use axum::{Extension, Json, Router};
use serde_json::json;

use super::url::{identifier_url, origin_of};
use crate::auth::scopes::{Directions, challenge};
use crate::{Deployment, Identity, MCP_PATH, Refusal, ServerError};

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// The settings that `serve` gives a verifier's routes. An app that mounts them by hand gives none.
pub(super) type Deployed = Option<Extension<Arc<Deployment>>>;

#[derive(Clone)]
pub(super) struct Resource {
    /// As the code names it.
    pub address: Address,
    /// What clients are told to ask for, as the issuer spells it.
    pub advertised: Vec<String>,
    /// What Entra wants in front of a scope's name in a request, and leaves out of a token.
    pub scope_prefix: String,
    /// Pairs of a broad scope and a narrow one that comes with it.
    implied: Vec<(String, String)>,
}

/// The URL by which clients know the server.
#[derive(Clone)]
pub(super) struct Address {
    pub url: String,
    pub origin: String,
    path: String,
}

impl Resource {
    pub fn new(url: &str) -> Result<Self, ServerError> {
        let uri = identifier_url("resource", url)?;
        let address =
            Address { url: url.to_owned(), origin: origin_of(&uri), path: uri.path().to_owned() };
        Ok(Self {
            address,
            advertised: Vec::new(),
            scope_prefix: String::new(),
            implied: Vec::new(),
        })
    }

    pub fn advertise(&mut self, scope: String) {
        if !self.advertised.contains(&scope) {
            self.advertised.push(scope);
        }
    }

    pub fn imply(&mut self, broad: &str, narrow: impl IntoIterator<Item = impl Into<String>>) {
        self.implied.extend(narrow.into_iter().map(|narrow| (broad.to_owned(), narrow.into())));
    }

    /// A caller chooses `Host`, so outside `dev` it must not decide which tokens are ours.
    pub fn address_for(&self, headers: &HeaderMap, dev: bool) -> Address {
        let text = |name| headers.get(name)?.to_str().ok();
        let Some(host) = text(header::HOST.as_str()).filter(|_| dev) else {
            return self.address.clone();
        };
        let origin = match text("x-forwarded-proto") {
            Some(scheme) if scheme.starts_with("https") => format!("https://{host}"),
            _ => format!("http://{host}"),
        };
        Address { url: format!("{origin}{MCP_PATH}"), origin, path: MCP_PATH.to_owned() }
    }

    pub fn with_implied(&self, mut scopes: Vec<String>) -> Vec<String> {
        while let Some((_, narrow)) = (self.implied.iter())
            .find(|(broad, narrow)| scopes.contains(broad) && !scopes.contains(narrow))
        {
            scopes.push(narrow.clone());
        }
        scopes
    }

    /// Gives a verified caller the scopes that theirs imply, and the way to ask for more.
    pub fn admit(&self, mut identity: Identity, address: &Address) -> Identity {
        let granted = identity.scopes.len();
        identity.scopes = self.with_implied(identity.scopes);
        let implied = identity.scopes[granted..].to_vec();
        identity.directions = Directions { implied, ..self.directions(address) };
        identity
    }

    fn directions(&self, address: &Address) -> Directions {
        Directions {
            metadata_url: address.metadata_url(),
            scope_prefix: self.scope_prefix.clone(),
            advertised: self.advertised.clone(),
            implied: Vec::new(),
        }
    }

    /// The 401 for a request that has no token.
    pub fn ask_for_token(&self, address: &Address, issuer: &str) -> Refusal {
        let message = format!("send an access token from {issuer} for {}", address.url);
        let directions = Some(Box::new(self.directions(address)));
        Refusal { directions, ..self.refuse(address, "", message) }
    }

    /// The 401 for a bad token. `why` completes the sentence "the token …".
    pub fn refuse_token(&self, address: &Address, why: &str) -> Refusal {
        tracing::debug!("refused a request: the token {why}");
        self.refuse(address, "invalid_token", format!("the token {why}"))
    }

    fn refuse(&self, address: &Address, error: &str, message: String) -> Refusal {
        let challenge = challenge(&[
            ("error", error),
            ("error_description", if error.is_empty() { "" } else { &message }),
            ("scope", &self.advertised.join(" ")),
            ("resource_metadata", &address.metadata_url()),
        ]);
        Refusal::unauthorized(message).challenge(challenge)
    }

    /// Serves the metadata, at the resource's own address for it and at the origin's. With no
    /// `issuer`, the server is its own.
    pub fn routes(&self, issuer: Option<String>) -> Router {
        let resource = self.clone();
        let route = get(async move |uri: Uri, headers: HeaderMap, deployment: Deployed| {
            let address = resource.address_for(&headers, deployment.is_some_and(|it| it.dev));
            if uri.path() != METADATA_PATH && uri.path() != address.metadata_path() {
                return Err(StatusCode::NOT_FOUND);
            }
            let mut document = json!({
                "resource": address.url,
                "authorization_servers": [issuer.as_ref().unwrap_or(&address.origin)],
                "bearer_methods_supported": ["header"],
            });
            if !resource.advertised.is_empty() {
                document["scopes_supported"] = json!(resource.advertised);
            }
            Ok(Json(document))
        });
        Router::new()
            .route(METADATA_PATH, route.clone())
            .route(&format!("{METADATA_PATH}/{{*path}}"), route)
    }
}

impl Address {
    fn metadata_path(&self) -> String {
        let path = if self.path == "/" { "" } else { &self.path };
        format!("{METADATA_PATH}{path}")
    }

    fn metadata_url(&self) -> String {
        self.origin.clone() + &self.metadata_path()
    }
}
