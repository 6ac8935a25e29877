//! A new issue, signed with the caller's name.

use chapplin::prelude::*;

use crate::issue::{Issue, Priority};
use crate::store::Store;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// What is wrong or wanted, in one line.
    #[schemars(length(max = 200), pattern(r"\S"), example = &"The export loses its last row")]
    title: String,
    /// The description, as plain text.
    #[serde(default)]
    #[schemars(length(max = 20_000))]
    body: String,
    #[serde(default)]
    priority: Priority,
}

pub fn tool() -> Tool {
    define_tool("create_issue", create)
        .description("Open a new issue")
        .destructive(false)
        .scopes([crate::WRITE])
}

async fn create(input: Input, cx: Ctx) -> Result<Issue> {
    let (store, author) = (Store::of(&cx)?, crate::author(&cx));
    let title = input.title.trim().to_owned();
    let issue = store
        .create(title, input.body, input.priority, author)
        .await?;
    cx.server().resources_changed();
    Ok(issue)
}
