//! From a server's refusal to the endpoints of its issuer (RFC 9728 and RFC 8414).

use std::collections::HashMap;
use std::net::IpAddr;

use anyhow::{Context, Result, anyhow, bail};
use regex_lite::Regex;
use serde_json::Value;
use ureq::http::Uri;

use super::fetch;
use crate::client::{self, items, text};

/// The parameters of a `WWW-Authenticate` header.
pub struct Challenge(HashMap<String, String>);

pub(super) struct Issuer {
    pub name: String,
    pub authorization_endpoint: String,
    pub token_endpoint: String,
    pub registration_endpoint: Option<String>,
    pub sends_iss: bool,
    /// What to ask it for.
    pub resource: String,
    pub scope: String,
}

impl Challenge {
    pub fn read(header: &str) -> Self {
        let parameter = Regex::new(r#"([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))"#);
        let parameter = parameter.expect("the pattern is valid");
        let pairs = parameter.captures_iter(header).map(|found| {
            let value = found.get(2).or(found.get(3)).map_or("", |it| it.as_str());
            (found[1].to_ascii_lowercase(), value.to_owned())
        });
        Self(pairs.collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Whether the server takes OAuth tokens, and not some key of its own.
    pub fn is_oauth(&self, url: &str) -> bool {
        self.get("resource_metadata").is_some() || resource_metadata(url, self).is_ok()
    }
}

pub(super) fn find_issuer(url: &str, challenge: &Challenge) -> Result<Issuer> {
    let server = trusted(url, url)?;
    let resource = resource_metadata(url, challenge)?;
    // Otherwise a server could collect a token that is good at another.
    let resource_url = trusted(text(&resource["resource"]), url)?;
    let own_path = format!("{}/", server.path().trim_end_matches('/'));
    if !origin(&resource_url).eq_ignore_ascii_case(&origin(&server))
        || !own_path.starts_with(&format!("{}/", resource_url.path().trim_end_matches('/')))
    {
        bail!("the server at {url} takes tokens for {resource_url}: use that URL, if you trust it");
    }

    let name = text(&resource["authorization_servers"][0]);
    let issuer = trusted(name, url).context("the server names no usable issuer")?;
    let (base, path) = (origin(&issuer), issuer.path().trim_end_matches('/'));
    let locations = [
        format!("{base}/.well-known/oauth-authorization-server{path}"),
        format!("{base}/.well-known/openid-configuration{path}"),
        format!("{base}{path}/.well-known/openid-configuration"),
    ];
    let metadata = first_of(&locations, |document| document["issuer"] == name)?;
    let lists = |field: &str, item: &str| items(&metadata[field]).iter().any(|it| it == item);
    if !lists("code_challenge_methods_supported", "S256") {
        bail!("{name} does not advertise PKCE with S256, so it is not safe to sign in there");
    }

    let mut scopes: Vec<_> = match challenge.get("scope") {
        Some(scope) => scope.split_whitespace().collect(),
        None => items(&resource["scopes_supported"]).iter().map(text).collect(),
    };
    // With no scope an issuer grants its default, which naming this one alone would replace.
    if !scopes.is_empty() && lists("scopes_supported", "offline_access") {
        scopes.push("offline_access");
    }
    let endpoint = |field: &str| {
        let found = trusted(text(&metadata[field]), url);
        found.map(|it| it.to_string()).with_context(|| format!("{name} has no usable `{field}`"))
    };
    Ok(Issuer {
        name: name.to_owned(),
        authorization_endpoint: endpoint("authorization_endpoint")?,
        token_endpoint: endpoint("token_endpoint")?,
        registration_endpoint: endpoint("registration_endpoint").ok(),
        sends_iss: metadata["authorization_response_iss_parameter_supported"] == true,
        resource: text(&resource["resource"]).to_owned(),
        scope: scopes.join(" "),
    })
}

fn resource_metadata(url: &str, challenge: &Challenge) -> Result<Value> {
    let server = trusted(url, url)?;
    let root = format!("{}/.well-known/oauth-protected-resource", origin(&server));
    let locations = match challenge.get("resource_metadata") {
        Some(named) => vec![trusted(named, url)?.to_string()],
        None => vec![format!("{root}{}", server.path().trim_end_matches('/')), root],
    };
    first_of(&locations, |document| document["authorization_servers"].is_array())
}

fn first_of(locations: &[String], is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
    let mut failures = Vec::new();
    for location in locations {
        match fetch(location, None) {
            Ok(document) if is_wanted(&document) => return Ok(document),
            Ok(_) => failures.push(format!("{location} describes something else")),
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    failures.dedup();
    bail!("cannot find how to sign in: {}", failures.join("; "))
}

/// A URL that `server` may send us or a browser to. Only a server on loopback may name loopback.
fn trusted(url: &str, server: &str) -> Result<Uri> {
    let is_loopback = |uri: &Uri| {
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
    };
    let is_trusted = |uri: &Uri| match is_loopback(uri) {
        true => server.parse().is_ok_and(|server| is_loopback(&server)),
        false => uri.scheme_str() == Some("https"),
    };
    let is_plain = url.bytes().all(|c| c.is_ascii_graphic() && !b"\"\\".contains(&c));
    let uri = client::parse_url(url).ok().filter(|uri| is_plain && is_trusted(uri));
    uri.ok_or_else(|| anyhow!("{url:?} is no URL to sign in through: it must have https"))
}

fn origin(uri: &Uri) -> String {
    let authority = uri.authority().map_or("", |it| it.as_str());
    format!("{}://{authority}", uri.scheme_str().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_may_quote_anything() {
        let header = r#"Bearer error=invalid_token, error_description="no \"scope=x\", sorry", Scope = "a b""#;
        let challenge = Challenge::read(header);
        assert_eq!(challenge.get("error"), Some("invalid_token"));
        assert_eq!(challenge.get("scope"), Some("a b"));
    }

    #[test]
    fn a_server_cannot_send_us_anywhere_unsafe() {
        let (remote, local) = ("https://mcp.example.test/mcp", "http://127.0.0.1:1/mcp");
        for (url, server, is_trusted) in [
            ("https://login.example.test/authorize", remote, true),
            ("http://localhost:2/authorize", local, true),
            ("http://localhost:2/authorize", remote, false),
            ("http://login.example.test/authorize", local, false),
            ("file://localhost/program", local, false),
            ("https://login.example.test/\"", local, false),
        ] {
            assert_eq!(trusted(url, server).is_ok(), is_trusted, "{url} from {server}");
        }
    }
}
