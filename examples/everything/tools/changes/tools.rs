//! A tool that comes and goes at run time.

use chapplin::prelude::*;

pub fn tool() -> Tool {
    define_tool("test_trigger_tool_change", run).description("Add the tool `extra`, or remove it")
}

async fn run(_: (), cx: Ctx) -> Result<&'static str> {
    if cx.server().remove_tool("extra") {
        return Ok("Removed");
    }
    let extra = define_tool("extra", async |_: (), _: Ctx| Ok::<_, Error>("Here"));
    cx.server()
        .add_tool(extra.description("Exist for a while"))?;
    Ok("Added")
}
