//! A server that leaves signing in to an OAuth authorization server.

#[path = "../.chapplin/register.rs"]
mod register;

use std::env;

use anyhow::Context;
use chapplin::{OAuth, Server};
use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let issuer = env::var("OAUTH_ISSUER").context("set OAUTH_ISSUER to your issuer's URL")?;
    let resource = env::var("OAUTH_RESOURCE").unwrap_or("http://127.0.0.1:3000/mcp".into());
    let server = Server::new("oauth", env!("CARGO_PKG_VERSION"))
        .state(tools::motto::Motto::default())
        .authenticate(OAuth::new(&issuer, &resource)?.require_scopes(["profile:read"])?);
    Ok(register(server).run().await?)
}
