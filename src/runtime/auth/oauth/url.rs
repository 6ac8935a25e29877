//! The URLs that OAuth accepts, and writing their queries.

use axum::http::Uri;

use crate::ServerError;

/// Parses a URL that nobody on the network can answer in its owner's place.
pub(super) fn secure_url(text: &str) -> Option<Uri> {
    let uri = plain_url(text)?;
    match uri.scheme_str()? {
        "https" => Some(uri),
        "http" => is_loopback(&uri).then_some(uri),
        _ => None,
    }
}

/// Parses an absolute URL whose host a browser would read as we do: it has no user name, fragment,
/// backslash or escaped host.
pub(super) fn plain_url(text: &str) -> Option<Uri> {
    let uri: Uri = text.parse().ok()?;
    let plain = text.bytes().all(|c| c.is_ascii_graphic() && !b"#\\\"<>".contains(&c))
        && !uri.authority()?.as_str().contains(['@', '%'])
        && !uri.host()?.is_empty()
        && uri.scheme().is_some();
    plain.then_some(uri)
}

/// [`secure_url`] for a setting, which the error calls `what`.
pub(super) fn setting_url(what: &str, text: &str) -> Result<Uri, ServerError> {
    secure_url(text).ok_or_else(|| bad_url(what, text))
}

/// [`setting_url`] for a URL that names an issuer or a resource, and so has no query.
pub(super) fn identifier_url(what: &str, text: &str) -> Result<Uri, ServerError> {
    secure_url(text).filter(|uri| uri.query().is_none()).ok_or_else(|| bad_url(what, text))
}

fn bad_url(what: &str, url: &str) -> ServerError {
    ServerError::new(format!(
        "the OAuth {what} is `{url}`, but must be like `https://example.com/path`; \
         `http` will do only on loopback"
    ))
}

pub(super) fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

pub(super) fn origin_of(uri: &Uri) -> String {
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    format!("{}://{authority}", uri.scheme_str().unwrap_or_default())
}

/// Encodes a query, or the body of a form.
pub(super) fn encode_form(parameters: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish()
}
