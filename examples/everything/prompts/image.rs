//! A message with an image.

use chapplin::prelude::*;

use crate::fixtures::PIXEL;

pub fn prompt() -> Prompt {
    define_prompt("test_prompt_with_image", write).description("An image to analyze")
}

async fn write(_: (), _cx: Ctx) -> Result<Vec<PromptMessage>> {
    Ok(vec![
        PromptMessage::user(Content::image(PIXEL, "image/png")),
        PromptMessage::user("Please analyze the image above."),
    ])
}
