//! An ordinary tool stays one, even for a client that takes tasks.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    name: String,
}

pub fn tool() -> Tool {
    define_tool("greet", run).description("Say hello")
}

async fn run(input: Input, _cx: Ctx) -> Result<String> {
    Ok(format!("Hello, {}!", input.name))
}
