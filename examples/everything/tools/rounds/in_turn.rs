//! A second question that depends on the first answer.

use chapplin::prelude::*;

use crate::fixtures::ask_name;

#[derive(Deserialize, JsonSchema)]
struct Form {
    color: String,
}

pub fn tool() -> Tool {
    define_tool("test_input_required_result_multi_round", run).description("Ask two things in turn")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let name = ask_name(&cx, "step1").await?;
    let message = format!("What is your favourite colour, {name}?");
    let answer = cx.elicit::<Form>("step2", &message).await?.accepted();
    Ok(format!(
        "{name} likes {}",
        answer.map_or("nothing".into(), |form| form.color)
    ))
}
