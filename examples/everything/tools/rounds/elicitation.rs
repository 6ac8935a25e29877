//! One form.

use chapplin::prelude::*;

use crate::fixtures::ask_name;

pub fn tool() -> Tool {
    define_tool("test_input_required_result_elicitation", run)
        .description("Ask for a name, and greet")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    Ok(format!("Hello, {}!", ask_name(&cx, "user_name").await?))
}
