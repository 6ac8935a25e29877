//! An MCP server that buys the weather from a paid API. Its own wallet pays, not the MCP client.

mod buyer;
#[path = "../.chapplin/register.rs"]
mod register;
mod settings;
#[cfg(test)]
mod tests;

use axum::{Json, routing::get};
use buyer::Buyer;
use chapplin::{Options, Server};
use register::*;
use serde_json::json;
use settings::Settings;
use x402_weather::env::Env;

const NAME: &str = "mcpserver";

fn server(settings: Settings) -> anyhow::Result<Server> {
    let health = async || Json(json!({ "status": "ok", "service": NAME }));
    let server = Server::new(NAME, env!("CARGO_PKG_VERSION"))
        .title("Paid weather")
        .state(Buyer::new(settings)?)
        .route("/", get(health));
    Ok(register(server))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let options = Options::default()
        .allow_origin("https://chatgpt.com")
        .allow_origin("https://chat.openai.com")
        .read_env()?
        .read_args();
    let settings = Settings::read(&Env::of_process())?;
    Ok(server(settings)?.serve(options).await?)
}
