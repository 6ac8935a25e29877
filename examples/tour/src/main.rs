//! A tour of chapplin: tools, a view, a resource and a prompt.

#[path = "../.chapplin/register.rs"]
mod register;
#[cfg(test)]
mod tests;

use chapplin::Server;
use register::*;

fn server() -> Server {
    register(Server::new("tour", env!("CARGO_PKG_VERSION")))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    Ok(server().run().await?)
}
