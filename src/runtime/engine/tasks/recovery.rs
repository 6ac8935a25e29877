//! Finding the tasks whose process has died, and running them again or ending them.
//!
//! A process that runs tasks keeps one record alive, its lease, and each of its tasks names that record.
//! The store can then list the orphans, with no heartbeat for each task.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::run::Run;
use super::{KEY_PREFIX, failure};
use crate::call::{Retry, Setup, TaskLink};
use crate::engine::Engine;
use crate::lock;
use crate::store::{Held, Store, StoreError};

const LEASE_TIME: Duration = Duration::from_secs(10);
/// A process gives its lease up this long before the store does, so that its tasks stop in time.
const LEASE_MARGIN: Duration = Duration::from_secs(2);
const RENEW_AFTER: Duration = Duration::from_secs(2);
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// After an outage every lease has run out. Processes get this long to renew theirs.
const GRACE: Duration = Duration::from_secs(7);
/// How often an idempotent task is started. It may be what kills its process.
const MAX_RUNS: u32 = 3;

pub(super) struct Lease {
    pub key: String,
    /// When the last renewal that succeeded was sent.
    renewed: watch::Sender<Option<Instant>>,
    checking: AtomicBool,
}

impl Lease {
    pub fn new() -> Self {
        let key = format!("runner/{}", crate::random_token());
        Self { key, renewed: watch::Sender::default(), checking: false.into() }
    }

    pub async fn renew(&self, store: &Store) -> Result<(), StoreError> {
        let sent = Instant::now();
        if store.is_shared() && self.renewed.borrow().is_none_or(|last| sent > last + RENEW_AFTER) {
            store.put(&self.key, &(), LEASE_TIME).await?;
            self.renewed.send_modify(|last| *last = Some(sent).max(*last));
        }
        Ok(())
    }

    /// Resolves once the lease has not been renewed in time.
    pub async fn lapsed(&self) {
        let mut renewed = self.renewed.subscribe();
        loop {
            let Some(last) = *renewed.borrow_and_update() else { return };
            // The clock comes first: a process that was suspended must stop, even if it has renewed since.
            tokio::select! {
                biased;
                () = sleep_until(last + LEASE_TIME - LEASE_MARGIN) => return,
                _ = renewed.changed() => {}
            }
        }
    }
}

impl Engine {
    /// Starts to check the store in the background, once, for as long as the engine lives.
    pub fn start_recovery(self: &Arc<Self>) {
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        if !self.tasks.store.is_shared() || self.tasks.lease.checking.swap(true, Ordering::Relaxed)
        {
            return;
        }
        let engine = Arc::downgrade(self);
        runtime.spawn(async move {
            let mut adopt_from = Instant::now();
            while let Some(engine) = engine.upgrade() {
                if let Err(error) = engine.check_tasks(Instant::now() >= adopt_from).await {
                    if Instant::now() >= adopt_from {
                        tracing::warn!("cannot check on tasks, and will keep trying: {error}");
                    }
                    adopt_from = Instant::now() + GRACE;
                }
                drop(engine);
                sleep(CHECK_INTERVAL).await;
            }
        });
    }

    async fn check_tasks(self: &Arc<Self>, adopt_orphans: bool) -> Result<(), StoreError> {
        let tasks = &self.tasks;
        if !lock(&tasks.running).is_empty() {
            tasks.lease.renew(&tasks.store).await?;
        } else if !self.handle.read().has_task_tools {
            return Ok(());
        }
        let held = tasks.store.held(&tasks.lease.key).await?;
        let mut held: HashMap<_, _> =
            held.iter().filter_map(|it| Some((it.key.strip_prefix(KEY_PREFIX)?, it))).collect();
        // A version that a run does not know means an answer or a cancellation from another process.
        for (id, stored) in &*lock(&tasks.running) {
            stored.send_replace(held.remove(id.as_str()).map(|it| it.version));
        }
        for (id, held) in held {
            if (adopt_orphans || !held.orphaned) && !self.shared.closing.is_cancelled() {
                self.adopt(id, held).await?;
            }
        }
        Ok(())
    }

    /// Of the processes that try this at once, the store lets one succeed.
    async fn adopt(self: &Arc<Self>, id: &str, held: &Held) -> Result<(), StoreError> {
        let (tasks, calls) = (&self.tasks, &self.shared.budget.calls);
        // Many orphans take a while, and this process's own lease must not run out meanwhile.
        tasks.lease.renew(&tasks.store).await?;
        let record = match tasks.read(id).await {
            // A record from a later release is left to that release.
            Err(error) if !error.is_temporary() => None,
            read => read?,
        };
        let Some(mut task) = record.filter(|it| it.version == held.version).map(|it| it.value)
        else {
            return Ok(());
        };
        let tool = self.handle.read().tools.get(&task.tool).cloned();
        let idempotent = tool.as_ref().is_some_and(|it| it.is_idempotent());
        let request = task.request.clone().filter(|_| idempotent && task.run < MAX_RUNS);
        if request.is_none() {
            let (tool, runs) = (&task.tool, task.run);
            let times = if runs > 1 { format!(", each of {runs} times") } else { String::new() };
            let message = format!(
                "the server stopped while it ran `{tool}`{times}, so the outcome is unknown: the work may \
                 be done, partly done or not done"
            );
            task.finish(failure("outcome_unknown", &message));
        } else if calls.used().max(lock(&tasks.running).len()) >= calls.limit.div_ceil(2) {
            // A second run that is refused as one call too many would end the task.
            return Ok(());
        } else {
            (task.run, task.activity.progress) = (task.run + 1, None);
            task.runner.clone_from(&tasks.lease.key);
            task.activity.questions.values_mut().for_each(|question| question.request = None);
        }
        if tasks.write(id, Some(held.version), &mut task).await?.is_none() {
            return Ok(());
        }
        let Some(mut request) = request else {
            tracing::warn!(tool = task.tool, "a task was cut off, and has ended as failed");
            return Ok(());
        };
        tracing::warn!(tool = task.tool, run = task.run, "a task was cut off, and runs again");
        let link = TaskLink::new(id.to_owned(), true, task.activity.clone());
        let idempotency_key = Some(request.idempotency_key.clone());
        let setup = Setup { task: Some(link.clone()), idempotency_key, ..Setup::default() };
        let arguments = std::mem::take(&mut request.arguments);
        let caller = request.into_caller(task.owner.as_deref(), self.policy).into();
        let (request, target) =
            self.tool_call(caller, &task.tool, Ok(tool), arguments, Retry::default(), setup);
        let run = Run::new(self, link, task);
        let work = run.spawn(request, target);
        tokio::spawn(run.follow(work, None));
        Ok(())
    }
}
