//! A server whose `SignIn` is set up by the JSON in `SETTINGS`.

use std::time::Duration;

use chapplin::pipeline::{Call, Next, Outcome};
use chapplin::prelude::*;
use chapplin::{Identity, Server, SignIn, View};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let settings: Value = serde_json::from_str(&std::env::var("SETTINGS")?)?;
    let text = |name: &str| settings[name].as_str();
    let seconds = |name: &str| settings[name].as_u64().map(Duration::from_secs);

    let [url, id, secret, resource] =
        ["url", "clientId", "clientSecret", "resource"].map(|name| text(name).unwrap());
    let sign_in = match text("kind") {
        Some("github") => SignIn::github_enterprise(url, id, secret, resource),
        _ => SignIn::oidc(url, id, secret, resource),
    };
    let is_named = |who: &Identity, name: &str| who.claim("name").is_some_and(|it| it == name);
    let mut sign_in = sign_in?
        .scopes(["read", "write"])
        .scope_if("admin", move |who| {
            assert!(!is_named(who, "Odd"), "a careless rule");
            is_named(who, "Boss")
        })
        .scope_implies("admin", ["purge"])
        .provider_scopes(text("providerScopes").unwrap_or_default().split_whitespace());
    if settings["noRule"] != true {
        sign_in = sign_in.allow(move |who| !is_named(who, "Banned"));
        sign_in = sign_in.allow_async(move |who| async move {
            if is_named(&who, "Unlucky") {
                Err(Error::msg("the database is down"))
            } else {
                Ok(true)
            }
        });
        // Each is within a rule's time limit, and together they are over a refresh's.
        for _ in 0..4 {
            sign_in = sign_in.allow_async(move |who| async move {
                if is_named(&who, "Slow") {
                    tokio::time::sleep(Duration::from_secs(7)).await;
                }
                Ok(true)
            });
        }
    }
    if let Some(lifetime) = seconds("tokenLifetime") {
        sign_in = sign_in.token_lifetime(lifetime);
    }
    if let Some(lifetime) = seconds("idleLifetime") {
        sign_in = sign_in.idle_lifetime(lifetime);
    }
    if let Some(grace) = seconds("refreshGrace") {
        sign_in = sign_in.refresh_grace(grace);
    }
    if let Some(host) = text("privateClientHost") {
        sign_in = sign_in.private_client_host(host);
    }
    if settings["documents"] == false {
        sign_in = sign_in.without_client_documents();
    }
    for (name, value) in settings["parameters"].as_object().into_iter().flatten() {
        sign_in = sign_in.provider_parameter(name, value.as_str().unwrap());
    }

    let whoami = async |(): (), cx: Ctx| {
        let Some(caller) = cx.identity() else { return Ok("nobody".into()) };
        chapplin::tracing::info!(?caller, "a careless log line");
        Ok::<_, Error>(format!("{}: {}", caller.subject(), caller.scopes().join(" ")))
    };
    let claims = async |(): (), cx: Ctx| {
        let names = ["login", "name", "email", "email_verified", "orgs", "hd", "client_name"];
        let found = names.map(|name| Some((name, cx.identity()?.claim(name)?)));
        Ok::<_, Error>(
            Value::from_iter(found.into_iter().flatten().map(|(k, v)| (k, v.clone()))).to_string(),
        )
    };
    // Backwards, so that a test can still search all traffic for the token itself.
    let provider_token = async |(): (), cx: Ctx| {
        let token = cx.identity().unwrap().provider_token().await?;
        chapplin::tracing::info!(?token, "a careless log line");
        Ok::<_, Error>(token.secret().chars().rev().collect::<String>())
    };
    let slow = async |(): (), _| {
        chapplin::tracing::info!("the slow tool starts");
        tokio::time::sleep(Duration::from_secs(4)).await;
        Ok::<_, Error>("slowly done".to_owned())
    };
    let server = Server::new("wiki", "1.0.0")
        .tool(define_tool("whoami", whoami))
        .tool(define_tool("slow", slow).long_running())
        .tool(define_tool("claims", claims))
        .tool(define_tool("provider_token", provider_token))
        .tool(define_tool("write", whoami).scopes(["write"]))
        .tool(define_tool("purge", whoami).scopes(["purge"]))
        .tool(define_tool("audit", whoami).scopes(["audit"]))
        .authenticate(sign_in);
    let server = if settings["public"] == true { with_public(server) } else { server };
    Ok(server.run().await?)
}

#[derive(Deserialize, JsonSchema)]
struct Topic {
    topic: String,
}

/// Definitions of every kind for guests, beside ones that are not.
fn with_public(server: Server) -> Server {
    let greet = async |(): (), cx: Ctx| {
        Ok::<_, Error>(format!("hello, {}", cx.identity().map_or("guest", Identity::subject)))
    };
    let save = async |(): (), cx: Ctx| Ok::<_, Error>(cx.signed_in()?.subject().to_owned());
    let wait = async |(): (), _| std::future::pending::<Result<String>>().await;
    let page = async |Topic { topic }, _| Ok::<_, Error>(Contents::text(topic));
    let ask = async |Topic { topic }, _| Ok::<_, Error>(vec![PromptMessage::user(topic)]);
    let suggest = async |_, _| Ok::<_, Error>(vec!["merger".to_owned()]);
    let notes = async |_| Ok::<_, Error>(vec![ResourceLink::new("merger", "note://merger")]);
    // As a cache would, it answers without the handler.
    let answer = async |_: Call, _: Next| Err::<Outcome, _>(Error::msg("from middleware"));
    server
        .tool(define_tool("greet", greet).allow_anonymous())
        .tool(define_tool("save", save).allow_anonymous())
        .tool(define_tool("crawl", wait).long_running().allow_anonymous())
        .tool(define_tool("export", wait).long_running())
        .tool(define_tool("cached", greet).around(answer))
        .tool(define_tool("hidden", greet).tag("members"))
        .tool(define_tool("chart", greet).view(View::embedded("<p>Chart"), define_app()))
        .resource(define_resource("help", "help://{topic}", page).allow_anonymous())
        .resource(
            define_resource("note", "note://{topic}", page).list(notes).complete("topic", suggest),
        )
        .prompt(define_prompt("intro", ask).allow_anonymous())
        .prompt(define_prompt("review", ask).complete("topic", suggest))
        .filter(|definition, cx| !definition.has_tag("members") || cx.identity().is_some())
}
