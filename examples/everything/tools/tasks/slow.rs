//! A long call that any client can finish.

use std::time::Duration;

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    seconds: u32,
    label: Option<String>,
}

pub fn tool() -> Tool {
    define_tool("slow_compute", run)
        .description("Count some seconds")
        .long_running()
        .idempotent()
}

async fn run(Input { seconds, label }: Input, cx: Ctx) -> Result<String> {
    for done in 0..seconds {
        cx.progress(done.into(), f64::from(seconds), "").await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Ok(format!(
        "Computed {} in {seconds}s",
        label.as_deref().unwrap_or("nothing")
    ))
}
