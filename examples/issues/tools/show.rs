//! One issue, with `show.tsx` as its view.

use chapplin::prelude::*;

use crate::issue::{Issue, Which};
use crate::store::Store;

pub fn tool() -> Tool {
    define_tool("show_issue", show)
        .title("Issue")
        .description("Show an issue with its description and comments")
        .read_only()
}

pub fn app() -> App {
    define_app().prefers_border(true)
}

async fn show(Which { number }: Which, cx: Ctx) -> Result<Issue> {
    Store::of(&cx)?.get(number).await
}
