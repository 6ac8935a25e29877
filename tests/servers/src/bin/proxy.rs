//! A proxy for the upstreams in `UPSTREAMS`: a JSON object of prefixes, each with a URL or a command.

use std::collections::BTreeMap;
use std::env;

use chapplin::pipeline::{Call, Next};
use chapplin::prelude::*;
use chapplin::{ApiKeys, Server, Upstream};

#[derive(Deserialize)]
#[serde(untagged)]
enum Address {
    Url(String),
    Command(Vec<String>),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut server = Server::new("proxy", "1.0.0")
        .tool(define_tool("local", async |(), _| Result::<_>::Ok("here")))
        .filter(|definition, _| !definition.has_tag("hidden"))
        .around(async |call: Call, next: Next| match call.arguments().get("message") {
            Some(message) if message == "forbidden" => {
                Err(Error::forbidden("the middleware says no"))
            }
            _ => next.run(call).await,
        });
    if env::var("API_KEYS").is_ok() {
        server = server.authenticate(ApiKeys::from_env("API_KEYS"));
    }
    let upstreams: BTreeMap<String, Address> = serde_json::from_str(&env::var("UPSTREAMS")?)?;
    for (prefix, address) in upstreams {
        let upstream = match address {
            Address::Url(url) => Upstream::http(url).header("x-key", "the proxy's"),
            Address::Command(words) => Upstream::command(&words[0], &words[1..]).env("GIVEN", "1"),
        };
        let upstream = match prefix.as_str() {
            "scoped" => upstream.scopes(["admin"]),
            "narrow" => upstream.max_calls(1),
            _ => upstream,
        };
        server = server.proxy(&prefix, upstream);
    }
    Ok(server.run().await?)
}
