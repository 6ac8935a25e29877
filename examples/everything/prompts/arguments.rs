//! Arguments, one of them with suggestions.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The first argument.
    arg1: String,
    /// The second argument.
    arg2: String,
}

pub fn prompt() -> Prompt {
    define_prompt("test_prompt_with_arguments", write)
        .description("A message with two arguments")
        .complete("arg1", complete)
}

async fn write(Args { arg1, arg2 }: Args, _cx: Ctx) -> Result<Vec<PromptMessage>> {
    let text = format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'");
    Ok(vec![PromptMessage::user(text)])
}

async fn complete(typed: Partial, _cx: Ctx) -> Result<Vec<String>> {
    Ok(typed.filter(["paris", "park", "party", "river"]))
}
