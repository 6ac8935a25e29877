//! Generates images, keeps them in a folder, and serves them as resources.

mod backend;
mod config;
mod download;
mod image;
mod picture;
mod progress;
#[path = "../.chapplin/register.rs"]
mod register;
mod store;
#[cfg(test)]
mod tests;

use chapplin::{Options, Server};
use config::Config;
use register::*;
use store::Store;

fn server(config: Config) -> anyhow::Result<Server> {
    let store = Store::open(&config.store)?;
    let mut server = Server::new("ai-image", env!("CARGO_PKG_VERSION")).instructions(format!(
        "{} To show an image, put its resource:// URI in your answer, unchanged.",
        config.backend.profile().summary
    ));
    if let Some(public_url) = config.public_url {
        let route = download::route(store.clone());
        server = server.route(download::PATH, route).state(public_url);
    }
    Ok(register(server.state(store).state(config.backend)))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let config = Config::read(|name| std::env::var_os(name))?;
    let mut options = Options::default();
    if let Some(public_url) = &config.public_url {
        // The Host check would refuse the very links that the server hands out.
        options = options.allow_host(public_url.host());
    }
    let options = options.read_env()?.read_args();
    Ok(server(config)?.serve(options).await?)
}
