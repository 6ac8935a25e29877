//! An image, from its bytes.

use chapplin::prelude::*;

use crate::fixtures::PIXEL;

pub fn tool() -> Tool {
    define_tool("test_image_content", run).description("Return an image")
}

async fn run(_: (), _cx: Ctx) -> Result<Reply> {
    Ok(Reply::new(()).content(Content::image(PIXEL, "image/png")))
}
