//! A resource within a reply.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_embedded_resource", run).description("Return an embedded resource")
}

async fn run(_: (), _cx: Ctx) -> Result<Reply> {
    let contents = Contents::text("This is an embedded resource content.");
    Ok(Reply::new(()).content(Content::resource("test://embedded-resource", contents)))
}
