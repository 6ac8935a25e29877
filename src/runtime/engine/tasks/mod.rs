//! Long calls as tasks: reading, answering and cancelling them, from any process that shares the store.
//!
//! Every change to a task is a compare-and-swap of its one record, and an ended task never changes.

mod fallback;
mod record;
mod recovery;
mod rerun;
mod run;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

pub(crate) use fallback::task_tools;

use self::record::{End, Task};
use self::recovery::Lease;
use crate::store::{Record, Store, StoreError, Version, now};
use crate::{Error, Identity, Options, Result, lock};

const KEY_PREFIX: &str = "task/";

/// The tasks that this process runs, each with the way to tell it which version the store has.
type Running = HashMap<String, watch::Sender<Option<Version>>>;

/// The tasks of one server.
pub(crate) struct Tasks {
    store: Store,
    lease: Lease,
    /// How long a request waits for a task's result.
    inline_time: Duration,
    /// How long a task is kept after its last change.
    ttl: Duration,
    running: Mutex<Running>,
    /// While this file exists, `chapplin dev` keeps the process alive past a rebuild.
    busy_file: Option<PathBuf>,
}

impl Tasks {
    pub fn new(store: Store, options: &Options) -> Self {
        let default_ttl = Duration::from_secs(if store.is_shared() { 24 * 3600 } else { 3600 });
        let ready_file = options.ready_file.as_ref().filter(|_| options.supervised);
        Self {
            store,
            lease: Lease::new(),
            inline_time: options.inline_time,
            ttl: options.task_ttl.unwrap_or(default_ttl),
            running: Mutex::default(),
            busy_file: ready_file.map(|file| file.with_added_extension("tasks")),
        }
    }

    /// The result of `tasks/get`.
    pub async fn get(&self, caller: Option<&Identity>, id: &str) -> Result<Value> {
        Ok(self.find(caller, id).await?.value.to_wire(id, self.ttl))
    }

    /// Records answers. Those to unknown or answered questions are ignored, as the protocol demands.
    pub async fn answer(
        &self,
        caller: Option<&Identity>,
        id: &str,
        answers: &BTreeMap<String, Value>,
    ) -> Result<()> {
        let answer = |task: &mut Task| {
            for (key, question) in &mut task.activity.questions {
                question.answer = question.answer.take().or_else(|| answers.get(key).cloned());
            }
        };
        self.change(caller, id, answer).await.map(drop)
    }

    /// Gives `false` if the task had already ended in another way.
    pub async fn cancel(&self, caller: Option<&Identity>, id: &str) -> Result<bool> {
        let task = self.change(caller, id, |task| task.finish(End::Cancelled)).await?;
        Ok(task.end == Some(End::Cancelled))
    }

    /// To anyone but its owner, a task is exactly as unknown as one that never was.
    async fn find(&self, caller: Option<&Identity>, id: &str) -> Result<Record<Task>> {
        let found = self.read(id).await.map_err(Error::store)?;
        found.filter(|record| record.value.belongs_to(caller)).ok_or_else(|| {
            Error::not_found("no task has this id: it may have expired").code("unknown_task")
        })
    }

    /// Changes a task that has not ended, and gives it as it now is.
    async fn change(
        &self,
        caller: Option<&Identity>,
        id: &str,
        edit: impl Fn(&mut Task),
    ) -> Result<Task> {
        loop {
            let Record { value: before, version } = self.find(caller, id).await?;
            let mut task = before.clone();
            edit(&mut task);
            if before.end.is_some() || task == before {
                return Ok(before);
            }
            if self.write(id, Some(version), &mut task).await.map_err(Error::store)?.is_some() {
                lock(&self.running).get(id).map(|stored| stored.send_replace(None));
                return Ok(task);
            }
        }
    }

    async fn read(&self, id: &str) -> Result<Option<Record<Task>>, StoreError> {
        self.store.get(&format!("{KEY_PREFIX}{id}")).await
    }

    /// Gives the new version, or `None` if the record is no longer at `expected`.
    async fn write(
        &self,
        id: &str,
        expected: Option<Version>,
        task: &mut Task,
    ) -> Result<Option<Version>, StoreError> {
        task.updated = now().max(task.updated);
        let holder = task.end.is_none().then_some(task.runner.as_str());
        self.store.swap_held(&format!("{KEY_PREFIX}{id}"), expected, task, self.ttl, holder).await
    }
}

fn failure(code: &str, message: &str) -> End {
    End::Failed(Error::msg(message).code(code).into_protocol(None))
}
