//! No arguments.

use chapplin::prelude::*;

pub fn prompt() -> Prompt {
    define_prompt("test_simple_prompt", write).description("A fixed message")
}

async fn write(_: (), _cx: Ctx) -> Result<Vec<PromptMessage>> {
    Ok(vec![PromptMessage::user(
        "This is a simple prompt for testing.",
    )])
}
