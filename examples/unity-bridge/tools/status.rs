//! The one tool that is the bridge's own, and so is there without an editor.

use chapplin::prelude::*;

use crate::editor::{Editor, Status};

pub const NAME: &str = "unity_status";

#[derive(Serialize, JsonSchema)]
struct Output {
    summary: String,
    /// What the user must do, if anything.
    advice: Option<&'static str>,
    #[serde(flatten)]
    status: Status,
}

pub fn tool() -> Tool {
    define_tool(NAME, status)
        .title("Unity status")
        .description(
            "Show whether the Unity Editor is connected, what the user must do if it is not, \
             and the recent events",
        )
        .read_only()
}

pub fn app() -> App {
    define_app().prefers_border(true)
}

async fn status(_: (), cx: Ctx) -> Result<Output> {
    let status = cx.state::<Editor>()?.status();
    Ok(Output {
        summary: status.summary(),
        advice: status.advice(),
        status,
    })
}
