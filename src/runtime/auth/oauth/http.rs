//! Requests to an issuer. They block: they are rare, and a blocking client is far less to compile.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Response, StatusCode, Uri, header};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use ureq::config::ConfigBuilder;
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use super::url::{encode_form, is_loopback};
use crate::ServerError;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_DOCUMENT: u64 = 1024 * 1024;

#[derive(Clone)]
pub(super) struct Http(TlsConfig);

/// How this server proves to an issuer that it is one of its clients.
#[derive(Clone)]
pub(super) struct ClientCredentials {
    pub id: String,
    pub secret: String,
}

/// A response of any status. A body that is not JSON is null.
pub(super) struct Reply {
    pub status: StatusCode,
    pub body: Value,
}

impl Http {
    pub fn new() -> Result<Self, ServerError> {
        let roots = match std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) {
            Some(file) => read_roots(file.as_ref())?,
            None => RootCerts::WebPki,
        };
        // Named here, so that it does not depend on what the rest of the program installs.
        #[allow(deprecated, reason = "it has no post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        Ok(Self(tls.root_certs(roots).build()))
    }

    /// Fetches a public document. What is not JSON comes back as null.
    pub fn get(&self, url: &Uri) -> Result<Value, ureq::Error> {
        let redirects = if url.scheme_str() == Some("https") { 3 } else { 0 };
        let agent = self.config(url).max_redirects(redirects).build().new_agent();
        Ok(read_reply(agent.get(url).call()?, MAX_DOCUMENT)?.body)
    }

    /// Fetches what only the holder of `token` may read.
    pub fn get_as(&self, url: &Uri, token: &str) -> Result<Reply, ureq::Error> {
        let agent = self.config(url).http_status_as_error(false).build().new_agent();
        let request = agent.get(url).header(header::AUTHORIZATION, format!("Bearer {token}"));
        read_reply(request.call()?, MAX_DOCUMENT)
    }

    /// Posts a form as `client`. The secret goes in the body if `in_body`, else in a Basic header.
    pub fn post(
        &self,
        url: &Uri,
        form: &[(&str, &str)],
        client: &ClientCredentials,
        in_body: bool,
    ) -> Result<Reply, ureq::Error> {
        let agent = self.config(url).http_status_as_error(false).build().new_agent();
        let mut request = agent.post(url).content_type("application/x-www-form-urlencoded");
        let mut form = form.to_vec();
        if in_body {
            form.extend([("client_id", &*client.id), ("client_secret", &*client.secret)]);
        } else {
            // RFC 6749, section 2.3.1: each half is form-encoded first.
            let pair = encode_form(&[(&client.id, &client.secret)]).replacen('=', ":", 1);
            let basic = format!("Basic {}", STANDARD.encode(pair));
            request = request.header(header::AUTHORIZATION, basic);
        }
        read_reply(request.send(encode_form(&form))?, MAX_DOCUMENT)
    }

    /// The settings for a request to `url`. It follows no redirect, which could carry a secret away.
    pub fn config(&self, url: &Uri) -> ConfigBuilder<AgentScope> {
        let config = ureq::Agent::config_builder()
            .tls_config(self.0.clone())
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("chapplin/", env!("CARGO_PKG_VERSION")))
            .accept("application/json")
            .https_only(url.scheme_str() == Some("https"))
            .max_redirects(0);
        if is_loopback(url) { config.proxy(None) } else { config }
    }
}

impl ClientCredentials {
    pub fn new(id: &str, secret: &str) -> Result<Self, ServerError> {
        let (id, secret) = (id.trim().to_owned(), secret.trim().to_owned());
        if id.is_empty() || secret.is_empty() {
            return Err(ServerError::new(
                "the client ID or the client secret is empty: copy both from the identity provider",
            ));
        }
        Ok(Self { id, secret })
    }
}

pub(super) fn read_reply(
    mut response: Response<ureq::Body>,
    limit: u64,
) -> Result<Reply, ureq::Error> {
    let body = response.body_mut().with_config().limit(limit).read_to_vec()?;
    Ok(Reply { status: response.status(), body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// Runs requests off the async threads.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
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
