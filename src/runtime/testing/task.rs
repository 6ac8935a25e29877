//! The test client as a client of the tasks extension.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::{Result, TestClient, TestError, ToolResult, to_object};
use crate::engine::ToolAnswer;
use crate::{Identity, Object};

/// A task that [`TestClient::start_task`] started.
#[derive(Clone, Debug)]
pub struct TestTask {
    client: TestClient,
    tool: String,
    id: String,
}

impl TestClient {
    /// Calls a [long-running](crate::Tool::long_running) tool, and gives its task without waiting.
    pub async fn start_task(&self, name: &str, arguments: impl Serialize) -> Result<TestTask> {
        let client = self.with(|client| client.script.takes_tasks = true);
        let (engine, arguments) = (self.engine()?, to_object(arguments)?);
        let call = |caller, retry| engine.call_tool(caller, name, arguments.clone(), retry);
        match client.converse(&Arc::default(), call).await?.0 {
            ToolAnswer::Task(task) => {
                Ok(self.task(name, task["taskId"].as_str().unwrap_or_default()))
            }
            ToolAnswer::Result(result) => {
                let text = ToolResult::new(result, None, Vec::new(), Object::new()).text();
                Err(TestError::new(format_args!("`{name}` answered with no task: {text}")))
            }
        }
    }

    /// The task `id` of the tool `name`, as this client may see it.
    pub fn task(&self, name: &str, id: &str) -> TestTask {
        TestTask { client: self.clone(), tool: name.to_owned(), id: id.to_owned() }
    }
}

impl TestTask {
    /// The task's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What `tasks/get` gives now: `status`, `statusMessage` and the rest.
    pub async fn get(&self) -> Result<Value> {
        let caller = self.identity().await?;
        self.client.engine()?.tasks.get(caller.as_deref(), &self.id).await.map_err(refused)
    }

    /// Cancels the task.
    pub async fn cancel(&self) -> Result<()> {
        let caller = self.identity().await?;
        self.client
            .engine()?
            .tasks
            .cancel(caller.as_deref(), &self.id)
            .await
            .map(drop)
            .map_err(refused)
    }

    /// Waits for the result, giving the client's [answers](TestClient::answer) on the way. A task that
    /// failed or was cancelled is an `Err`.
    pub async fn wait(&self) -> Result<ToolResult> {
        let (engine, mut asked) = (self.client.engine()?, Object::new());
        loop {
            let mut task = self.get().await?;
            match task["status"].as_str() {
                Some("working") => tokio::time::sleep(Duration::from_millis(5)).await,
                Some("input_required") => {
                    let questions = serde_json::from_value(task["inputRequests"].take());
                    let round = rmcp::model::InputRequiredResult::new(questions.ok(), None);
                    let answers = self.client.script.reply(round, &mut asked)?.answers;
                    let caller = self.identity().await?;
                    engine
                        .tasks
                        .answer(caller.as_deref(), &self.id, &answers.unwrap_or_default())
                        .await
                        .map_err(refused)?;
                }
                Some("completed") => {
                    let result =
                        serde_json::from_value(task["result"].take()).map_err(TestError::new)?;
                    let travels =
                        engine.handle.read().tools.get(&self.tool).map(|tool| tool.schemas.travels);
                    return Ok(ToolResult::new(result, travels, Vec::new(), asked));
                }
                _ => return Err(TestError::new(format_args!("the task has no result: {task}"))),
            }
        }
    }

    async fn identity(&self) -> Result<Option<Arc<Identity>>> {
        Ok(self.client.caller(&Arc::default()).await?.identity)
    }
}

fn refused(error: crate::Error) -> TestError {
    error.into_protocol(None).into()
}
