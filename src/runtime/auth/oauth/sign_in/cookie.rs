//! The cookies that tie a sign-in to one browser.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};

use super::routes::Site;

pub(super) struct Cookie {
    name: String,
    secure: bool,
}

impl Cookie {
    /// `__Host-` keeps a sibling domain from planting it. Only loopback is served over `http`, where
    /// Safari would drop a secure cookie.
    pub fn named(site: &Site, name: &str) -> Self {
        let secure = site.address.origin.starts_with("https:");
        Self { name: format!("{}chapplin-{name}", if secure { "__Host-" } else { "" }), secure }
    }

    pub fn read<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let lines = headers.get_all(header::COOKIE).iter();
        // Another cookie on the line may not be ASCII.
        let pairs = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        pairs.find(|(name, _)| *name == self.name).map(|(_, value)| value)
    }

    pub fn set(&self, value: &str, lifetime: Duration) -> [(HeaderName, String); 1] {
        let (name, seconds) = (&self.name, lifetime.as_secs());
        let secure = if self.secure { "; Secure" } else { "" };
        let line =
            format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
        [(header::SET_COOKIE, line)]
    }

    pub fn clear(&self) -> [(HeaderName, String); 1] {
        self.set("", Duration::ZERO)
    }
}
