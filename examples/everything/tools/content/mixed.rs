//! Several kinds of block in one reply.

use chapplin::prelude::*;

use crate::fixtures::PIXEL;

pub fn tool() -> Tool {
    define_tool("test_multiple_content_types", run)
        .description("Return text, an image and a resource")
}

async fn run(_: (), _cx: Ctx) -> Result<Reply> {
    let data = Contents::json(&json!({ "test": "data", "value": 123 }))?;
    Ok(Reply::new(())
        .text("Multiple content types test:")
        .content(Content::image(PIXEL, "image/png"))
        .content(Content::resource("test://mixed-content-resource", data)))
}
