//! Sending the user to a page.

use chapplin::prelude::*;

use crate::fixtures::report;

pub fn tool() -> Tool {
    define_tool("sign_in", run).description("Ask the user to open a page")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let answer = cx
        .elicit_url("page", "Sign in to go on", "https://example.com/sign-in")
        .await?;
    Ok(report(answer))
}
