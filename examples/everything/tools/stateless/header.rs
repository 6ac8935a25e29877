//! An argument that 2026 clients repeat in a header, for proxies to route by.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(extend("x-mcp-header" = "Region"))]
    region: String,
}

pub fn tool() -> Tool {
    define_tool("region", run).description("Name a region")
}

async fn run(input: Input, _cx: Ctx) -> Result<String> {
    Ok(format!("Served in {}", input.region))
}
