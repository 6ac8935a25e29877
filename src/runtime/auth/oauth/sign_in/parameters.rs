//! The parameters of a request to one of our endpoints, and the errors that those answer with.

use std::collections::HashMap;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::Failure;
use crate::auth::oauth::resource::Resource;

/// A query or a form. An empty parameter counts as absent (RFC 6749, section 3.1).
pub(super) struct Parameters(HashMap<String, String>);

/// An error as RFC 6749 names them. Its description never repeats what a request holds.
#[derive(Debug)]
pub(super) struct OAuthError {
    pub code: &'static str,
    pub description: String,
}

impl Parameters {
    pub fn read(encoded: &[u8]) -> Result<Self, OAuthError> {
        let mut parameters = HashMap::new();
        for (name, value) in form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty())
        {
            // Only `resource` may be repeated (RFC 8707), and there is only one to name.
            let earlier = parameters.insert(name.to_string(), value.to_string());
            if earlier.is_some_and(|earlier| name != "resource" || earlier != value) {
                return Err(OAuthError::new("invalid_request", "a parameter is given twice"));
            }
        }
        Ok(Self(parameters))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn require(&self, name: &str) -> Result<&str, OAuthError> {
        self.get(name)
            .ok_or_else(|| OAuthError::new("invalid_request", format!("`{name}` is missing")))
    }

    /// Refuses a `resource` (RFC 8707) other than `url`. Clients differ in its case and its last slash.
    pub fn check_resource(&self, url: &str) -> Result<(), OAuthError> {
        let is_ours =
            |it: &str| it.trim_end_matches('/').eq_ignore_ascii_case(url.trim_end_matches('/'));
        if self.get("resource").is_none_or(is_ours) {
            return Ok(());
        }
        Err(OAuthError::new("invalid_target", format!("tokens are issued only for {url}")))
    }

    /// Those of `offered` that `scope` names, or all of them if it names none of them. Hosts add scopes
    /// of their own accord, such as `openid`, so an unknown one is no error. A scope that only comes
    /// with a broader one stands for that.
    pub fn scopes_among(&self, offered: &[String], resource: &Resource) -> Vec<String> {
        let asked: Vec<_> = self.get("scope").unwrap_or_default().split(' ').collect();
        let is_asked = |scope: &&String| {
            let mut brought = resource.with_implied(vec![scope.to_string()]).into_iter();
            brought.any(|it| asked.contains(&&*it) && (it == **scope || !offered.contains(&it)))
        };
        let named: Vec<_> = offered.iter().filter(is_asked).cloned().collect();
        if named.is_empty() { offered.to_vec() } else { named }
    }
}

impl OAuthError {
    pub fn new(code: &'static str, description: impl Into<String>) -> Self {
        Self { code, description: description.into() }
    }

    pub fn status(&self) -> StatusCode {
        match self.code {
            "invalid_client" => StatusCode::UNAUTHORIZED,
            "access_denied" => StatusCode::FORBIDDEN,
            "temporarily_unavailable" => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        }
    }
}

/// Hosts discard their tokens at `invalid_grant`, so an outage must never be reported as that.
impl From<Failure> for OAuthError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Ended(why) => Self::new("invalid_grant", why),
            Failure::Unavailable(why) => {
                tracing::error!("cannot sign a user in: {why}");
                let description =
                    "signing in does not work just now, and the server's log says why";
                Self::new("temporarily_unavailable", description)
            }
        }
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        tracing::debug!("refused an OAuth request: {}", self.description);
        let challenge = (self.status() == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, r#"Basic realm="clients""#)]);
        let body = json!({ "error": self.code, "error_description": self.description });
        (self.status(), challenge, Json(body)).into_response()
    }
}
