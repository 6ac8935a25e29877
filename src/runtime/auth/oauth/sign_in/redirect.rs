//! Where a client may have its user sent back to.

use axum::http::Uri;

use crate::auth::oauth::url::{encode_form, is_loopback, plain_url};

const MAX_LENGTH: usize = 512;
/// Cursor registers this beside its other redirects, and fails if one of them is refused.
const CURSOR: &str = "cursor://anysphere.cursor-mcp/";
/// The hosts' own callbacks, which a stranger's registration cannot turn into a trap. Another page of
/// the same site may act on its query, and VS Code's callback forwards to wherever `state` says.
const KNOWN: [&str; 3] = [
    "https://claude.ai/api/mcp/auth_callback",
    "https://chatgpt.com/connector_platform_oauth_redirect",
    "https://www.cursor.com/agents/mcp/oauth/callback",
];

/// Parses a redirect URI that is safe to send a browser to.
pub(super) fn parse(text: &str) -> Option<Uri> {
    let uri = plain_url(text).filter(|_| text.len() <= MAX_LENGTH)?;
    let is_safe = match uri.scheme_str()? {
        "https" => true,
        "http" => is_loopback(&uri),
        _ => text.starts_with(CURSOR),
    };
    let has_bad_port = uri.port().is_none() && uri.authority()?.as_str() != uri.host()?;
    (is_safe && !has_bad_port).then_some(uri)
}

/// An exact match, but for the port on loopback, which an app learns only when it runs (RFC 8252).
pub(super) fn matches(registered: &str, asked: &str) -> bool {
    let Some((ours, theirs)) = parse(registered).zip(parse(asked)) else { return false };
    let on_loopback = |uri: &Uri| uri.scheme_str() == Some("http");
    registered == asked
        || on_loopback(&ours)
            && on_loopback(&theirs)
            && (ours.host(), ours.path(), ours.query())
                == (theirs.host(), theirs.path(), theirs.query())
}

/// The name of the site that `text` leads to, or `None` for an app on the user's own computer.
pub(super) fn site(text: &str) -> Option<String> {
    let uri = parse(text).filter(|uri| uri.scheme_str() == Some("https") && !is_loopback(uri))?;
    uri.host().map(str::to_ascii_lowercase)
}

/// Whether a browser may be sent to `text` before its user has seen where that is.
pub(super) fn is_known(text: &str) -> bool {
    site(text).is_none() || KNOWN.contains(&text)
}

pub(super) fn with_query(url: &str, parameters: &[(&str, &str)]) -> String {
    format!("{url}{}{}", if url.contains('?') { '&' } else { '?' }, encode_form(parameters))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_safe_redirects_parse() {
        for safe in [
            "https://claude.ai/api/mcp/auth_callback",
            "https://app.example.test:8443/back?to=1",
            "http://localhost:8787/callback",
            "http://127.0.0.1:33418/",
            "http://[::1]/callback",
            "cursor://anysphere.cursor-mcp/oauth/callback",
        ] {
            assert!(parse(safe).is_some(), "{safe}");
        }
        for unsafe_uri in [
            "javascript:alert(1)",
            "javascript://localhost/%0aalert(1)",
            "data:text/html,x",
            "file://localhost/etc/hosts",
            "cursor://other/oauth/callback",
            "http://app.example.test/",
            "http://localhost.example.test/",
            "http://localhost@app.example.test/",
            "http://localhost:1.example.test/",
            "https://claude.ai\\.example.test/",
            "https://app.example.test/#part",
            "https://app.example.test/a b",
            "//app.example.test/",
            "/callback",
            "",
        ] {
            assert!(parse(unsafe_uri).is_none(), "{unsafe_uri}");
        }
    }

    #[test]
    fn only_a_hosts_own_callback_is_gone_to_unasked() {
        for (uri, known) in [
            ("https://claude.ai/api/mcp/auth_callback", true),
            ("http://localhost:4000/callback", true),
            ("https://claude.ai/new?q=text", false),
            ("https://claude.ai:8443/api/mcp/auth_callback", false),
            ("https://vscode.dev/redirect", false),
        ] {
            assert_eq!(is_known(uri), known, "{uri}");
        }
    }

    #[test]
    fn only_a_loopback_port_may_differ() {
        for (registered, asked, same) in [
            ("http://localhost/callback", "http://localhost:4000/callback", true),
            ("http://127.0.0.1:33418", "http://127.0.0.1:5/", true),
            ("http://localhost/callback", "http://127.0.0.1/callback", false),
            ("http://localhost/callback", "http://localhost/callback/more", false),
            ("http://localhost/callback", "http://localhost/callback?more", false),
            ("http://localhost/callback", "https://localhost/callback", false),
            ("https://a.example.test/back", "https://a.example.test:444/back", false),
            ("https://a.example.test/back", "https://a.example.test/back/", false),
        ] {
            assert_eq!(matches(registered, asked), same, "{registered} and {asked}");
        }
    }
}
