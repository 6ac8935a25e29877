//! A log message goes only to a client that wants its level.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_logging_tool", run).description("Log at two levels")
}

async fn run(_: (), cx: Ctx) -> Result<&'static str> {
    cx.log(LogLevel::Debug, "A detail").await;
    cx.log(LogLevel::Warning, json!({ "disk": "nearly full" }))
        .await;
    Ok("Done")
}
