//! A prompt: messages that a user asks for by name.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The code to review.
    code: String,
    /// The language that it is written in.
    language: Option<String>,
}

pub fn prompt() -> Prompt {
    define_prompt("code-review", review)
        .title("Code review")
        .description("Review a piece of code")
}

async fn review(args: Args, _cx: Ctx) -> Result<Vec<PromptMessage>> {
    let subject = match args.language {
        Some(language) => format!("{language} code"),
        None => "code".to_owned(),
    };
    let request = format!("Review this {subject}. List faults first, then style.");
    Ok(vec![PromptMessage::user(format!(
        "{request}\n\n{}",
        args.code
    ))])
}
