//! An error for the caller.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_error_handling", run).description("Always fail")
}

async fn run(_: (), _cx: Ctx) -> Result<()> {
    Err(Error::msg(
        "This tool intentionally returns an error for testing",
    ))
}
