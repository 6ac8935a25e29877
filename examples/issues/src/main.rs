//! A small issue tracker on SQLite, served over MCP from an axum app of its own.

mod issue;
#[path = "../.chapplin/register.rs"]
mod register;
mod store;
#[cfg(test)]
mod tests;
mod web;

use anyhow::Context;
use chapplin::{ApiKeys, Ctx, Server, Verifier};
use register::*;
use store::Store;

/// The scope of the tools that change something. Any key may read.
const WRITE: &str = "issues:write";

fn server(store: Store, keys: impl Verifier) -> Server {
    let app = web::app(store.clone());
    let server = Server::new("issues", env!("CARGO_PKG_VERSION"))
        .title("Issue tracker")
        .instructions("Search with list_issues before you create an issue: it may be known.")
        .state(store)
        .authenticate(keys)
        .mount(|mcp| app.merge(mcp));
    register(server)
}

/// Who signs a new issue or comment. Over stdio no key is sent.
fn author(cx: &Ctx) -> String {
    let caller = cx.identity();
    caller.map_or("local", |it| it.subject()).to_owned()
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let path = std::env::var_os("ISSUES_DB").unwrap_or("issues.db".into());
    let store = Store::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
    // With no `?`, missing keys stop HTTP alone: `--stdio` needs none.
    let keys = ApiKeys::from_env("ISSUES_KEYS");
    Ok(server(store, keys).run().await?)
}
