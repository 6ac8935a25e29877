//! Asking the authorization server for its keys. The calls block: they are rare, and a blocking client
//! is far less to compile.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::http::Uri;
use serde_json::Value;
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use super::key::Key;
use super::{is_loopback, origin_of, secure_url};
use crate::ServerError;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_DOCUMENT: u64 = 1024 * 1024;

#[derive(Clone)]
pub(super) struct Issuer {
    pub name: String,
    pub jwks_uri: Option<Uri>,
    /// Where its metadata may be, in the order that the MCP specification gives.
    metadata: Vec<Uri>,
    tls: TlsConfig,
}

impl Issuer {
    pub fn new(name: &str, uri: &Uri) -> Result<Self, ServerError> {
        let (origin, path) = (origin_of(uri), uri.path().trim_end_matches('/'));
        let mut metadata = vec![
            format!("{origin}/.well-known/oauth-authorization-server{path}"),
            format!("{origin}/.well-known/openid-configuration{path}"),
            format!("{origin}{path}/.well-known/openid-configuration"),
        ];
        metadata.dedup();
        let roots = match std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) {
            Some(file) => read_roots(file.as_ref())?,
            None => RootCerts::WebPki,
        };
        // Named here, so that it does not depend on what the rest of the program installs.
        #[allow(
            deprecated,
            reason = "it has no post-quantum secrecy, but all that is fetched is public"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        Ok(Self {
            name: name.to_owned(),
            jwks_uri: None,
            metadata: metadata.iter().filter_map(|url| url.parse().ok()).collect(),
            tls: TlsConfig::builder()
                .unversioned_rustls_crypto_provider(provider)
                .root_certs(roots)
                .build(),
        })
    }

    /// An empty list is an answer too: an issuer may withdraw every key.
    pub fn fetch_keys(&self) -> Result<Vec<Key>, String> {
        let url = self.jwks_uri.clone().map_or_else(|| self.discover(), Ok)?;
        let set = self.get(&url).map_err(|error| format!("{url}: {error}"))?;
        let published = set["keys"].as_array();
        let published = published.ok_or_else(|| format!("{url} is not a key set"))?;
        let keys: Vec<_> = published.iter().filter_map(Key::read).collect();
        if keys.is_empty() {
            tracing::warn!("{url} has no signing key of a supported kind");
        }
        Ok(keys)
    }

    fn discover(&self) -> Result<Uri, String> {
        let mut failures = Vec::new();
        for url in &self.metadata {
            match self.get(url) {
                Ok(metadata) => match self.jwks_uri_in(url, &metadata) {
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

    fn jwks_uri_in(&self, url: &Uri, metadata: &Value) -> Result<Uri, String> {
        match &metadata["issuer"] {
            issuer if *issuer == *self.name => {}
            Value::Null => return Err("is not an issuer's metadata".into()),
            other => return Err(format!("calls the issuer {other}, and the two must match")),
        }
        (metadata["jwks_uri"].as_str().and_then(secure_url))
            .filter(|found| found.scheme_str() == Some("https") || is_loopback(url))
            .ok_or_else(|| "has no `jwks_uri` with https".into())
    }

    /// What is not JSON comes back as null.
    fn get(&self, url: &Uri) -> Result<Value, ureq::Error> {
        let https = url.scheme_str() == Some("https");
        let mut config = ureq::Agent::config_builder()
            .tls_config(self.tls.clone())
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("chapplin/", env!("CARGO_PKG_VERSION")))
            .accept("application/json")
            // A redirect must not lead to where `secure_url` would not go.
            .https_only(https)
            .max_redirects(if https { 3 } else { 0 });
        if is_loopback(url) {
            config = config.proxy(None);
        }
        let mut response = config.build().new_agent().get(url).call()?;
        let body = response.body_mut().with_config().limit(MAX_DOCUMENT);
        Ok(serde_json::from_slice(&body.read_to_vec()?).unwrap_or_default())
    }
}

fn read_roots(file: &Path) -> Result<RootCerts, ServerError> {
    let unusable = |why: &dyn std::fmt::Display| {
        ServerError::new(format!("SSL_CERT_FILE is {}: {why}", file.display()))
    };
    let pem = std::fs::read(file).map_err(|error| unusable(&error))?;
    let roots = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    let roots: Vec<_> = roots.collect();
    if roots.is_empty() {
        return Err(unusable(&"it holds no PEM certificate"));
    }
    Ok(RootCerts::new_with_certs(&roots))
}
