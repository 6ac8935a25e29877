//! Who may ask for what: the checks of `Host`, `Origin` and the caller's address on every route.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::allowed::{self, Allowed};
use super::{Front, routes};
use crate::dev::Options;

/// A tunnel that rewrites `Host` to a loopback name still gives itself away with one of these.
const FORWARDED: [&str; 3] = ["forwarded", "x-forwarded-for", "x-forwarded-host"];
const OAUTH_METADATA: [&str; 3] = [
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-authorization-server",
    "/.well-known/openid-configuration",
];
/// `SignIn`'s routes. Clients on any origin call them, so the server checks `Origin` there itself.
pub const SIGN_IN_ROUTES: &str = "/oauth/*";

pub struct Guard {
    allowed: Allowed,
    public_routes: Vec<String>,
    /// The address that the front is known by on this machine.
    own: IpAddr,
}

#[derive(Debug, PartialEq)]
enum Access {
    Any,
    /// The request goes to the server, even if `dev` has a route of the same path.
    ServerOnly,
}

pub async fn main(
    State(front): State<Arc<Front>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    match front.guard.check(peer.ip(), request.uri().path(), request.headers()) {
        Ok(Access::Any) => next.run(request).await,
        Ok(Access::ServerOnly) => routes::proxy(State(front), request).await,
        Err(reason) => (StatusCode::FORBIDDEN, reason + "\n").into_response(),
    }
}

pub async fn sandbox(State(front): State<Arc<Front>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let local = host(headers).is_some_and(|host| front.guard.is_own(host.host()));
    // A frame with an opaque origin may load the sandbox's script, which holds nothing private.
    let origin = text(headers, "origin").is_none_or(|it| it == "null") || is_same_origin(headers);
    if local && origin {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "this port serves the dev page alone\n").into_response()
}

impl Guard {
    pub fn new(options: &Options, own: IpAddr) -> anyhow::Result<Self> {
        let allowed = Allowed::new(&own.to_string(), &options.allow_hosts, &options.allow_origins);
        let public_routes = options.public_routes.clone();
        Ok(Self { allowed: allowed.map_err(anyhow::Error::msg)?, public_routes, own })
    }

    fn check(&self, peer: IpAddr, path: &str, headers: &HeaderMap) -> Result<Access, String> {
        let host = host(headers).ok_or("the request has no valid `Host` header")?;
        let name = host.host();
        if !self.allowed.allows_host(&host) {
            return Err(format!(
                "the host `{name}` is not allowed; start `chapplin dev` with `--allow-host {name}`"
            ));
        }
        let local = self.is_own(name)
            && (peer.to_canonical().is_loopback() || peer == self.own)
            && !FORWARDED.iter().any(|it| headers.contains_key(*it));
        let mcp = path == "/mcp" || path == "/mcp/";
        let metadata = OAUTH_METADATA.contains(&path.strip_suffix("/mcp").unwrap_or(path));
        if !(local || mcp || metadata || self.public_routes.iter().any(|it| matches(it, path))) {
            return Err("only `/mcp` is served to other machines; for a route of the server's, \
                        start `chapplin dev` with `--public-route PATH`"
                .into());
        }

        let ours = local && is_dev_route(path);
        // Whatever the router may match, another machine's request never reaches a handler of `dev`'s.
        let access = if local || mcp { Access::Any } else { Access::ServerOnly };
        match text(headers, "origin") {
            Some(_) if metadata || matches(SIGN_IN_ROUTES, path) => Ok(access),
            Some(_) if is_same_origin(headers) => Ok(access),
            Some(origin) if !ours && self.allowed.allows_origin(origin) => Ok(access),
            Some(_) if !ours && allowed::is_hosted_client(headers) => Ok(access),
            Some(_) if ours => Err("only the dev page may use this route from a browser".into()),
            Some(origin) => Err(format!(
                "the origin `{origin}` is not allowed; start `chapplin dev` with `--allow-origin {origin}`"
            )),
            // An image, a script or a frame is fetched with no `Origin`.
            None if (ours || mcp) && is_embedded_elsewhere(headers) => {
                Err("another site may not embed this route".into())
            }
            None => Ok(access),
        }
    }

    fn is_own(&self, name: &str) -> bool {
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.is_loopback() || ip == self.own,
            Err(_) => name.eq_ignore_ascii_case("localhost"),
        }
    }
}

/// `pattern` is a path, or ends in `/*` to match every path below it.
fn matches(pattern: &str, path: &str) -> bool {
    match pattern.strip_suffix('*').filter(|prefix| prefix.ends_with('/')) {
        Some(prefix) => path.starts_with(prefix) && !path.split('/').any(|part| part == ".."),
        None => pattern == path,
    }
}

fn is_dev_route(path: &str) -> bool {
    ["/", "/api/files", "/api/events", "/api/hosts", "/api/server/status"].contains(&path)
        || path == super::sign_in::PATH
        || (["/devtools/", "/iframe/tools/", "/api/tools/"].iter()).any(|it| path.starts_with(it))
}

/// A value that is not text is there all the same, and matches nothing.
fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().unwrap_or("?"))
}

fn host(headers: &HeaderMap) -> Option<Authority> {
    let single = headers.get_all(header::HOST).iter().count() == 1;
    let host = text(headers, "host").filter(|it| single && !it.contains('@'))?;
    host.parse().ok()
}

fn is_same_origin(headers: &HeaderMap) -> bool {
    (text(headers, "origin").zip(host(headers)))
        .is_some_and(|(origin, host)| allowed::is_same_origin(origin, &host))
}

fn is_embedded_elsewhere(headers: &HeaderMap) -> bool {
    text(headers, "sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none")
        && text(headers, "sec-fetch-dest") != Some("document")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(peer: &str, path: &str, headers: &[(&'static str, &str)]) -> bool {
        let options = Options {
            public_routes: vec!["/hooks/*".into(), "/status".into()],
            allow_hosts: vec!["demo.example.test".into(), "*.tunnel.test".into()],
            allow_origins: vec!["https://app.example.test".into()],
            ..Options::default()
        };
        let guard = Guard::new(&options, [127, 0, 0, 1].into()).unwrap();
        let headers = headers
            .iter()
            .map(|(name, value)| (header::HeaderName::from_static(name), value.parse().unwrap()));
        guard.check(peer.parse().unwrap(), path, &headers.collect()).is_ok()
    }

    #[test]
    fn another_machine_gets_mcp_alone_whatever_host_it_names() {
        let headers = [("host", "localhost:5173")];
        assert!(allows("192.0.2.7", "/mcp", &headers));
        assert!(!allows("192.0.2.7", "/api/files", &headers));
        assert!(allows("::ffff:127.0.0.1", "/api/files", &headers));
    }

    #[test]
    fn a_public_route_matches_whole_segments() {
        let reaches = |path| allows("192.0.2.7", path, &[("host", "a.tunnel.test")]);
        assert_eq!(["/hooks/a/b", "/status", "/mcp/"].map(reaches), [true; 3]);
        assert_eq!(
            ["/hooksa", "/hooks/../admin", "/status/a", "/oauth/a"].map(reaches),
            [false; 4]
        );
    }

    #[test]
    fn a_host_matches_whole_labels() {
        for (host, allowed) in [
            ("[::1]:5173", true),
            ("DEMO.example.test:443", true),
            ("a.tunnel.test", true),
            ("atunnel.test", false),
            ("localhost.example.test", false),
            ("127.0.0.1.example.test", false),
            ("other.test@localhost", false),
            ("", false),
        ] {
            assert_eq!(allows("127.0.0.1", "/mcp", &[("host", host)]), allowed, "{host}");
        }
    }

    #[test]
    fn an_allowed_origin_does_not_open_the_api() {
        let headers = [("host", "localhost"), ("origin", "https://app.example.test")];
        assert!(allows("127.0.0.1", "/mcp", &headers));
        assert!(!allows("127.0.0.1", "/api/files", &headers));
    }
}
