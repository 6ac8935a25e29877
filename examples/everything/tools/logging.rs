//! Messages for the client's log.

use chapplin::prelude::*;

use crate::fixtures::pause;

pub fn tool() -> Tool {
    define_tool("test_tool_with_logging", run).description("Log three messages")
}

async fn run(_: (), cx: Ctx) -> Result<&'static str> {
    cx.log(LogLevel::Info, "Tool execution started").await;
    pause().await;
    cx.log(LogLevel::Info, "Tool processing data").await;
    pause().await;
    cx.log(LogLevel::Info, "Tool execution completed").await;
    Ok("Done")
}
