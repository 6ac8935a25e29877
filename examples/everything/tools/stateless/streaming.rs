//! A question after the response has begun to stream.

use chapplin::prelude::*;

use crate::fixtures::ask_name;

pub fn tool() -> Tool {
    define_tool("test_streaming_elicitation", run).description("Report progress, then ask")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    cx.progress(0.0, None, "about to ask").await;
    Ok(format!("Hello, {}!", ask_name(&cx, "user_name").await?))
}
