//! Closing and reopening.

use chapplin::prelude::*;

use crate::issue::{self, Issue, Status};
use crate::store::Store;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The issue's number.
    number: u32,
    status: Status,
}

pub fn tool() -> Tool {
    define_tool("set_status", set_status)
        .description("Close or reopen an issue")
        .destructive(false)
        .idempotent()
        .scopes([crate::WRITE])
}

async fn set_status(Input { number, status }: Input, cx: Ctx) -> Result<Issue> {
    let store = Store::of(&cx)?;
    let issue = store.update(number, Some(status), None).await?;
    cx.server().resource_updated(issue::uri(number));
    cx.server().resources_changed();
    Ok(issue)
}
