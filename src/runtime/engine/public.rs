//! Public definitions beside signed-in ones, and the form in which ChatGPT wants to hear of them.
//!
//! The specification and Claude start a sign-in on HTTP 401. ChatGPT does so on a tool's error result
//! that holds the challenge, and only for a tool that was listed with `securitySchemes`.

use std::sync::Arc;

use axum::http::header::USER_AGENT;
use axum::http::request::Parts;
use rmcp::model::{self, CallToolResult, ContentBlock};
use serde_json::json;

use super::Engine;
use crate::auth::Guest;
use crate::define::ToolEntry;
use crate::handle::Definitions;
use crate::pipeline::{Definition, Method, Outcome};
use crate::{Ctx, ErrorKind, Object, Refusal, Result};

pub(crate) const SECURITY_SCHEMES: &str = "securitySchemes";

impl Engine {
    /// Lets a refused request go on as a guest's, if anything is public.
    pub(super) fn admit_guest(&self, request: &mut Parts, refusal: &Refusal) -> bool {
        let guest = Guest::of(&request.headers, refusal).filter(|_| self.has_public());
        guest.map(|guest| request.extensions.insert(guest)).is_some()
    }

    fn has_public(&self) -> bool {
        public(&self.handle.read()).next().is_some()
    }

    /// So that a definition from another crate opens nothing unnoticed.
    pub fn announce_public(&self) {
        let names: Vec<_> = public(&self.handle.read()).map(|it| it.name.clone()).collect();
        if !names.is_empty() {
            tracing::info!("without signing in, anyone can read the lists and use {names:?}");
        }
    }

    pub(super) fn with_security_schemes(
        &self,
        cx: &Ctx,
        entries: &[&Arc<ToolEntry>],
        mut listings: Vec<model::Tool>,
    ) -> Vec<model::Tool> {
        let Some(directions) = cx.directions() else { return listings };
        let has_public = self.has_public();
        if !has_public && !is_chatgpt(cx) {
            return listings;
        }
        for (tool, listing) in entries.iter().map(|it| &it.definition).zip(&mut listings) {
            let scopes = directions.scopes_with(&tool.scopes);
            let mut schemes = vec![json!({ "type": "oauth2", "scopes": scopes })];
            if has_public && (tool.anonymous || tool.unfiltered) {
                schemes.insert(0, json!({ "type": "noauth" }));
            }
            listing.meta.get_or_insert_default().entry(SECURITY_SCHEMES).or_insert(schemes.into());
        }
        listings
    }
}

fn public(all: &Definitions) -> impl Iterator<Item = &Arc<Definition>> {
    let tools = all.tools.values().map(|it| &it.definition);
    let resources = all.resources.values().map(|it| &it.definition);
    let prompts = all.prompts.values().map(|it| &it.definition);
    tools.chain(resources).chain(prompts).filter(|it| it.anonymous)
}

/// Turns the refusal of ChatGPT's tool call into a result, if a sign-in would help.
pub(super) fn in_hosts_form(cx: &Ctx, method: Method, outcome: Result<Outcome>) -> Result<Outcome> {
    let error = outcome.as_ref().err().filter(|error| error.kind() == ErrorKind::Forbidden);
    let refusal = error.and_then(|error| error.downcast_ref::<Refusal>());
    let refusal = refusal
        .filter(|_| method == Method::CallTool && cx.directions().is_some() && is_chatgpt(cx));
    let Some((refusal, challenge)) = refusal.and_then(|it| Some((it, it.explained_challenge()?)))
    else {
        return outcome;
    };
    let meta = Object::from_iter([("mcp/www_authenticate".to_owned(), json!([challenge]))]);
    let result = CallToolResult::error(vec![ContentBlock::text(&refusal.message)]);
    Ok(Outcome::Tool(result.with_meta(Some(meta.into()))))
}

/// Anyone can claim to be, and gets only another form of the same refusal.
fn is_chatgpt(cx: &Ctx) -> bool {
    let agent = cx.headers().get(USER_AGENT).and_then(|it| it.to_str().ok());
    [agent, cx.client_name()].into_iter().flatten().any(|name| name.starts_with("openai-mcp"))
}
