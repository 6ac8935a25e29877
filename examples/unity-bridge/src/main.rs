//! An MCP server for the Unity Editor, whose tools are whatever the editor says they are.

mod catalog;
mod editor;
#[path = "../.chapplin/register.rs"]
mod register;
mod relay;
mod settings;

use anyhow::Context;
use chapplin::{Options, Server};
use register::*;
use settings::Settings;

const INSTRUCTIONS: &str = "These tools drive the user's Unity Editor. \
    If they are missing or failing, unity_status says why, and what the user must do.";

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let options = Options::default().log_json(true).read_env()?.read_args();
    let settings = Settings::read(|name| std::env::var(name).ok())?;

    let server = Server::new("unity-bridge", env!("CARGO_PKG_VERSION"));
    let handle = server.handle();
    let (editor, link) = editor::open(settings, move |tools| relay::publish(&handle, tools))
        .await
        .context("cannot listen for the editor's pushes")?;
    let server = register(server)
        .title("Unity Editor")
        .instructions(INSTRUCTIONS)
        .state(editor)
        .before_tools_list(relay::await_tools);

    // The server goes first, because it sets up the log.
    tokio::select! {
        biased;
        served = server.serve(options) => Ok(served?),
        never = link.run() => match never {},
    }
}
