//! A prompt that comes and goes at run time.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_trigger_prompt_change", run)
        .description("Add the prompt `extra`, or remove it")
}

async fn run(_: (), cx: Ctx) -> Result<&'static str> {
    if cx.server().remove_prompt("extra") {
        return Ok("Removed");
    }
    let write = async |_: (), _: Ctx| Ok::<_, Error>(vec![PromptMessage::user("Here")]);
    cx.server()
        .add_prompt(define_prompt("extra", write).description("Exist for a while"))?;
    Ok("Added")
}
