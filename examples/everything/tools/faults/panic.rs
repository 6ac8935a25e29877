//! A handler that panics on an empty list.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    rows: Vec<i64>,
}

pub fn tool() -> Tool {
    define_tool("first_row", run).description("Return the first row")
}

async fn run(input: Input, _cx: Ctx) -> Result<i64> {
    Ok(input.rows[0])
}
