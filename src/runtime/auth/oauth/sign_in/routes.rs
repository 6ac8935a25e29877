//! The authorization server's routes, and its metadata (RFC 8414).

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequestParts};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde_json::{Value, json};

use super::authority::{Authority, LazyAuthority};
use super::{Settings, authorize, callback, client, token};
use crate::Deployment;
use crate::auth::oauth::resource::Address;

const AUTHORIZE_PATH: &str = "/oauth/authorize";
pub(super) const CONSENT_PATH: &str = "/oauth/consent";
pub(super) const CALLBACK_PATH: &str = "/oauth/callback";
const TOKEN_PATH: &str = "/oauth/token";
const REGISTER_PATH: &str = "/oauth/register";
const REVOKE_PATH: &str = "/oauth/revoke";
const MAX_BODY: usize = 16 * 1024;

/// What every endpoint is given. The address's origin is the issuer.
pub(super) struct Site {
    pub authority: Arc<Authority>,
    pub address: Address,
}

type State = Arc<(Settings, LazyAuthority)>;

pub(super) fn all(settings: &Settings, authority: &LazyAuthority) -> Router {
    Router::new()
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route(AUTHORIZE_PATH, get(authorize::ask))
        .route(CONSENT_PATH, post(authorize::decide))
        .route(CALLBACK_PATH, get(callback::finish))
        .route(TOKEN_PATH, post(token::issue))
        .route(REGISTER_PATH, post(client::register))
        .route(REVOKE_PATH, post(token::revoke))
        .route_layer(DefaultBodyLimit::max(MAX_BODY))
        .route_layer(middleware::map_response(keep_private))
        .with_state(Arc::new((settings.clone(), authority.clone())))
        .merge(settings.resource.routes(None))
}

async fn metadata(Site { authority, address }: Site) -> Json<Value> {
    let url = |path| format!("{}{path}", address.origin);
    let mut scopes = authority.settings.resource.advertised.clone();
    scopes.push("offline_access".into());
    Json(json!({
        "issuer": address.origin,
        "authorization_endpoint": url(AUTHORIZE_PATH),
        "token_endpoint": url(TOKEN_PATH),
        "registration_endpoint": url(REGISTER_PATH),
        "revocation_endpoint": url(REVOKE_PATH),
        "scopes_supported": scopes,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": token::GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": client::AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": client::AUTH_METHODS,
        "client_id_metadata_document_supported": authority.settings.client_documents,
        "authorization_response_iss_parameter_supported": true,
    }))
}

async fn keep_private(mut response: Response) -> Response {
    // Under `no-referrer`, browsers would post the consent form with `Origin: null`.
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

impl FromRequestParts<State> for Site {
    type Rejection = (StatusCode, String);

    async fn from_request_parts(parts: &mut Parts, state: &State) -> Result<Self, Self::Rejection> {
        let unusable = |why: String| (StatusCode::SERVICE_UNAVAILABLE, why);
        let deployment = parts.extensions.get::<Arc<Deployment>>().ok_or_else(|| {
            unusable("the routes of `SignIn` work only through `Server::authenticate`".into())
        })?;
        let (settings, authority) = &**state;
        let authority =
            authority.get(settings, deployment).map_err(|it| unusable(it.to_string()))?;
        let address = settings.resource.address_for(&parts.headers, authority.dev);
        Ok(Self { authority, address })
    }
}
