//! An imported API, another MCP server and a skill, behind one key.

#[path = "../.chapplin/register.rs"]
mod register;

use std::env;

use chapplin::{ApiKeys, Server, Upstream};
use register::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let notes = env::var("NOTES_URL").unwrap_or("http://127.0.0.1:4010/mcp".into());
    let server = Server::new("gateway", env!("CARGO_PKG_VERSION"))
        .authenticate(ApiKeys::from_env("API_KEYS"))
        .proxy("notes", Upstream::http(notes))
        .search_tools();
    Ok(register(server).run().await?)
}
