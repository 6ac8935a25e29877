//! A tool's error completes its task, with `isError`. This one runs only as a task.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("failing_job", run)
        .description("Fail inside a task")
        .task_only()
}

async fn run(_: (), _cx: Ctx) -> Result<()> {
    Err(Error::msg("the job went wrong"))
}
