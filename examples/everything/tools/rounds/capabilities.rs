//! Asking only what the client can answer.

use chapplin::prelude::*;

use crate::fixtures::ask_name;

pub fn tool() -> Tool {
    define_tool("test_input_required_result_capabilities", run)
        .description("Get a name in whatever way works")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    if cx.can_elicit() {
        ask_name(&cx, "user_name").await
    } else if cx.can_sample() {
        Ok(cx.sample("invented_name", "Invent a name").await?.text())
    } else {
        Ok("stranger".into())
    }
}
