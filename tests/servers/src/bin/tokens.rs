//! A server whose `OAuth` is set up by the JSON in `SETTINGS`.

use std::time::Duration;

use chapplin::prelude::*;
use chapplin::{Algorithm, OAuth, Server};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let settings: Value = serde_json::from_str(&std::env::var("SETTINGS")?)?;
    let text = |name: &str| settings[name].as_str();
    let seconds = |name: &str| settings[name].as_u64().map(Duration::from_secs);

    let mut oauth = OAuth::new(text("issuer").unwrap(), text("resource").unwrap())?
        .require_scopes(text("require"))?
        .request_scopes(text("request"))?;
    if let Some(audience) = text("audience") {
        oauth = oauth.audience(audience);
    }
    if let Some(url) = text("jwksUri") {
        oauth = oauth.jwks_uri(url)?;
    }
    if let Some(leeway) = seconds("leeway") {
        oauth = oauth.leeway(leeway);
    }
    if let Some(lifetime) = seconds("keyLifetime") {
        oauth = oauth.key_lifetime(lifetime);
    }
    if settings["onlyEs256"] == true {
        oauth = oauth.algorithms([Algorithm::Es256]);
    }

    let whoami = async |(): (), cx: Ctx| {
        let caller = cx.identity().unwrap();
        let scopes = caller.scopes().join(" ");
        Ok::<_, Error>(format!("{}: {scopes}", caller.subject()))
    };
    let server = Server::new("tokens", "1.0.0")
        .tool(define_tool("whoami", whoami))
        .tool(define_tool("write", whoami).scopes(["write"]))
        .authenticate(oauth);
    Ok(server.run().await?)
}
