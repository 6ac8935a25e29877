//! The client's roots.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_input_required_result_list_roots", run).description("List the roots")
}

async fn run(_: (), cx: Ctx) -> Result<String> {
    let roots = cx.roots("client_roots").await?;
    let uris: Vec<_> = roots.into_iter().map(|root| root.uri).collect();
    Ok(format!("Roots: {}", uris.join(", ")))
}
