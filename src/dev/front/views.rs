//! The dev page's own routes for a view: its development build, and the source of its exceptions.

use std::sync::{Arc, PoisonError};

use anyhow::{Context, Result};
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;

use super::Front;
use crate::bundle::development::{DevelopmentBundler, Exception};
use crate::codegen::model::Definition;
use crate::dev::state::{Announcement, Shared};
use crate::dev::{Event, Problem};
use crate::project::Project;

const FAILED: StatusCode = StatusCode::UNPROCESSABLE_ENTITY;

#[derive(Deserialize)]
pub struct Request<T> {
    /// The MCP name.
    tool: String,
    #[serde(flatten)]
    details: T,
}

#[derive(Deserialize)]
pub struct Loaded {
    /// Of the build that the frame runs, if any.
    #[serde(default)]
    manifest: Value,
}

/// A failure makes the page replace its frame with the production bundle. That is no gain while the
/// sources themselves are broken, so a frame that runs an earlier build is told to stay as it is.
pub async fn build(
    State(front): State<Arc<Front>>,
    Json(Request { tool, details }): Json<Request<Loaded>>,
) -> Response {
    let shared = Arc::clone(&front.shared);
    let since_start = shared.announcements.subscribe();
    let is_update = !details.manifest.is_null();
    let response = with_view(front, &tool, move |bundler, project, definitions, tool| {
        bundler.build(project, definitions, tool, &details.manifest)
    })
    .await;
    if is_update && response.status() == FAILED && !is_bundled(&shared, since_start).await {
        return Json(json!({ "kind": "unchanged" })).into_response();
    }
    response
}

/// Whether the sources, as they were when `announcements` began, make a production bundle. After
/// another save that cannot be told, but the page hears of the save and asks again.
async fn is_bundled(shared: &Shared, mut announcements: Receiver<Announcement>) -> bool {
    shared.settle(|busy| busy.views).await;
    // Held to the end, so that no later bundle's outcome is taken for this one's.
    let state = shared.state.borrow();
    loop {
        match announcements.try_recv() {
            Ok(Announcement::Files | Announcement::Views(_)) => {}
            Err(TryRecvError::Empty) => return !state.busy.views && !state.bundle_failed,
            Ok(Announcement::Sources) | Err(_) => return false,
        }
    }
}

/// Prints the exception in the terminal, and answers with the same text for the page.
pub async fn exception(
    State(front): State<Arc<Front>>,
    Json(Request { tool, details }): Json<Request<Exception>>,
) -> Response {
    let shared = Arc::clone(&front.shared);
    with_view(front, &tool, move |bundler, project, _, tool| {
        let problem = Problem::from(&bundler.locate(project, tool, &details)?);
        let answer = json!(problem);
        shared.report(Event::Problems(vec![problem]));
        Ok(answer)
    })
    .await
}

async fn with_view(
    front: Arc<Front>,
    name: &str,
    work: impl FnOnce(&mut DevelopmentBundler, &Project, &[Definition], &Definition) -> Result<Value>
    + Send
    + 'static,
) -> Response {
    let definitions = front.shared.state.borrow().definitions.clone();
    let Some(index) = definitions.iter().position(|it| it.view.is_some() && it.mcp_name == name)
    else {
        return (StatusCode::NOT_FOUND, "no `.tsx` file is this tool's view").into_response();
    };
    let answer = tokio::task::spawn_blocking(move || {
        let mut bundler = front.bundler.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut bundler, &Project::open(&front.shared.root)?, &definitions, &definitions[index])
    });
    match answer.await.context("chapplin itself panicked").flatten() {
        Ok(answer) => Json(answer).into_response(),
        Err(error) => (FAILED, format!("{error:#}")).into_response(),
    }
}
