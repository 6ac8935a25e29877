//! A server whose `OAuth` is set up by the JSON in `SETTINGS`.

use std::time::Duration;

use chapplin::prelude::*;
use chapplin::{Algorithm, OAuth, Server};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let settings: Value = serde_json::from_str(&std::env::var("SETTINGS")?)?;
    let text = |name: &str| settings[name].as_str();
    let seconds = |name: &str| settings[name].as_u64().map(Duration::from_secs);

    let (issuer, resource) = (text("issuer").unwrap(), text("resource").unwrap());
    let oauth = match text("preset") {
        Some("entra") => OAuth::entra(issuer, text("clientId").unwrap(), resource),
        Some("auth0") => OAuth::auth0(issuer, resource),
        Some("keycloak") => OAuth::keycloak(issuer, resource),
        Some("clerk") => OAuth::clerk(issuer, resource),
        Some("supabase") => OAuth::supabase(issuer, resource),
        Some("workos") => OAuth::workos(issuer, resource),
        _ => OAuth::new(issuer, resource),
    };
    let mut oauth = oauth?.require_scopes(text("require"))?.request_scopes(text("request"))?;
    for (broad, narrow) in settings["implies"].as_object().into_iter().flatten() {
        oauth = oauth.scope_implies(broad, narrow.as_str());
    }
    if let Some((id, secret)) = text("clientId").zip(text("clientSecret")) {
        oauth = match text("introspectAt") {
            Some(url) => oauth.introspect_at(url, id, secret)?,
            None => oauth.introspect(id, secret)?,
        };
    }
    if settings["resourceAudienceOnly"] == true {
        oauth = oauth.resource_audience_only();
    }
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
