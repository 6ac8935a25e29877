//! A tool that needs a scope of its own. A client that lacks it is sent back to ask for it.

use chapplin::prelude::*;
use tokio::sync::Mutex;

#[derive(Default)]
pub struct Motto(Mutex<String>);

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(length(max = 200), example = &"Measure twice")]
    motto: String,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    previous: String,
}

pub fn tool() -> Tool {
    define_tool("set_motto", set_motto)
        .description("Replace the team's motto")
        .destructive(true)
        .scopes(["motto:write"])
}

async fn set_motto(input: Input, cx: Ctx) -> Result<Output> {
    let mut motto = cx.state::<Motto>()?.0.lock().await;
    let previous = std::mem::replace(&mut *motto, input.motto);
    Ok(Output { previous })
}
