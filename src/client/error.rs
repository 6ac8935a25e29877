//! The failures of a request that callers tell apart.

use std::fmt;

use serde_json::Value;

use super::text;

/// A JSON-RPC error from the server.
#[derive(Debug)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
}

/// An HTTP status that is not a success.
#[derive(Debug)]
pub struct HttpError {
    pub status: u16,
    /// The header `WWW-Authenticate`.
    pub challenge: Option<String>,
    /// What the response says of the cause.
    pub detail: String,
    /// Whether the server had already taken a tool call on this connection.
    pub follows_call: bool,
}

/// The user pressed Ctrl-C.
#[derive(Debug)]
pub struct Interrupted;

impl Interrupted {
    /// What shells report for a process that SIGINT ended.
    pub const EXIT_CODE: u8 = 130;
}

impl RpcError {
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const MISSING_CAPABILITY: i64 = -32021;
}

impl From<&Value> for RpcError {
    fn from(error: &Value) -> Self {
        let code = error["code"].as_i64().unwrap_or_default();
        Self { code, message: text(&error["message"]).to_owned() }
    }
}

/// Whether a 2025 server could answer `server/discover` so. They refuse it in many ways.
pub(super) fn may_be_legacy(error: &anyhow::Error) -> bool {
    error.is::<RpcError>() || error.downcast_ref().is_some_and(|it: &HttpError| it.status != 401)
}

impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (JSON-RPC error {})", self.message, self.code)
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.detail.is_empty() { "" } else { ": " };
        write!(f, "the server answered with HTTP {}{separator}{}", self.status, self.detail)
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted; the server was asked to stop the call")
    }
}

impl std::error::Error for RpcError {}
impl std::error::Error for HttpError {}
impl std::error::Error for Interrupted {}
