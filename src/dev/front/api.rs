//! The routes that describe the project: its files, its views and the state of the build.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse, Response};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;

use super::Front;
use crate::codegen::model::{Definition, Kind};
use crate::dev::jobs::view_file;
use crate::dev::state::Announcement;

pub async fn files(State(front): State<Arc<Front>>) -> Json<Value> {
    front.shared.settle(|busy| busy.definitions).await;
    let state = front.shared.state.borrow();
    let list = |kind| -> Value {
        let definitions = state.definitions.iter().filter(|it| it.kind == kind);
        let entry = |it: &Definition| {
            json!({
                "name": it.path_name,
                "mcpName": it.mcp_name,
                "path": front.shared.root.join(&it.file).to_string_lossy(),
                "relativePath": it.file,
                "hasApp": it.view.is_some(),
            })
        };
        definitions.map(entry).collect()
    };
    Json(json!({
        "tools": list(Kind::Tool),
        "resources": list(Kind::Resource),
        "prompts": list(Kind::Prompt),
    }))
}

pub async fn status(State(front): State<Arc<Front>>) -> Json<Value> {
    front.shared.settle(|_| false).await;
    Json(front.status())
}

pub async fn events(State(front): State<Arc<Front>>) -> impl IntoResponse {
    let announcements = stream::unfold(front.shared.announcements.subscribe(), |mut all| async {
        let event = match all.recv().await {
            Ok(Announcement::Views(names)) => event("view", &json!({ "names": names })),
            Ok(Announcement::Sources) => event("sources", &json!({})),
            Ok(Announcement::Files) | Err(RecvError::Lagged(_)) => event("files", &json!({})),
            Err(RecvError::Closed) => return None,
        };
        Some((event, all))
    });
    let start = (front.shared.state.subscribe(), front, Value::Null);
    let statuses = stream::unfold(start, |(mut state, front, last)| async move {
        loop {
            let status = front.status();
            if status != last {
                return Some((event("status", &status), (state, front, status)));
            }
            state.changed().await.ok()?;
        }
    });
    let events = stream::select(statuses, announcements).map(Ok::<_, Infallible>);
    Sse::new(events).keep_alive(KeepAlive::default())
}

pub async fn view(State(front): State<Arc<Front>>, Path(name): Path<String>) -> Response {
    front.shared.settle(|busy| busy.views).await;
    let mut views = front.shared.state.borrow().definitions.clone();
    views.retain(|it| it.view.is_some());
    let Some(view) = find_tool(&views, &name) else {
        let list: String =
            (views.iter()).map(|it| format!("  {} ({})\n", it.path_name, it.mcp_name)).collect();
        let text = match list.as_str() {
            "" => format!("there is no view named `{name}`; the project has none\n"),
            list => format!("there is no view named `{name}`; the views are:\n{list}"),
        };
        let plain = [(header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
        return (StatusCode::NOT_FOUND, plain, text).into_response();
    };
    let file = view_file(&front.shared.root, &view.path_name);
    let Ok(html) = tokio::fs::read(file).await else {
        let text = "this view has not been bundled; `/api/server/status` says why\n";
        return (StatusCode::SERVICE_UNAVAILABLE, text).into_response();
    };
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        // An opaque origin: on the front's own, the view could use the API.
        (header::CONTENT_SECURITY_POLICY, "sandbox allow-scripts allow-forms"),
    ];
    (headers, Html(html)).into_response()
}

/// By path name, else by MCP name.
pub fn find_tool<'a>(definitions: &'a [Definition], name: &str) -> Option<&'a Definition> {
    let tools = || definitions.iter().filter(|it| it.kind == Kind::Tool);
    (tools().find(|it| it.path_name == name)).or_else(|| tools().find(|it| it.mcp_name == name))
}

impl Front {
    fn status(&self) -> Value {
        let state = self.shared.state.borrow();
        json!({
            "status": state.status(),
            "name": state.name,
            "version": state.version,
            "mcpUrl": self.mcp_url,
            "publicUrl": state.public_url.as_ref().map(|origin| format!("{origin}/mcp")),
            "sandboxUrl": self.sandbox_url,
            "generation": state.generation,
            "progress": state.progress,
            "diagnostics": state.problems.iter().chain(&state.type_errors).collect::<Vec<_>>(),
            "output": state.output,
        })
    }
}

fn event(name: &str, data: &Value) -> Event {
    Event::default().event(name).data(data.to_string())
}
