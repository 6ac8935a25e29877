//! `GET /api/hosts`: what `chapplin install` would write for each host, for the page "Connect a host".

use std::env::consts::EXE_SUFFIX;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Front;
use crate::hosts::{Host, Server, Setting};

/// The variable that the examples have a host read the key from.
const KEY_VARIABLE: &str = "MCP_KEY";

#[derive(Deserialize)]
pub struct Parameters {
    /// The name of the header that the server wants a key in.
    header: Option<String>,
}

pub async fn hosts(
    State(front): State<Arc<Front>>,
    Query(query): Query<Parameters>,
) -> Json<Value> {
    front.shared.settle(|_| false).await;
    let (name, public_origin) = {
        let state = front.shared.state.borrow();
        (state.name.clone(), state.public_url.clone())
    };
    // The name goes into a shell command.
    let is_plain =
        |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let header = query.header.filter(is_plain).map(|header| {
        let prefix = if header.eq_ignore_ascii_case("authorization") { "Bearer " } else { "" };
        (header, format!("{prefix}${{{KEY_VARIABLE}}}"))
    });
    let flag = header.iter().map(|(name, value)| format!(" --header '{name}: {value}'"));
    let flags = format!(" --url {}{}", front.mcp_url, flag.collect::<String>());
    let remote = Server::Remote {
        url: front.mcp_url.clone(),
        headers: header.iter().map(|(name, value)| (name.clone(), Setting::parse(value))).collect(),
    };
    let binary = front.shared.root.join("dist").join(format!("{name}{EXE_SUFFIX}"));
    let stdio = Server::Stdio { command: binary.to_string_lossy().into(), env: Vec::new() };

    let describe = |host: &Host| {
        let id = host.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        let way = |server, flags: &str| {
            let snippet = host.snippet(&name, server).ok()?;
            Some(json!({ "command": format!("chapplin install {id}{flags}"), "snippet": snippet }))
        };
        let link = match host {
            Host::ClaudeDesktop => public_origin.as_ref().map(|origin| format!("{origin}/mcp")),
            _ => Some(front.mcp_url.clone()),
        };
        json!({
            "id": id,
            "title": host.title(),
            "file": host.user_file().ok().map(|path| path.to_string_lossy().into_owned()),
            "http": way(&remote, &flags),
            "stdio": way(&stdio, ""),
            "link": link.filter(|_| header.is_none()).and_then(|url| host.link(&name, &url)),
            "nextStep": host.next_step(false),
        })
    };
    Json(json!({
        "keyVariable": header.as_ref().map(|_| KEY_VARIABLE),
        "hosts": Host::value_variants().iter().map(describe).collect::<Vec<_>>(),
    }))
}
