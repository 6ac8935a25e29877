//! The HTTP client that carries payments, to the seller and on to the facilitator.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::{Client, Response, Url, redirect};

const MAX_BODY: usize = 64 * 1024;

/// How long either program goes on waiting for a settlement's outcome, in order to record it, after
/// its own caller has been answered. No payment that we sign stays good for longer.
pub const SETTLEMENT_WAIT: Duration = Duration::from_secs(600);

/// Why a request got no answer. The text leaves out the URL, which may hold an access token.
#[derive(Debug, thiserror::Error)]
pub enum NoAnswer {
    #[error("did not answer in time")]
    Timeout,
    #[error("sent more than {MAX_BODY} bytes")]
    TooLarge,
    /// The connection never opened, so the request was not sent.
    #[error("could not be reached ({0})")]
    Unreachable(String),
    #[error("could not be reached, or hung up ({0})")]
    Broken(String),
}

impl From<reqwest::Error> for NoAnswer {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::Timeout;
        }
        let error = error.without_url();
        let mut cause: &dyn Error = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        match error.is_connect() {
            true => Self::Unreachable(cause.to_string()),
            false => Self::Broken(cause.to_string()),
        }
    }
}

/// A client for the service at `base`. `timeout` covers a whole request, its body included.
pub fn client(base: &Url, timeout: Duration) -> reqwest::Result<Client> {
    // A redirect would hand a signed payment to a host that nobody chose.
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .timeout(timeout);
    if is_loopback(base) {
        builder = builder.no_proxy();
    }
    builder.build()
}

/// Reads a body of a bounded size.
pub async fn read_body(response: &mut Response) -> Result<Vec<u8>, NoAnswer> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_BODY {
            return Err(NoAnswer::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
