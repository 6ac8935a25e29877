//! The Host and Origin checks, which keep web pages away from a local server, and CORS.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::refuse;
use crate::engine::quote;
use crate::{Options, ServerError};

pub(super) struct Guard {
    hosts: Vec<Pattern>,
    origins: Vec<Pattern>,
}

/// A part that is `None` matches anything.
#[derive(Default)]
struct Pattern {
    scheme: Option<String>,
    /// A name, or `.example.com` for any name below that.
    name: Option<String>,
    port: Option<u16>,
}

impl Guard {
    pub fn new(options: &Options) -> Result<Self, ServerError> {
        let read =
            |texts: &[String], parse: fn(&str) -> Option<Pattern>, flag: &str, form: &str| {
                let wrong =
                    |text| ServerError::new(format!("{flag} is `{text}`, but must be like {form}"));
                let pattern = |text: &String| parse(text).ok_or_else(|| wrong(text.clone()));
                texts.iter().map(pattern).collect::<Result<Vec<_>, _>>()
            };
        let mut hosts = read(
            &options.allowed_hosts,
            Pattern::host,
            "--allow-host",
            "`example.com` or `*.example.com`",
        )?;
        let own = [options.host.trim_matches(['[', ']']), "localhost"];
        hosts.extend(own.map(|name| Pattern {
            name: Some(name.to_owned()),
            ..Pattern::default()
        }));
        let origins = read(
            &options.allowed_origins,
            Pattern::origin,
            "--allow-origin",
            "`https://example.com`",
        )?;
        Ok(Self { hosts, origins })
    }

    fn allows_host(&self, host: &Authority) -> bool {
        let name = name_of(host);
        name.parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
            || self
                .hosts
                .iter()
                .any(|pattern| pattern.matches("", name, host.port_u16()))
    }

    fn allows_origin(&self, origin: &str) -> bool {
        let Some((scheme, authority)) = split_origin(origin) else {
            // Such as `null`, from a sandboxed frame or a file.
            return self.origins.iter().any(|pattern| pattern.scheme.is_none());
        };
        let port = authority.port_u16().or(default_port(scheme));
        self.origins
            .iter()
            .any(|pattern| pattern.matches(scheme, name_of(&authority), port))
    }
}

pub(super) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let host = match request.headers().get(header::HOST) {
        Some(host) => Authority::try_from(host.as_bytes()).ok(),
        None => request.uri().authority().cloned(),
    };
    let Some(host) = host.filter(|host| guard.allows_host(host)) else {
        let host = request
            .headers()
            .get(header::HOST)
            .map(text)
            .unwrap_or_default();
        return forbid("Host", &host, "--allow-host or CHAPPLIN_ALLOW_HOST");
    };
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
    let origin_text = text(&origin);
    let own = split_origin(&origin_text).is_some_and(|(_, authority)| authority == host);
    if !own && !guard.allows_origin(&origin_text) {
        return forbid(
            "Origin",
            &origin_text,
            "--allow-origin or CHAPPLIN_ALLOW_ORIGIN",
        );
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
        (
            StatusCode::NO_CONTENT,
            method,
            headers,
            [(header::ACCESS_CONTROL_MAX_AGE, "600")],
            (),
        )
            .into_response(),
    )
}

fn forbid(header: &str, value: &str, setting: &str) -> Response {
    let message = format!(
        "the {header} {} is not allowed: if you trust it, name it in {setting}",
        quote(value)
    );
    tracing::warn!("{message}");
    refuse(StatusCode::FORBIDDEN, message)
}

impl Pattern {
    fn host(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::default());
        }
        let (dot, rest) = text
            .strip_prefix("*.")
            .map_or(("", text), |rest| (".", rest));
        let authority: Authority = rest.parse().ok().filter(|_| !rest.contains(['*', '@']))?;
        let has_port = rest.len() > authority.host().len();
        let port = if has_port {
            Some(authority.port_u16()?)
        } else {
            None
        };
        Some(Self {
            scheme: None,
            name: Some(format!("{dot}{}", name_of(&authority))),
            port,
        })
    }

    fn origin(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::default());
        }
        let (scheme, rest) = text.trim_end_matches('/').split_once("://")?;
        let any_port = rest.strip_suffix(":*");
        let host = Self::host(any_port.unwrap_or(rest))?;
        let port = if any_port.is_some() {
            None
        } else {
            host.port.or(default_port(scheme))
        };
        Some(Self {
            scheme: Some(scheme.to_owned()),
            name: host.name,
            port,
        })
    }

    fn matches(&self, scheme: &str, name: &str, port: Option<u16>) -> bool {
        let has_name = |wanted: &String| {
            let start = if wanted.starts_with('.') {
                name.len().saturating_sub(wanted.len())
            } else {
                0
            };
            name.get(start..)
                .is_some_and(|end| end.eq_ignore_ascii_case(wanted))
        };
        self.scheme
            .as_ref()
            .is_none_or(|wanted| wanted.eq_ignore_ascii_case(scheme))
            && self.name.as_ref().is_none_or(has_name)
            && self.port.is_none_or(|wanted| port == Some(wanted))
    }
}

fn split_origin(origin: &str) -> Option<(&str, Authority)> {
    let (scheme, authority) = origin.split_once("://")?;
    Some((scheme, authority.parse().ok()?))
}

fn name_of(authority: &Authority) -> &str {
    authority.host().trim_matches(['[', ']'])
}

fn default_port(scheme: &str) -> Option<u16> {
    match scheme.to_ascii_lowercase().as_str() {
        "http" => Some(80),
        "https" => Some(443),
        _ => None,
    }
}
