//! Searching. `list.tsx` shows the result, and calls this again as the user filters.

use chapplin::prelude::*;

use crate::issue::{Counts, Status, Summary};
use crate::store::{PAGE, Store};

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(default)]
    status: Status,
    /// Text that the title or the description must hold.
    #[serde(default)]
    #[schemars(length(max = 200))]
    search: String,
    /// How many issues to pass over: the `next` of an earlier result.
    #[serde(default)]
    skip: u32,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    issues: Vec<Summary>,
    /// Of all the team's issues, whatever the search.
    counts: Counts,
    /// The `skip` for the next page, if this one is full.
    next: Option<u32>,
}

pub fn tool() -> Tool {
    define_tool("list_issues", list)
        .title("Issues")
        .description("List or search issues, the most urgent first")
        .read_only()
}

pub fn app() -> App {
    define_app().prefers_border(true)
}

async fn list(input: Input, cx: Ctx) -> Result<Output> {
    let store = Store::of(&cx)?;
    let issues = store.search(input.status, input.search, input.skip).await?;
    Ok(Output {
        next: (issues.len() == PAGE as usize).then(|| input.skip + PAGE),
        counts: store.counts().await?,
        issues,
    })
}
