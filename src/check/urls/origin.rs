//! Origins, and the patterns for them in a CSP.

use std::fmt;
use std::net::IpAddr;
use std::sync::LazyLock;

use regex_lite::Regex;

pub const PATTERN: &str =
    r"((?i:https?|wss?))://((?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[\da-fA-F:]+\])(?::(\d+|\*))?";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    scheme: String,
    host: String,
    port: Option<String>,
}

impl Origin {
    /// A path may follow. It is ignored, since hosts differ on whether one narrows the rule.
    pub fn parse(text: &str) -> Option<Self> {
        static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"^{PATTERN}(?:/[^\s;,']*)?$")).expect("it is valid")
        });
        let found = WHOLE.captures(text)?;
        Some(Self {
            scheme: found[1].to_ascii_lowercase(),
            host: found[2].to_ascii_lowercase(),
            port: found.get(3).map(|port| port.as_str().to_owned()),
        })
    }

    /// As a browser matches a source of a CSP, where `http` also allows `https`, and `ws` also `wss`.
    pub fn allows(&self, url: &Self) -> bool {
        let scheme =
            url.scheme == self.scheme || url.scheme.strip_suffix('s') == Some(&self.scheme);
        let host = match self.host.strip_prefix('*') {
            Some(suffix) => url.host.ends_with(suffix),
            None => url.host == self.host,
        };
        let port = self.port.as_deref() == Some("*") || self.unusual_port() == url.unusual_port();
        scheme && host && port
    }

    pub fn is_public(&self) -> bool {
        let address = self.host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.is_secure() && self.host != "localhost" && !address.is_ok_and(|it| it.is_loopback())
    }

    /// Whether this is the host of the names of XML namespaces, which nothing loads.
    pub fn is_namespace(&self) -> bool {
        self.scheme == "http" && self.host == "www.w3.org"
    }

    fn is_secure(&self) -> bool {
        matches!(self.scheme.as_str(), "https" | "wss")
    }

    fn unusual_port(&self) -> Option<&str> {
        self.port.as_deref().filter(|port| *port != if self.is_secure() { "443" } else { "80" })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.scheme, self.host)?;
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_matches_as_in_a_browser() {
        let cases = [
            ("https://a.test", "https://A.test:443", true),
            ("https://a.test/", "https://a.test", true),
            ("https://a.test", "https://a.test:8443", false),
            ("https://a.test:*", "https://a.test:8443", true),
            ("https://a.test", "http://a.test", false),
            ("http://a.test", "https://a.test", true),
            ("https://a.test", "wss://a.test", false),
            ("https://*.a.test", "https://b.c.a.test", true),
            ("https://*.a.test", "https://a.test", false),
            ("https://*.a.test", "https://ba.test", false),
            ("https://a.test", "https://a.test.b.test", false),
        ];
        for (source, url, allowed) in cases {
            let [a, b] = [source, url].map(|it| Origin::parse(it).unwrap());
            assert_eq!(a.allows(&b), allowed, "{source} {url}");
        }
        for wrong in ["a.test", "*", "https://", "https://a.test; script-src *", "data:"] {
            assert_eq!(Origin::parse(wrong), None);
        }
    }
}
