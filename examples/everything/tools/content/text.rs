//! A string is text alone.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_simple_text", run)
        .description("Return text")
        .read_only()
}

async fn run(_: (), _cx: Ctx) -> Result<&'static str> {
    Ok("This is a simple text response for testing.")
}
