//! A slow call, to cancel or to shut down under.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    millis: u64,
}

/// Counts the calls of this tool.
#[derive(Default)]
pub struct Holds {
    pub running: AtomicUsize,
    pub finished: AtomicUsize,
}

/// A cancelled handler is dropped, and so is this.
struct Running<'a>(&'a Holds);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, Ordering::SeqCst);
    }
}

pub fn tool() -> Tool {
    define_tool("hold", run).description("Wait for a while")
}

async fn run(input: Input, cx: Ctx) -> Result<&'static str> {
    let holds = cx.state::<Holds>()?;
    holds.running.fetch_add(1, Ordering::SeqCst);
    let _running = Running(holds);
    cx.progress(0.0, None, "holding").await;
    tokio::time::sleep(Duration::from_millis(input.millis)).await;
    holds.finished.fetch_add(1, Ordering::SeqCst);
    Ok("Held")
}
