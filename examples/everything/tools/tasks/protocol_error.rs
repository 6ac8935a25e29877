//! Only a JSON-RPC error ends a task as `failed`.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("protocol_error_job", run)
        .description("End a task as failed")
        .long_running()
}

async fn run(_: (), _cx: Ctx) -> Result<()> {
    Err(Error::rpc(-32603, "the job could not be run"))
}
