//! The hosts and origins that `--allow-host` and `--allow-origin` name.
//!
//! The CLI compiles this file too, for `chapplin dev`, so it uses nothing else of the runtime.

use std::net::IpAddr;

use axum::http::HeaderMap;
use axum::http::uri::Authority;

pub struct Allowed {
    hosts: Vec<Pattern>,
    origins: Vec<Pattern>,
}

/// A part that is `None` matches anything.
#[derive(Default)]
struct Pattern {
    scheme: Option<String>,
    /// A name, or `.example.com` for any name below that.
    name: Option<String>,
    port: Option<u16>,
}

impl Allowed {
    /// `own` is the address that is listened on. It is allowed as a host, as loopback names are.
    pub fn new(own: &str, hosts: &[String], origins: &[String]) -> Result<Self, String> {
        let read =
            |texts: &[String], parse: fn(&str) -> Option<Pattern>, flag: &str, form: &str| {
                let wrong = |text| format!("{flag} is `{text}`, but must be like {form}");
                let pattern = |text: &String| parse(text).ok_or_else(|| wrong(text.clone()));
                texts.iter().map(pattern).collect::<Result<Vec<_>, _>>()
            };
        let mut hosts =
            read(hosts, Pattern::host, "--allow-host", "`example.com` or `*.example.com`")?;
        let own = [own.trim_matches(['[', ']']), "localhost"];
        hosts.extend(own.map(|name| Pattern { name: Some(name.to_owned()), ..Pattern::default() }));
        let origins = read(origins, Pattern::origin, "--allow-origin", "`https://example.com`")?;
        Ok(Self { hosts, origins })
    }

    pub fn allows_host(&self, host: &Authority) -> bool {
        let name = name_of(host);
        name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
            || self.hosts.iter().any(|pattern| pattern.matches("", name, host.port_u16()))
    }

    pub fn allows_origin(&self, origin: &str) -> bool {
        let Some((scheme, authority)) = split_origin(origin) else {
            // Such as `null`, from a sandboxed frame or a file.
            return self.origins.iter().any(|pattern| pattern.scheme.is_none());
        };
        let port = authority.port_u16().or(default_port(scheme));
        self.origins.iter().any(|pattern| pattern.matches(scheme, name_of(&authority), port))
    }
}

impl Pattern {
    fn host(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::default());
        }
        let (dot, rest) = text.strip_prefix("*.").map_or(("", text), |rest| (".", rest));
        let authority: Authority = rest.parse().ok().filter(|_| !rest.contains(['*', '@']))?;
        let has_port = rest.len() > authority.host().len();
        let port = if has_port { Some(authority.port_u16()?) } else { None };
        Some(Self { scheme: None, name: Some(format!("{dot}{}", name_of(&authority))), port })
    }

    fn origin(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::default());
        }
        let (scheme, rest) = text.trim_end_matches('/').split_once("://")?;
        let any_port = rest.strip_suffix(":*");
        let host = Self::host(any_port.unwrap_or(rest))?;
        let port = if any_port.is_some() { None } else { host.port.or(default_port(scheme)) };
        Some(Self { scheme: Some(scheme.to_owned()), name: host.name, port })
    }

    fn matches(&self, scheme: &str, name: &str, port: Option<u16>) -> bool {
        let has_name = |wanted: &String| {
            let start =
                if wanted.starts_with('.') { name.len().saturating_sub(wanted.len()) } else { 0 };
            name.get(start..).is_some_and(|end| end.eq_ignore_ascii_case(wanted))
        };
        self.scheme.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(scheme))
            && self.name.as_ref().is_none_or(has_name)
            && self.port.is_none_or(|wanted| port == Some(wanted))
    }
}

pub fn is_same_origin(origin: &str, host: &Authority) -> bool {
    split_origin(origin).is_some_and(|(_, authority)| authority == *host)
}

/// Claude's servers send their site as the `Origin`. A page of that site is no exception to the check,
/// because a browser adds `Sec-Fetch-Site` too, and no script can stop it.
pub fn is_hosted_client(headers: &HeaderMap) -> bool {
    headers.get("origin").is_some_and(|origin| origin == "https://claude.ai")
        && !headers.contains_key("sec-fetch-site")
}

fn split_origin(origin: &str) -> Option<(&str, Authority)> {
    let (scheme, authority) = origin.split_once("://")?;
    Some((scheme, authority.parse().ok()?))
}

fn name_of(authority: &Authority) -> &str {
    authority.host().trim_matches(['[', ']'])
}

fn default_port(scheme: &str) -> Option<u16> {
    match scheme.to_ascii_lowercase().as_str() {
        "http" => Some(80),
        "https" => Some(443),
        _ => None,
    }
}
