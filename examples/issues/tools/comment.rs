//! A comment, signed with the caller's name.

use chapplin::prelude::*;

use crate::issue::{self, Issue};
use crate::store::Store;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The issue's number.
    number: u32,
    /// The comment, as plain text.
    #[schemars(length(max = 20_000), pattern(r"\S"))]
    text: String,
}

pub fn tool() -> Tool {
    define_tool("add_comment", comment)
        .description("Comment on an issue")
        .destructive(false)
        .scopes([crate::WRITE])
}

async fn comment(Input { number, text }: Input, cx: Ctx) -> Result<Issue> {
    let store = Store::of(&cx)?;
    let issue = store.comment(number, text, crate::author(&cx)).await?;
    cx.server().resource_updated(issue::uri(number));
    Ok(issue)
}
