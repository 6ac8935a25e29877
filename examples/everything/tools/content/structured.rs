//! A typed input with bounds, and a typed output.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The numbers to add.
    #[schemars(length(min = 1))]
    numbers: Vec<f64>,
    /// A name for the total.
    label: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    total: f64,
    label: Option<String>,
}

pub fn tool() -> Tool {
    define_tool("sum", run)
        .description("Add numbers")
        .read_only()
}

async fn run(input: Input, _cx: Ctx) -> Result<Output> {
    let total: f64 = input.numbers.iter().sum();
    Ok(Output {
        total,
        label: input.label,
    })
}
