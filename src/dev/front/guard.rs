//! Who may ask for what: the checks of `Host`, `Origin` and the caller's address on every route.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::allowed::{self, Allowed};
use crate::dev::Options;

/// A tunnel that rewrites `Host` to a loopback name still gives itself away with one of these.
const FORWARDED: [&str; 3] = ["forwarded", "x-forwarded-for", "x-forwarded-host"];
const OAUTH_METADATA: [&str; 3] = [
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-authorization-server",
    "/.well-known/openid-configuration",
];

pub struct Guard {
    allowed: Allowed,
    /// The address that the front is known by on this machine.
    own: IpAddr,
}

pub async fn main(
    State(guard): State<Arc<Guard>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    if let Err(reason) = guard.check(peer.ip(), request.uri().path(), request.headers()) {
        return (StatusCode::FORBIDDEN, reason + "\n").into_response();
    }
    next.run(request).await
}

pub async fn sandbox(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let local = host(headers).is_some_and(|host| guard.is_own(host.host()));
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
        Ok(Self { allowed: allowed.map_err(anyhow::Error::msg)?, own })
    }

    fn check(&self, peer: IpAddr, path: &str, headers: &HeaderMap) -> Result<(), String> {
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
        let public =
            path == "/mcp" || OAUTH_METADATA.contains(&path.strip_suffix("/mcp").unwrap_or(path));
        if !local && !public {
            return Err("only `/mcp` is served to other machines".into());
        }

        let ours = is_dev_route(path);
        match text(headers, "origin") {
            Some(_) if is_same_origin(headers) => Ok(()),
            Some(origin) if !ours && self.allowed.allows_origin(origin) => Ok(()),
            Some(_) if ours => Err("only the dev page may use this route from a browser".into()),
            Some(origin) => Err(format!(
                "the origin `{origin}` is not allowed; start `chapplin dev` with `--allow-origin {origin}`"
            )),
            // An image, a script or a frame is fetched with no `Origin`.
            None if (ours || path == "/mcp") && is_embedded_elsewhere(headers) => {
                Err("another site may not embed this route".into())
            }
            None => Ok(()),
        }
    }

    fn is_own(&self, name: &str) -> bool {
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.is_loopback() || ip == self.own,
            Err(_) => name.eq_ignore_ascii_case("localhost"),
        }
    }
}

fn is_dev_route(path: &str) -> bool {
    ["/", "/api/files", "/api/events", "/api/server/status"].contains(&path)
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
            host: "0.0.0.0".into(),
            port: None,
            allow_hosts: vec!["demo.example.test".into(), "*.tunnel.test".into()],
            allow_origins: vec!["https://app.example.test".into()],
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
