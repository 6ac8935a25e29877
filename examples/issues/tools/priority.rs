//! An app-only tool: people rank issues, in the views, so hosts do not offer it to the model.

use chapplin::prelude::*;

use crate::issue::{self, Issue, Priority};
use crate::store::Store;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The issue's number.
    number: u32,
    priority: Priority,
}

pub fn tool() -> Tool {
    define_tool("set_priority", set_priority)
        .description("Change an issue's priority")
        .destructive(false)
        .idempotent()
        // Visibility is a wish to the host. The scope is what protects the tool.
        .visibility([Visibility::App])
        .scopes([crate::WRITE])
}

async fn set_priority(Input { number, priority }: Input, cx: Ctx) -> Result<Issue> {
    let store = Store::of(&cx)?;
    let issue = store.update(number, None, Some(priority)).await?;
    cx.server().resource_updated(issue::uri(number));
    Ok(issue)
}
