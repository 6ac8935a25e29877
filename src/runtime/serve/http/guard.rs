//! The Host and Origin checks, which keep web pages away from a local server, and CORS.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::allowed::{Allowed, is_hosted_client, is_same_origin};
use super::refusal::{Reason, refuse};
use crate::call::address_of;
use crate::engine::quote;
use crate::observe::{Metrics, log_refusal};
use crate::{Options, ServerError};

pub(super) struct Guard {
    pub allowed: Allowed,
    /// Whether any IP address will do as the Host. DNS rebinding needs a name.
    pub allows_addresses: bool,
    pub logs_refusals: bool,
    pub metrics: Option<Arc<Metrics>>,
}

impl Guard {
    pub fn new(options: &Options, metrics: Option<Arc<Metrics>>) -> Result<Self, ServerError> {
        let allowed = Allowed::new(&options.host, &options.allowed_hosts, &options.allowed_origins);
        let allowed = allowed.map_err(ServerError::new)?;
        Ok(Self { allowed, allows_addresses: false, logs_refusals: options.call_log, metrics })
    }

    fn allows_host(&self, host: &Authority) -> bool {
        let is_address = || host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        self.allowed.allows_host(host) || (self.allows_addresses && is_address())
    }
}

/// Checks a request, and records its refusal by whatever is behind the guard too.
pub(super) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let (uri, address) = (request.uri().clone(), address_of(request.extensions()));
    let response = admit(&guard, request, next).await;
    let status = response.status().as_u16();
    let reason = match response.extensions().get() {
        Some(Reason(Some(reason))) if !matches!(status, 200 | 405) => Some(reason.as_str()),
        None if matches!(status, 401 | 403 | 429) => None,
        _ => return response,
    };
    guard.metrics.iter().for_each(|metrics| metrics.count_refusal(status));
    if guard.logs_refusals {
        log_refusal(status, uri.path(), address, reason);
    }
    response
}

async fn admit(guard: &Guard, request: Request, next: Next) -> Response {
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let host = match request.headers().get(header::HOST) {
        Some(host) => Authority::try_from(host.as_bytes()).ok(),
        None => request.uri().authority().cloned(),
    };
    let Some(host) = host.filter(|host| guard.allows_host(host)) else {
        let host = request.headers().get(header::HOST).map(text).unwrap_or_default();
        return forbid("Host", &host, "--allow-host or CHAPPLIN_ALLOW_HOST");
    };
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
    let origin_text = text(&origin);
    // Behind a proxy that rewrites Host, only the browser knows that a page is ours. DNS rebinding
    // cannot have it say so, since that page would need a certificate.
    let is_own_page = origin_text.starts_with("https://")
        && request.headers().get("sec-fetch-site").is_some_and(|site| site == "same-origin");
    let is_own = is_own_page || is_same_origin(&origin_text, &host);
    if !is_own && !guard.allowed.allows_origin(&origin_text) {
        if is_hosted_client(request.headers()) {
            return next.run(request).await;
        }
        return forbid("Origin", &origin_text, "--allow-origin or CHAPPLIN_ALLOW_ORIGIN");
    }

    let mut response = match preflight(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.append(header::VARY, HeaderValue::from_static("Origin"));
    headers.append(
        header::ACCESS_CONTROL_EXPOSE_HEADERS,
        HeaderValue::from_static("Mcp-Session-Id, WWW-Authenticate"),
    );
    response
}

/// An allowed origin may use any method and any header: `Mcp-Param-*` has no fixed list.
fn preflight(request: &Request) -> Option<Response> {
    let asked = request.headers();
    let method = asked
        .get(header::ACCESS_CONTROL_REQUEST_METHOD)
        .filter(|_| request.method() == Method::OPTIONS)?;
    let headers = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS);
    let headers = headers.map(|headers| [(header::ACCESS_CONTROL_ALLOW_HEADERS, headers.clone())]);
    let method = [(header::ACCESS_CONTROL_ALLOW_METHODS, method.clone())];
    Some(
        (StatusCode::NO_CONTENT, method, headers, [(header::ACCESS_CONTROL_MAX_AGE, "600")], ())
            .into_response(),
    )
}

fn forbid(header: &str, value: &str, setting: &str) -> Response {
    let message = format!(
        "the {header} {} is not allowed: if you trust it, name it in {setting}",
        quote(value)
    );
    refuse(StatusCode::FORBIDDEN, message)
}
