//! Streamable HTTP.
//!
//! rmcp serves every request without a session, so that a restart or another replica strands nobody.
//! What a 2025 client needs beyond that is added around it: see [`sessions`] and [`exchange`].

mod allowed;
mod direct;
mod events;
mod exchange;
mod guard;
mod probes;
mod refusal;
mod sessions;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Router, middleware};
use futures::StreamExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use self::direct::Direct;
pub(super) use self::exchange::Exchange;
use self::guard::Guard;
pub(super) use self::probes::metrics_router;
pub(crate) use self::probes::{Check, HEALTH_PATH, READINESS_PATH};
use self::refusal::{refuse, refused};
use self::sessions::{SessionKey, Sessions};
use super::Hosting;
use super::protocol::Protocol;
use crate::auth::Authenticator;
use crate::call::Caller;
use crate::engine::Engine;
use crate::{Deployment, MCP_PATH, ServerError};

const VERSION_HEADER: &str = "mcp-protocol-version";

struct Endpoint {
    engine: Arc<Engine>,
    verifier: Option<Arc<Authenticator>>,
    rmcp: StreamableHttpService<Protocol, NeverSessionManager>,
    direct: Direct,
    sessions: Sessions,
}

pub(crate) fn router(engine: Arc<Engine>, hosting: Hosting) -> Result<Router, ServerError> {
    let server = &engine.info.server_info;
    let deployment = Deployment {
        title: server.title.as_ref().unwrap_or(&server.name).clone(),
        dev: engine.options.supervised && engine.policy.trust_dev_host,
        secret: engine.options.secret.clone(),
        store: engine.shared.store.clone(),
    };
    let verifier_routes = hosting.verifier.as_ref().map(|it| it.start(deployment)).transpose()?;
    let guard = Arc::new(Guard::new(&engine.options, hosting.metrics)?);
    // The guard checks Host and Origin, for users' routes too.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(engine.options.max_body)
        .disable_allowed_hosts();
    let shared = engine.clone();
    let handler = move || Ok(Protocol::new(shared.clone(), None));
    let endpoint = Endpoint {
        rmcp: StreamableHttpService::new(handler, Arc::default(), config),
        direct: Direct::new(engine.clone()),
        sessions: Sessions::new(engine.options.max_sessions),
        verifier: hosting.verifier,
        engine: engine.clone(),
    };

    let states = Extension(engine.shared.states.clone());
    let router = hosting
        .routes
        .layer(states)
        .merge(verifier_routes.unwrap_or_default())
        .route(MCP_PATH, any(answer).with_state(Arc::new(endpoint)));
    let router = hosting.layers.into_iter().fold(router, |router, layer| layer(router));
    let router = router
        .route_layer(middleware::from_fn_with_state(guard, guard::check))
        .merge(probes::health_routes(engine, hosting.readiness));
    Ok(hosting.mount.into_iter().fold(router, |router, mount| mount(router)))
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let identity = match &endpoint.verifier {
        Some(verifier) => match verifier.check(&parts.headers, &parts.uri).await {
            Ok(identity) => Some(Arc::new(identity)),
            Err(refusal) => return refused(refusal),
        },
        None => None,
    };
    let modern = is_modern(&parts.headers);
    let session = if modern { None } else { SessionKey::of(&parts.headers, identity.as_deref()) };

    match (&parts.method, session) {
        (_, Some(session)) if endpoint.sessions.has_ended(&session) => {
            refuse(StatusCode::NOT_FOUND, "the client ended this session: initialize again")
        }
        (&Method::POST, session) => match read_body(body, endpoint.engine.options.max_body).await {
            Ok(body) => {
                exchange::post(endpoint, parts, body.into(), modern, session, identity).await
            }
            Err((status, message)) => refuse(status, message),
        },
        (&Method::GET, Some(session)) => {
            let caller = Caller::listening(endpoint.engine.policy, Some(parts), identity);
            events::notifications(&endpoint, &session, caller)
        }
        (&Method::DELETE, Some(session)) => {
            endpoint.sessions.end(session);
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

fn is_modern(headers: &HeaderMap) -> bool {
    headers
        .get(VERSION_HEADER)
        .is_some_and(|version| version.as_bytes() >= b"2026-07-28".as_slice())
}

async fn read_body(body: Body, limit: usize) -> Result<Vec<u8>, (StatusCode, String)> {
    let (mut chunks, mut all) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| {
            (StatusCode::BAD_REQUEST, format!("cannot read the request: {error}"))
        })?;
        if all.len() + chunk.len() > limit {
            let message =
                format!("the request is larger than the limit of {limit} bytes (--max-body)");
            return Err((StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        all.extend_from_slice(&chunk);
    }
    Ok(all)
}
