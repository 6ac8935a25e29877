//! A sound, from its bytes.

use chapplin::prelude::*;

use crate::fixtures::SILENCE;

pub fn tool() -> Tool {
    define_tool("test_audio_content", run).description("Return a sound")
}

async fn run(_: (), _cx: Ctx) -> Result<Reply> {
    Ok(Reply::new(()).content(Content::audio(SILENCE, "audio/wav")))
}
