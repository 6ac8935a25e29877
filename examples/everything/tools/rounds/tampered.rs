//! A changed state never reaches the handler.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_input_required_result_tampered_state", run)
        .description("Ask for a yes or a no")
}

async fn run(_: (), cx: Ctx) -> Result<bool> {
    cx.confirm("confirm", "Go on?").await
}
