//! Streamable HTTP.
//!
//! rmcp serves every request without a session, so that a restart or another replica strands nobody.
//! What a 2025 client needs beyond that is added around it: see [`sessions`] and [`exchange`].

mod accept;
mod allowed;
mod body;
mod direct;
mod events;
mod exchange;
mod guard;
mod post;
mod probes;
mod refusal;
#[cfg(feature = "postgres")]
mod replicas;
mod response;
#[cfg(feature = "oauth")]
mod schemes;
mod sessions;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderName, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Router, middleware};
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use self::direct::Direct;
pub(super) use self::exchange::Exchange;
use self::guard::Guard;
pub(super) use self::probes::metrics_router;
pub(crate) use self::probes::{Check, HEALTH_PATH, READINESS_PATH};
use self::refusal::{overloaded, refuse, refused};
use self::sessions::{SessionKey, Sessions};
use super::Hosting;
use super::protocol::Protocol;
use crate::auth::Authenticator;
use crate::budget::Account;
use crate::call::{Caller, address_of};
use crate::engine::{Engine, quote};
use crate::{Deployment, Identity, MCP_PATH, ServerError};

/// Some clients add a slash, and most drop the body or the credentials on a redirect.
const SLASH_PATH: &str = "/mcp/";
static VERSION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");

struct Endpoint {
    engine: Arc<Engine>,
    verifier: Option<Arc<Authenticator>>,
    rmcp: StreamableHttpService<Protocol, NeverSessionManager>,
    direct: Direct,
    sessions: Sessions,
}

/// Who sent a request.
pub(super) struct Sender {
    pub identity: Option<Arc<Identity>>,
    account: Account,
    /// Whether its header names 2026-07-28 or later.
    modern: bool,
    session: Option<SessionKey>,
}

pub(crate) fn router(engine: Arc<Engine>, hosting: Hosting) -> Result<Router, ServerError> {
    let has_slash_route = hosting.has_route(SLASH_PATH);
    let server = &engine.info.server_info;
    let deployment = Deployment {
        title: server.title.as_ref().unwrap_or(&server.name).clone(),
        dev: engine.options.supervised && engine.policy.trust_dev_host,
        secret: engine.options.secret.clone(),
        store: engine.shared.store.clone(),
        scopes: engine.handle.read().all().iter().flat_map(|it| it.scopes.clone()).collect(),
    };
    let verifier_routes = hosting.verifier.as_ref().map(|it| it.start(deployment)).transpose()?;
    #[cfg(feature = "oauth")]
    hosting.verifier.iter().for_each(|_| engine.announce_public());
    let guard = Arc::new(Guard::new(&engine.options, hosting.metrics)?);
    // The size has been checked by then, and Host and Origin too.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX)
        .disable_allowed_hosts();
    let shared = engine.clone();
    let handler = move || Ok(Protocol::new(shared.clone(), None));
    let endpoint = Arc::new(Endpoint {
        rmcp: StreamableHttpService::new(handler, Arc::default(), config),
        direct: Direct::new(engine.clone()),
        sessions: Sessions::new(&engine),
        verifier: hosting.verifier,
        engine: engine.clone(),
    });
    #[cfg(feature = "postgres")]
    replicas::listen(&endpoint);

    let states = Extension(engine.shared.states.clone());
    let mcp = any(answer).with_state(endpoint);
    let router = hosting
        .routes
        .layer(states)
        .merge(verifier_routes.unwrap_or_default())
        .route(MCP_PATH, mcp.clone());
    let router = if has_slash_route { router } else { router.route(SLASH_PATH, mcp) };
    let router = hosting.layers.into_iter().fold(router, |router, layer| layer(router));
    let router = router
        .route_layer(middleware::from_fn_with_state(guard, guard::check))
        .merge(probes::health_routes(engine, hosting.readiness));
    Ok(hosting.mount.into_iter().fold(router, |router, mount| mount(router)))
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let (mut parts, body) = request.into_parts();
    let identity = match &endpoint.verifier {
        Some(verifier) => match endpoint.engine.identify(verifier, &mut parts).await {
            Ok(identity) => identity,
            Err(refusal) => return refused(refusal),
        },
        None => None,
    };
    let version =
        parts.headers.get(&VERSION_HEADER).map(|it| String::from_utf8_lossy(it.as_bytes()));
    let modern = version.as_deref().is_some_and(|version| version >= "2026-07-28");
    // For a POST, rmcp says which versions there are.
    let is_known =
        |version: &str| ProtocolVersion::KNOWN_VERSIONS.iter().any(|it| it.as_str() == version);
    if let Some(version) = version.filter(|it| parts.method != Method::POST && !is_known(it)) {
        return refuse(
            StatusCode::BAD_REQUEST,
            format!("the protocol version {} is not supported", quote(&version)),
        );
    }
    let session = if modern { None } else { SessionKey::of(&parts.headers, identity.as_deref()) };

    match (&parts.method, session) {
        (_, Some(session)) if !endpoint.sessions.touch(&session) => {
            refuse(StatusCode::NOT_FOUND, "the client ended this session: initialize again")
        }
        (&Method::POST, session) => {
            let account = Account::of(
                identity.as_deref().map(Identity::subject),
                address_of(&parts.extensions),
            );
            let sender = Sender { identity, account, modern, session };
            post::post(endpoint, parts, body, sender).await.unwrap_or_else(|refusal| *refusal)
        }
        (&Method::GET, Some(session)) => {
            let caller = Caller::listening(endpoint.engine.policy, Some(parts), identity);
            events::notifications(&endpoint, &session, caller)
                .unwrap_or_else(|it| overloaded(it, None))
        }
        (&Method::DELETE, Some(session)) => {
            endpoint.sessions.end(session.clone());
            #[cfg(feature = "postgres")]
            if let Err(refusal) = replicas::end(&endpoint, &session).await {
                return *refusal;
            }
            StatusCode::NO_CONTENT.into_response()
        }
        _ => {
            let message =
                "this is an MCP endpoint: connect to it with an MCP client, which sends POST";
            ([(header::ALLOW, "POST")], refuse(StatusCode::METHOD_NOT_ALLOWED, message))
                .into_response()
        }
    }
}
