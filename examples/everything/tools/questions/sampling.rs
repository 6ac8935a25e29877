//! A question to the client's model.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    prompt: String,
}

pub fn tool() -> Tool {
    define_tool("test_sampling", run).description("Pass a prompt to the model")
}

async fn run(input: Input, cx: Ctx) -> Result<String> {
    let request = Sampling::new(input.prompt).max_tokens(100);
    Ok(format!(
        "LLM response: {}",
        cx.sample("reply", request).await?.text()
    ))
}
