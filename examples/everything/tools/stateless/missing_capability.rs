//! A question that the client may be unable to answer.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_missing_capability", run).description("Need sampling")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    Ok(cx.sample("greeting", "Say hello").await?.text())
}
