//! A prompt can ask too.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Form {
    context: String,
}

pub fn prompt() -> Prompt {
    define_prompt("test_input_required_result_prompt", write)
        .description("A message with context from the user")
}

async fn write(_: (), cx: Ctx) -> Result<Vec<PromptMessage>> {
    let answer = cx
        .elicit::<Form>("user_context", "What context should the prompt use?")
        .await?;
    let context = answer.accepted().map_or("none".into(), |form| form.context);
    Ok(vec![PromptMessage::user(format!("Context: {context}"))])
}
