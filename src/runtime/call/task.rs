//! A long call's side of its task: what the handler has reported and asked, for the engine to store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::Ctx;
use crate::{Error, Result};

/// The user may be away from a task, but it counts against `--max-calls` while it waits.
const ANSWER_TIME: Duration = Duration::from_secs(3600);

/// Connects a long tool's handler to the engine, which watches `state`.
pub(crate) struct TaskLink {
    pub id: String,
    pub is_rerun: bool,
    /// Stops the call. The request's own token does not, since the call may outlast the request.
    pub stop: CancellationToken,
    pub state: watch::Sender<TaskState>,
}

pub(crate) struct TaskState {
    pub phase: Phase,
    pub activity: Activity,
    /// How many questions are open on the request itself, which must last until they are answered.
    pub asking_directly: u32,
}

#[derive(Clone)]
pub(crate) enum Phase {
    /// Middleware and checks are running. If they refuse the call, no task is made.
    Checking,
    /// The handler waits for the task to be stored.
    Starting,
    Refused(Error),
    /// The task is stored, and the request still waits for its result.
    Attached,
    /// The request has been answered with the task's id.
    Detached,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Activity {
    /// `progress`, `total` and `message`, as in a progress notification.
    pub progress: Option<Value>,
    /// By the key that the client sees.
    pub questions: BTreeMap<String, Question>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    digest: String,
    /// The `method` and `params`, while the handler waits for the answer.
    pub request: Option<Value>,
    pub answer: Option<Value>,
}

impl Activity {
    /// A key never stands for two questions, so another question under the same key gets a number.
    fn question(&mut self, key: &str, digest: &str) -> &mut Question {
        let (mut name, mut number) = (key.to_owned(), 1);
        while self.questions.get(&name).is_some_and(|other| other.digest != digest) {
            number += 1;
            name = format!("{key}#{number}");
        }
        let new = || Question { digest: digest.to_owned(), request: None, answer: None };
        self.questions.entry(name).or_insert_with(new)
    }
}

impl TaskLink {
    pub fn new(id: String, is_rerun: bool, activity: Activity) -> Arc<Self> {
        let phase = if is_rerun { Phase::Detached } else { Phase::Checking };
        let state = watch::Sender::new(TaskState { phase, activity, asking_directly: 0 });
        Arc::new(Self { id, is_rerun, stop: CancellationToken::new(), state })
    }

    pub fn is_detached(&self) -> bool {
        matches!(self.state.borrow().phase, Phase::Detached)
    }

    /// Lets the request end, unless a question is open on it.
    pub fn detach(&self) -> bool {
        self.state.send_if_modified(|state| {
            if state.asking_directly == 0 {
                state.phase = Phase::Detached;
            }
            state.asking_directly == 0
        })
    }

    /// Hands the handler the answers that have reached the store.
    pub fn take_answers(&self, stored: &Activity) {
        self.state.send_modify(|state| {
            for (key, question) in &mut state.activity.questions {
                let answer = || stored.questions.get(key)?.answer.clone();
                question.answer = question.answer.take().or_else(answer);
            }
        });
    }

    /// Holds the request open for a question, until the guard is dropped. Gives `None` if the request
    /// is over, and the question must go through the task.
    pub(super) fn ask_directly(&self) -> Option<impl Drop> {
        let mut attached = false;
        self.state.send_modify(|state| {
            attached = !matches!(state.phase, Phase::Detached);
            state.asking_directly += u32::from(attached);
        });
        attached.then(|| OnDrop(self, |state: &mut TaskState| state.asking_directly -= 1))
    }

    /// Keeps an answer for a second run.
    pub(super) fn remember(&self, key: &str, digest: &str, answer: &Value) {
        let answer = Some(answer.clone());
        self.state.send_modify(|state| state.activity.question(key, digest).answer = answer);
    }

    /// Opens a question and waits for its answer. Dropping the future withdraws the question.
    pub(super) async fn ask(
        &self,
        key: &str,
        digest: &str,
        request: Value,
    ) -> Result<Value, String> {
        let deadline = Instant::now() + ANSWER_TIME;
        let mut changes = self.state.subscribe();
        self.state
            .send_modify(|state| state.activity.question(key, digest).request = Some(request));
        let _close = OnDrop(self, |state: &mut TaskState| {
            state.activity.question(key, digest).request = None;
        });
        loop {
            let mut answer = None;
            self.state.send_if_modified(|state| {
                answer.clone_from(&state.activity.question(key, digest).answer);
                false
            });
            match answer {
                Some(answer) => return Ok(answer),
                None => drop(
                    timeout_at(deadline, changes.changed())
                        .await
                        .map_err(|_| "no answer came in time")?,
                ),
            }
        }
    }
}

struct OnDrop<'a, F: Fn(&mut TaskState)>(&'a TaskLink, F);

impl<F: Fn(&mut TaskState)> Drop for OnDrop<'_, F> {
    fn drop(&mut self) {
        self.0.state.send_modify(&self.1);
    }
}

impl Ctx {
    /// Makes this call a task, in a tool that [asks first](crate::Tool::asks_first). Anywhere else it
    /// does nothing. It fails if the store is unavailable.
    pub async fn start_task(&self) -> Result<()> {
        let Some(task) = &self.0.setup.task else { return Ok(()) };
        task.state.send_modify(|state| {
            if let Phase::Checking = state.phase {
                state.phase = Phase::Starting;
            }
        });
        let mut changes = task.state.subscribe();
        match &changes.wait_for(|state| !matches!(state.phase, Phase::Starting)).await?.phase {
            Phase::Refused(error) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// The id of the task, in a call to a [long-running](crate::Tool::long_running) tool.
    pub fn task_id(&self) -> Option<&str> {
        self.0.setup.task.as_ref().map(|task| task.id.as_str())
    }
}
