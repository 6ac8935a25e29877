//! Requests to an HTTP API, as the tools of `chapplin import openapi` send them. Feature `api`.
//!
//! ```
//! use chapplin::api::{Api, Auth, Method};
//! use chapplin::prelude::*;
//!
//! static API: Api = Api::new("SHOP_BASE_URL").server("https://shop.example.com/v1");
//!
//! async fn order(id: u32) -> Result<Value> {
//!     let mut request = API.request(Method::GET, "/orders/{id}");
//!     request.path("id", id);
//!     request.query("expand", ["items", "customer"]);
//!     request.auth(&[Auth::bearer("SHOP_TOKEN")]);
//!     request.send().await?.json()
//! }
//! ```
//!
//! A request holds only what is set here: nothing of the MCP caller's own request is passed on.

mod auth;
mod body;
mod encode;
mod nullable;
mod request;
mod response;

use std::time::Duration;

pub use auth::Auth;
pub use encode::Style;
pub use nullable::Nullable;
pub use request::Request;
pub use reqwest::Method;
pub use response::Response;

/// Where an API is, and the limits on each request to it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Api {
    url_variable: &'static str,
    server: Option<&'static str>,
    timeout: Duration,
    max_response_bytes: usize,
}

impl Api {
    /// An API whose base URL is in this environment variable. When set, it overrides every server.
    pub const fn new(url_variable: &'static str) -> Self {
        let timeout = Duration::from_secs(30);
        Self { url_variable, server: None, timeout, max_response_bytes: 4 << 20 }
    }

    /// The base URL to use when the variable is not set.
    pub const fn server(mut self, url: &'static str) -> Self {
        self.server = Some(url);
        self
    }

    /// The time for a request and all of its response. The default is 30 seconds.
    pub const fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The largest response body that is read. The default is 4 MiB.
    pub const fn max_response_bytes(mut self, bytes: usize) -> Self {
        self.max_response_bytes = bytes;
        self
    }

    /// Starts a request. `path` follows the base URL, and may hold `{variables}`.
    pub fn request(&self, method: Method, path: &str) -> Request {
        Request::new(*self, method, path)
    }
}

/// An environment variable, unless it is blank.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
