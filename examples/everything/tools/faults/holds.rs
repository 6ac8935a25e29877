//! What became of the calls of `hold`.

use std::sync::atomic::Ordering;

use chapplin::prelude::*;

#[derive(Serialize, JsonSchema)]
struct Output {
    running: usize,
    finished: usize,
}

pub fn tool() -> Tool {
    define_tool("holds", run)
        .description("Count the calls of hold")
        .read_only()
}

async fn run(_: (), cx: Ctx) -> Result<Output> {
    let holds = cx.state::<super::hold::Holds>()?;
    Ok(Output {
        running: holds.running.load(Ordering::SeqCst),
        finished: holds.finished.load(Ordering::SeqCst),
    })
}
