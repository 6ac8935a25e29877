//! Settings from the environment.
//!
//! An error names the variable and never repeats its value, which may be a key in the wrong place.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Url;

use crate::http::is_loopback;

/// A set of variables. It has no `Debug`, so that it cannot be logged.
pub struct Env(HashMap<String, String>);

/// How to read a value, and how to describe it to someone who got it wrong.
pub struct Format<T> {
    pub expected: &'static str,
    pub parse: fn(&str) -> Option<T>,
}

/// A base for `Url::join`. Without TLS, anyone on the way could change who is paid.
pub const BASE_URL: Format<Url> = Format {
    expected: "an https URL, or an http URL on loopback, with no query",
    parse: |text| {
        let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok()?;
        let is_private = url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url));
        (is_private && url.query().is_none() && url.fragment().is_none()).then_some(url)
    },
};

pub const SECONDS: Format<Duration> = Format {
    expected: "a number of seconds from 0.1 to 3600",
    parse: |text| {
        let seconds = text.parse().ok().filter(|n| (0.1..=3600.0).contains(n));
        seconds.map(Duration::from_secs_f64)
    },
};

impl Env {
    pub fn of_process() -> Self {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self::of(std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value))))
    }

    pub fn of<S: Into<String>>(variables: impl IntoIterator<Item = (S, S)>) -> Self {
        let variables = variables.into_iter();
        Self(variables.map(|(k, v)| (k.into(), v.into())).collect())
    }

    pub fn required<T>(&self, name: &str, format: Format<T>) -> Result<T> {
        let expected = format.expected;
        self.optional(name, format)?
            .with_context(|| format!("{name} is not set: set it to {expected}"))
    }

    /// An empty value counts as none.
    pub fn optional<T>(&self, name: &str, format: Format<T>) -> Result<Option<T>> {
        let Format { expected, parse } = format;
        let text = self.0.get(name).map(|text| text.trim());
        text.filter(|text| !text.is_empty())
            .map(|text| parse(text).with_context(|| format!("{name} must be {expected}")))
            .transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn base(text: &str) -> Result<Url> {
        Env::of([("BASE", text)]).required("BASE", BASE_URL)
    }

    #[test]
    fn a_base_keeps_its_path() {
        for text in ["https://example.test/v1", " https://example.test/v1/\r\n"] {
            let url = base(text).unwrap().join("verify").unwrap();
            assert_eq!(url.as_str(), "https://example.test/v1/verify");
        }
    }

    #[test]
    fn plain_http_is_for_loopback_alone() {
        for host in ["localhost", "127.0.0.1:4021", "[::1]"] {
            assert!(base(&format!("http://{host}")).is_ok(), "{host}");
        }
        for host in ["example.test", "localhost.example.test", "localhost/?a"] {
            assert!(base(&format!("http://{host}")).is_err(), "{host}");
        }
    }
}
