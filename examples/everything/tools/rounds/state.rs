//! The runtime checks the state before a handler runs again.

use chapplin::prelude::*;

use crate::fixtures::report;

#[derive(Deserialize, Serialize, JsonSchema)]
struct Form {
    ok: bool,
}

pub fn tool() -> Tool {
    define_tool("test_input_required_result_request_state", run)
        .description("Ask for a confirmation")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let answer = cx.elicit::<Form>("confirm", "Please confirm").await?;
    Ok(format!("state-ok, {}", report(answer)))
}
