//! A tool for administrators. The filter in `main.rs` hides it from everyone else, by its tag.

use chapplin::prelude::*;

use crate::issue;
use crate::store::Store;

#[derive(Serialize, JsonSchema)]
struct Output {
    /// The numbers of the issues that were deleted.
    deleted: Vec<u32>,
}

pub fn tool() -> Tool {
    define_tool("purge_closed", purge)
        .title("Purge closed issues")
        .description("Delete all of the team's closed issues for good")
        .destructive(true)
        .tag("admin")
}

async fn purge(_: (), cx: Ctx) -> Result<Output> {
    let deleted = Store::of(&cx)?.delete_closed().await?;
    for number in &deleted {
        cx.server().resource_updated(issue::uri(*number));
    }
    Ok(Output { deleted })
}
