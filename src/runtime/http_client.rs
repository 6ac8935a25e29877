//! The HTTP client that reaches imported APIs and proxied servers.

use std::sync::LazyLock;

use reqwest::{Client, redirect};

/// The process's one client, and so its one pool of connections.
///
/// It follows no redirect, since that could take credentials to another host.
pub(crate) fn shared() -> Result<Client, String> {
    static CLIENT: LazyLock<Result<Client, String>> = LazyLock::new(|| {
        #[allow(deprecated, reason = "ring builds quickly, but has no post-quantum key exchange")]
        let provider = rustls::crypto::ring::default_provider();
        // This fails if the program has chosen a provider itself, which is then used.
        let _ = provider.install_default();
        let builder = Client::builder().user_agent(concat!("chapplin/", env!("CARGO_PKG_VERSION")));
        builder.redirect(redirect::Policy::none()).build().map_err(describe)
    });
    CLIENT.clone()
}

/// The error and its causes, without the URL, whose query may hold a key.
pub(crate) fn describe(error: reqwest::Error) -> String {
    crate::Error::from(error.without_url()).to_string()
}
