//! A link to a resource that the client may read.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("link", run).description("Return a resource link")
}

async fn run(_: (), _cx: Ctx) -> Result<Reply> {
    let link = ResourceLink::new("static-binary", "test://static-binary").mime_type("image/png");
    Ok(Reply::new(()).content(link))
}
