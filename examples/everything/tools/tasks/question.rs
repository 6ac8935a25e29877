//! A question inside a task. The handler waits for the answer, and does not run again.

use chapplin::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    filename: String,
}

#[derive(Deserialize, JsonSchema)]
struct Form {
    confirm: bool,
}

pub fn tool() -> Tool {
    define_tool("confirm_delete", run)
        .description("Pretend to delete a file")
        .long_running()
}

async fn run(Input { filename }: Input, cx: Ctx) -> Result<String> {
    let answer = cx
        .elicit::<Form>("confirm", &format!("Delete {filename}?"))
        .await?;
    let confirmed = answer.accepted().is_some_and(|form| form.confirm);
    Ok(format!(
        "{} {filename}",
        if confirmed { "Deleted" } else { "Kept" }
    ))
}
