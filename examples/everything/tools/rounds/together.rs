//! Questions that are awaited together are sent together.

use chapplin::prelude::*;

use crate::fixtures::ask_name;

pub fn tool() -> Tool {
    define_tool("test_input_required_result_multiple_inputs", run)
        .description("Ask three things at once")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let (name, greeting, roots) = tokio::try_join!(
        ask_name(&cx, "user_name"),
        cx.sample(
            "greeting",
            Sampling::new("Generate a greeting").max_tokens(50)
        ),
        cx.roots("client_roots"),
    )?;
    Ok(format!(
        "{} {name}, with {} roots",
        greeting.text(),
        roots.len()
    ))
}
