//! A server whose users sign in with the identity provider that they already have.

#[path = "../.chapplin/register.rs"]
mod register;

use std::env;

use anyhow::Context;
use chapplin::{Identity, OAuth, Server, SignIn};
use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let resource = env::var("OAUTH_RESOURCE").unwrap_or("http://127.0.0.1:3000/mcp".into());
    let server =
        Server::new("oauth", env!("CARGO_PKG_VERSION")).state(tools::motto::Motto::default());
    let server = match env::var("OAUTH_CLIENT_ID") {
        Ok(client_id) => server.authenticate(sign_in(&client_id, &resource)?),
        Err(_) => server.authenticate(oauth(&resource)?),
    };
    Ok(register(server).run().await?)
}

/// This server issues the tokens, and the provider only says who each person is.
fn sign_in(client_id: &str, resource: &str) -> anyhow::Result<SignIn> {
    let secret = env::var("OAUTH_CLIENT_SECRET").context("set OAUTH_CLIENT_SECRET")?;
    let allowed = env::var("ALLOWED_USERS").context("set ALLOWED_USERS to who may enter")?;
    let sign_in = match (env::var("OAUTH_ISSUER"), env::var("GITHUB_URL")) {
        (Ok(issuer), _) => SignIn::oidc(&issuer, client_id, &secret, resource)?,
        (_, Ok(url)) => SignIn::github_enterprise(&url, client_id, &secret, resource)?,
        _ => SignIn::github(client_id, &secret, resource)?,
    };
    Ok(sign_in
        .scopes(["profile:read", "motto:write"])
        .allow(move |who| allowed.split(',').any(|name| is_named(who, name.trim()))))
}

/// Anyone can put any address in their profile, so only a verified one counts.
fn is_named(who: &Identity, name: &str) -> bool {
    let has_email = who.claim("email").is_some_and(|email| email == name)
        && who
            .claim("email_verified")
            .is_some_and(|verified| verified == true);
    who.subject() == name || has_email
}

/// The provider issues the tokens, and this server only checks them.
fn oauth(resource: &str) -> anyhow::Result<OAuth> {
    let issuer = env::var("OAUTH_ISSUER").context("set OAUTH_CLIENT_ID or OAUTH_ISSUER")?;
    Ok(OAuth::new(&issuer, resource)?.require_scopes(["profile:read"])?)
}
