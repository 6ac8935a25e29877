//! A question before the task is made.

use chapplin::prelude::*;

use crate::fixtures::ask_name;

pub fn tool() -> Tool {
    define_tool("test_tool_with_task", run)
        .description("Ask, then work as a task")
        .asks_first()
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let name = ask_name(&cx, "user_name").await?;
    cx.start_task().await?;
    Ok(format!("Hello, {name}!"))
}
