//! A server that uses all of MCP: the fixtures of the official conformance runner, and some faults.

mod fixtures;
#[path = "../.chapplin/register.rs"]
mod register;

use chapplin::Server;
use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let server = Server::new("everything", env!("CARGO_PKG_VERSION"))
        .title("Everything")
        .instructions("Each definition shows one part of the protocol.")
        .state(tools::faults::hold::Holds::default());
    Ok(register(server).run().await?)
}
