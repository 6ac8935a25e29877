//! A typed form.

use chapplin::prelude::*;

use crate::fixtures::report;

#[derive(Deserialize, JsonSchema)]
struct Input {
    message: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Form {
    /// Your user name.
    username: String,
    /// Your email address.
    email: String,
}

pub fn tool() -> Tool {
    define_tool("test_elicitation", run).description("Ask for a user name and an address")
}

async fn run(input: Input, cx: Ctx) -> Result<String> {
    let answer = cx.elicit::<Form>("user", &input.message).await?;
    Ok(format!("User response: {}", report(answer)))
}
