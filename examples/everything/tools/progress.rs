//! Progress reports.

use chapplin::prelude::*;

use crate::fixtures::pause;

pub fn tool() -> Tool {
    define_tool("test_tool_with_progress", run).description("Report progress three times")
}

async fn run(_: (), cx: Ctx) -> Result<&'static str> {
    cx.progress(0.0, 100.0, "started").await;
    for done in [50.0, 100.0] {
        pause().await;
        cx.progress(done, 100.0, "").await;
    }
    Ok("Done")
}
