//! Long-running tools: their builder methods, and the output schema that lets "still running" through.

use rmcp::ErrorData;
use rmcp::model::ClientCapabilities;
use serde_json::{Value, json};

use super::Tool;
use crate::{Ctx, Error, Object, Result};

/// The one key of the `structuredContent` of a call that is still running.
pub(crate) const STILL_RUNNING: &str = "stillRunning";

#[derive(Clone, Copy, Default)]
pub(crate) struct LongRunning {
    pub task_only: bool,
    asks_first: bool,
}

impl LongRunning {
    pub(super) fn check_client(self, cx: &Ctx) -> Result<()> {
        let is_rerun = cx.0.setup.task.as_ref().is_some_and(|task| task.is_rerun);
        if self.task_only && !cx.0.caller.takes_tasks() && !is_rerun {
            return Err(Error::protocol(needs_tasks()));
        }
        Ok(())
    }

    #[cfg(not(without = "tasks"))]
    pub(super) async fn start(self, cx: Ctx) -> Result<()> {
        if self.asks_first { Ok(()) } else { cx.start_task().await }
    }
}

/// The error for a client that has not declared the extension.
pub(crate) fn needs_tasks() -> ErrorData {
    let needed = ClientCapabilities::builder().enable_tasks().build();
    let message = "this needs a client with the tasks extension of MCP 2026-07-28".into();
    ErrorData { message, ..ErrorData::missing_required_client_capability(needed) }
}

impl Tool {
    /// Lets a call outlast its request, as a task. A client with the tasks extension gets the task at
    /// once. Any other gets the result if it comes within `--inline-seconds`, and otherwise an id for
    /// the tool `wait_for_task`.
    ///
    /// If its process dies, a task is run again only if the tool is [idempotent](Tool::idempotent).
    #[cfg(not(without = "tasks"))]
    pub fn long_running(mut self) -> Self {
        self.declared.long.get_or_insert_default();
        self.meta("chapplin/longRunning", true)
    }

    pub(crate) fn unfiltered(mut self) -> Self {
        self.definition.unfiltered = true;
        self
    }

    /// [`Tool::long_running`], refusing clients that lack the tasks extension.
    #[cfg(not(without = "tasks"))]
    pub fn task_only(mut self) -> Self {
        self.declared.long.get_or_insert_default().task_only = true;
        self.long_running()
    }

    /// [`Tool::long_running`], but a call is an ordinary one until its handler calls
    /// [`Ctx::start_task`](crate::Ctx::start_task). Questions before that reach the user at once.
    #[cfg(not(without = "tasks"))]
    pub fn asks_first(mut self) -> Self {
        self.declared.long.get_or_insert_default().asks_first = true;
        self.long_running()
    }
}

/// Makes `schema` accept "still running" too. Its properties stay at the root, where programs that read
/// schemas look for them, and its other rules apply only to a final result.
#[cfg(not(without = "tasks"))]
pub(super) fn allow_still_running(schema: &mut Object) -> Result<(), String> {
    const AT_ROOT: [&str; 8] =
        ["type", "properties", "title", "description", "$defs", "definitions", "$schema", "$id"];
    let (mut root, mut rules): (Object, Object) =
        std::mem::take(schema).into_iter().partition(|(key, _)| AT_ROOT.contains(&key.as_str()));
    let Value::Object(properties) = root.entry("properties").or_insert_with(|| json!({})) else {
        return Err("needs an object as the `properties` of its output schema".into());
    };
    // These two see only the properties that are named beside them.
    if rules.contains_key("additionalProperties") || rules.contains_key("unevaluatedProperties") {
        let names: Object = properties.keys().map(|name| (name.clone(), json!({}))).collect();
        rules.insert("properties".into(), names.into());
    }
    let about = "Present, and alone, while the call is still running: see `wait_for_task`";
    let running = json!({ "type": "object", "description": about });
    if properties.insert(STILL_RUNNING.into(), running).is_some() {
        return Err(format!(
            "is long-running, so its output cannot have a field `{STILL_RUNNING}`: rename it"
        ));
    }
    if !rules.is_empty() {
        root.insert("if".into(), json!({ "required": [STILL_RUNNING] }));
        root.insert("else".into(), rules.into());
    }
    *schema = root;
    Ok(())
}
