//! `wait_for_task` and `cancel_task`, which stand in for the tasks extension in clients that lack it.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::OptionFuture;
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Tasks;
use super::record::{End, Task};
use crate::define::{STILL_RUNNING, Verbatim};
use crate::{Ctx, Error, Object, Result, Tool, define_tool, lock};

/// How often a waiting request reads its task.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Input {
    /// The id that a tool gave when it said that it is still running.
    task_id: String,
}

pub(crate) fn task_tools() -> [Tool; 2] {
    let wait = define_tool("wait_for_task", wait).title("Wait for a task").read_only().description(
        "Wait for a tool call that is still running. Gives that tool's result, or says that it is \
         still running: then call this again.",
    );
    let cancel = define_tool("cancel_task", cancel).title("Cancel a task").destructive(true);
    let cancel = cancel.idempotent().description("Stop a tool call that is still running.");
    // A wait ends by itself, so `--call-timeout` must not end it with an error.
    [wait.timeout(Duration::MAX), cancel]
        .map(|tool| tool.open_world(false).tag("pinned").unfiltered())
}

async fn wait(Input { task_id: id }: Input, cx: Ctx) -> Result<Verbatim> {
    let tasks = cx.state::<Arc<Tasks>>()?;
    let time_up = tasks.time_up(&cx.0.shared.closing).shared();
    loop {
        // A task of this process closes the channel as it ends, so its result waits for no poll.
        let local = lock(&tasks.running).get(&id).map(|stored| stored.subscribe());
        let task = tasks.find(cx.identity(), &id).await?.value;
        match task.end {
            Some(End::Completed(result)) => return Ok(Verbatim(result)),
            Some(End::Failed(error)) => {
                let result = CallToolResult::error(vec![ContentBlock::text(error.message)]);
                let details = error.data.and_then(|data| Object::deserialize(data).ok());
                return Ok(Verbatim(result.with_meta(details.map(Into::into))));
            }
            Some(End::Cancelled) => {
                return Err(Error::msg("the task was cancelled").code("cancelled"));
            }
            None => {}
        }
        if let Some(progress) = &task.activity.progress {
            let (done, message) = (progress["progress"].as_f64(), progress["message"].as_str());
            let total = progress["total"].as_f64();
            cx.progress(done.unwrap_or_default(), total, message.unwrap_or_default()).await;
        }
        if let Some((key, request)) = task.open_questions().next()
            && let Some(answer) = cx.relay(key, request).await?
        {
            tasks.answer(cx.identity(), &id, &[(key.clone(), answer)].into()).await?;
        }
        let ended = local.map(async |mut local| while local.changed().await.is_ok() {});
        tokio::select! {
            biased;
            Some(()) = OptionFuture::from(ended) => {}
            () = time_up.clone() => return Ok(Verbatim(still_running(&id, &task))),
            () = tokio::time::sleep(POLL_INTERVAL) => {}
        }
    }
}

async fn cancel(Input { task_id }: Input, cx: Ctx) -> Result<&'static str> {
    Ok(match cx.state::<Arc<Tasks>>()?.cancel(cx.identity(), &task_id).await? {
        true => "The task is cancelled. What it had already done stays done.",
        false => "The task had already ended. `wait_for_task` gives its result.",
    })
}

/// Some hosts show the model only the text, and some only `structuredContent`, so both say it all.
pub(super) fn still_running(id: &str, task: &Task) -> CallToolResult {
    let (mut state, mut status) = (json!({ "taskId": id }), String::new());
    if let Some(message) = task.status_message() {
        status = format!(" ({message})");
        state["statusMessage"] = message.into();
    }
    let next = format!(
        "Call `wait_for_task` with {} for the result, or `cancel_task` to stop it. Do not call `{}` again.",
        json!({ "taskId": id }),
        task.tool
    );
    let text = ContentBlock::text(format!("Still running{status}. {next}"));
    let meta = Object::from_iter([("chapplin/task".to_owned(), state.clone())]);
    let mut result = CallToolResult::success(vec![text]).with_meta(Some(meta.into()));
    state["next"] = next.into();
    result.structured_content = Some(json!({ STILL_RUNNING: state }));
    result
}
