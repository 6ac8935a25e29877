//! An update notice for subscribers.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    uri: String,
}

pub fn tool() -> Tool {
    define_tool("touch", run).description("Announce that a resource changed")
}

async fn run(input: Input, cx: Ctx) -> Result<()> {
    cx.server().resource_updated(input.uri);
    Ok(())
}
