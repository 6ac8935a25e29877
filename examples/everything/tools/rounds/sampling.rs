//! One sampling.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_input_required_result_sampling", run)
        .description("Ask the model for a capital")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let request = Sampling::new("What is the capital of France?").max_tokens(100);
    Ok(cx.sample("capital_question", request).await?.text())
}
