//! An issue tracker for several teams on SQLite, served over MCP from an axum app of its own.

mod audit;
mod database;
mod error;
mod issue;
#[path = "../.chapplin/register.rs"]
mod register;
mod store;
#[cfg(test)]
mod tests;
mod web;

use anyhow::Context;
use chapplin::pipeline::{Definition, RateLimit};
use chapplin::{ApiKeys, Ctx, Server, Verifier};
use database::Database;
use error::TrackerError;
use register::*;
use store::Store;

/// The scope of the tools that change something. Any key may read.
const WRITE: &str = "issues:write";
const CALLS_PER_MINUTE: u32 = 600;

fn server(database: Database, keys: impl Verifier) -> Server {
    let app = web::app(Store::new(&database, ""));
    let server = Server::new("issues", env!("CARGO_PKG_VERSION"))
        .title("Issue tracker")
        .instructions("Search with list_issues before you create an issue: it may be known.")
        .state(database)
        .authenticate(keys)
        // The audit is outermost, so it also records what the rate limit refuses.
        .around(audit::audit)
        .around(RateLimit::per_minute(CALLS_PER_MINUTE))
        .filter(may_see)
        .expose_with(TrackerError::explain)
        .mount(|mcp| app.merge(mcp));
    register(server)
}

fn may_see(definition: &Definition, cx: &Ctx) -> bool {
    let is_admin = cx.identity().is_some_and(|it| it.has_scope("issues:admin"));
    is_admin || !definition.has_tag("admin")
}

/// Who signs a new issue or comment. Over stdio no key is sent.
fn author(cx: &Ctx) -> String {
    let caller = cx.identity();
    caller.map_or("local", |it| it.subject()).to_owned()
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let path = std::env::var_os("ISSUES_DB").unwrap_or("issues.db".into());
    let database =
        Database::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
    // With no `?`, missing keys stop HTTP alone: `--stdio` needs none.
    let keys = ApiKeys::from_env("ISSUES_KEYS");
    Ok(server(database, keys).run().await?)
}
