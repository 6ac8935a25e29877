//! The editor's tools as MCP tools: defined at run time, and each a relay of its calls.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use chapplin::Handle;
use chapplin::prelude::*;
use serde_json::Map;

use crate::catalog::EditorTool;
use crate::editor::{self, Editor};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

type Object = Map<String, Value>;

/// Replaces the editor's tools. chapplin tells clients, and refuses every name that is not listed.
pub fn publish(server: &Handle, tools: &[EditorTool]) {
    if let Err(error) = server.set_tools("editor", tools.iter().map(define)) {
        tracing::error!(operation = "tools", "cannot publish the tools: {error}");
    }
}

/// Holds the first `tools/list` for a moment, because many clients never ask again.
pub async fn await_tools(cx: Ctx) {
    if let Ok(editor) = editor_for(&cx) {
        editor.first_tools().await;
    }
}

fn define(tool: &EditorTool) -> Tool {
    let shared = Arc::new(tool.clone());
    let handler = move |arguments, cx| relay(shared.clone(), arguments, cx);
    let defined = define_tool(&tool.name, handler)
        .title(&tool.method)
        .description(&tool.description)
        .input_schema(tool.schema.clone());
    match editor::is_long(&tool.method) {
        true => defined.long_running(),
        false => defined,
    }
}

async fn relay(tool: Arc<EditorTool>, arguments: Object, cx: Ctx) -> Result<Object> {
    let editor = editor_for(&cx)?;
    let id = cx.call_id();
    let outcome = tokio::select! {
        outcome = editor.call(&id, &tool.method, tool.params(arguments)) => outcome,
        never = report_progress(&cx, editor) => match never {},
    };
    match outcome {
        Ok(Value::Object(result)) => Ok(result),
        Ok(other) => Ok(Object::from_iter([("result".to_owned(), other)])),
        Err(error) => Err(Error::msg(format_args!("{error} (call {id})"))),
    }
}

/// Says why a call is taking long, which also keeps many clients from giving up on it.
async fn report_progress(cx: &Ctx, editor: &Editor) -> Infallible {
    let mut waited = Duration::ZERO;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        waited += PROGRESS_INTERVAL;
        let summary = editor.status().summary();
        cx.progress(waited.as_secs_f64(), None, &summary).await;
    }
}

/// The editor, which learns here who is asking.
fn editor_for(cx: &Ctx) -> Result<&Editor> {
    let editor = cx.state::<Editor>()?;
    if let Some(name) = cx.client_name() {
        editor.attach(name);
    }
    Ok(editor)
}
