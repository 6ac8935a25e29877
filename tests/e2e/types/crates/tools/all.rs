//! Read by `chapplin gen`, and never compiled.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("all", run).description("Gives back what it gets")
}

async fn run(input: crate::All, _: Ctx) -> Result<crate::All> {
    Ok(input)
}
