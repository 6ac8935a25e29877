//! Asking an authorization server for its metadata and its keys. The calls block.

use axum::http::Uri;
use serde_json::Value;

use super::http::Http;
use super::key::Key;
use super::token::strings;
use super::url::{identifier_url, is_loopback, origin_of, secure_url};
use crate::ServerError;

#[derive(Clone)]
pub(super) struct Issuer {
    pub name: String,
    pub jwks_uri: Option<Uri>,
    pub http: Http,
    /// Where its metadata may be, in the order that they are tried.
    locations: Vec<Uri>,
}

/// An issuer's metadata document (RFC 8414).
pub(super) struct Metadata {
    url: Uri,
    document: Value,
}

impl Issuer {
    pub fn new(name: &str) -> Result<Self, ServerError> {
        let uri = identifier_url("issuer", name)?;
        let (origin, path) = (origin_of(&uri), uri.path().trim_end_matches('/'));
        // The MCP specification gives this order.
        let mut locations = vec![
            format!("{origin}/.well-known/oauth-authorization-server{path}"),
            format!("{origin}/.well-known/openid-configuration{path}"),
            format!("{origin}{path}/.well-known/openid-configuration"),
        ];
        locations.dedup();
        Ok(Self {
            name: name.to_owned(),
            jwks_uri: None,
            http: Http::new()?,
            locations: locations.iter().filter_map(|url| url.parse().ok()).collect(),
        })
    }

    /// An issuer whose OpenID document is read first, since only that must name `userinfo_endpoint`.
    pub fn openid(name: &str) -> Result<Self, ServerError> {
        let mut issuer = Self::new(name)?;
        issuer.locations.reverse();
        Ok(issuer)
    }

    /// An empty list is an answer too: an issuer may withdraw every key.
    pub fn fetch_keys(&self) -> Result<Vec<Key>, String> {
        let discover = || self.discover(|metadata| metadata.endpoint("jwks_uri"));
        let url = self.jwks_uri.clone().map_or_else(discover, Ok)?;
        let set = self.http.get(&url).map_err(|error| format!("{url}: {error}"))?;
        let published = set["keys"].as_array();
        let published = published.ok_or_else(|| format!("{url} is not a key set"))?;
        let keys: Vec<_> = published.iter().filter_map(Key::read).collect();
        if keys.is_empty() {
            tracing::warn!("{url} has no signing key of a supported kind");
        }
        Ok(keys)
    }

    /// Gives what `read` finds in the first of the issuer's documents that has it.
    pub fn discover<T>(&self, read: impl Fn(Metadata) -> Result<T, String>) -> Result<T, String> {
        let mut failures = Vec::new();
        for url in &self.locations {
            match self.http.get(url) {
                Ok(document) => match self.own_metadata(url, document).and_then(&read) {
                    Ok(found) => return Ok(found),
                    Err(why) => failures.push(format!("{url} {why}")),
                },
                Err(error) => {
                    failures.push(format!("{url}: {error}"));
                    // The other addresses are on the same host.
                    if matches!(error, ureq::Error::Timeout(_) | ureq::Error::Io(_)) {
                        break;
                    }
                }
            }
        }
        Err(failures.join("; "))
    }

    fn own_metadata(&self, url: &Uri, document: Value) -> Result<Metadata, String> {
        match &document["issuer"] {
            issuer if *issuer == *self.name => Ok(Metadata { url: url.clone(), document }),
            Value::Null => Err("is not an issuer's metadata".into()),
            other => Err(format!("calls the issuer {other}, and the two must match")),
        }
    }
}

impl Metadata {
    /// The URL under `name`. Only an issuer on loopback may name one with `http`.
    pub fn endpoint(&self, name: &str) -> Result<Uri, String> {
        (self.document[name].as_str().and_then(secure_url))
            .filter(|found| found.scheme_str() == Some("https") || is_loopback(&self.url))
            .ok_or_else(|| format!("has no `{name}` with https"))
    }

    pub fn has(&self, name: &str) -> bool {
        !matches!(self.document[name], Value::Null | Value::Bool(false))
    }

    pub fn lists(&self, name: &str, item: &str) -> bool {
        strings(&self.document[name]).any(|listed| listed == item)
    }

    /// Whether a client's secret must go in a request's body. The standard's default is a header.
    pub fn wants_secret_in_body(&self) -> bool {
        let methods = "token_endpoint_auth_methods_supported";
        self.lists(methods, "client_secret_post") && !self.lists(methods, "client_secret_basic")
    }
}
