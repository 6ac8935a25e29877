//! Running a long call in the background, and keeping its record in step.
//!
//! The whole call runs there, middleware included, so middleware sees the real result. The task is made
//! only when the call reaches its handler, so a refusal is still the answer to the request itself.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::OptionFuture;

use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::fallback::still_running;
use super::record::{End, Task};
use super::rerun::Rerun;
use super::{KEY_PREFIX, Tasks, failure};
use crate::budget::{Account, Permit};
use crate::call::{Activity, Caller, Phase, Retry, Setup, TaskLink, TaskState};
use crate::define::ToolEntry;
use crate::engine::run::{Request, Target};
use crate::engine::{Answered, Engine, Round, ToolAnswer, tool_answer};
use crate::pipeline::Outcome;
use crate::store::{StoreError, Version, now};
use crate::{Error, ErrorKind, Object, Result, lock};

/// The least time between two writes of a task's progress.
const WRITE_INTERVAL: Duration = Duration::from_millis(200);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// The call at work. It gives `None` if it was stopped because the lease ran out.
type Work = JoinHandle<Option<Result<Outcome>>>;
type Reply = oneshot::Sender<Answered<Round<ToolAnswer>>>;

/// One run of a task in this process.
pub(super) struct Run {
    engine: Arc<Engine>,
    link: Arc<TaskLink>,
    /// The record as this run last read or wrote it.
    task: Task,
    version: Option<Version>,
    /// Whether someone else may have changed the record since.
    stale: bool,
    /// The version that the store was last seen to have.
    stored: watch::Receiver<Option<Version>>,
    /// Makes a shutdown wait until the result is stored.
    _counted: Option<Permit>,
}

impl Engine {
    /// Gives the tool's result, or the id of its task in the form that the client understands.
    pub(in crate::engine) async fn call_long_tool(
        self: &Arc<Self>,
        tool: Arc<ToolEntry>,
        caller: Arc<Caller>,
        arguments: Object,
        retry: Retry,
    ) -> Answered<Round<ToolAnswer>> {
        let link = TaskLink::new(crate::random_token(), false, Activity::default());
        let kept = tool.is_idempotent().then(|| arguments.clone());
        let setup = Setup { task: Some(link.clone()), ..Setup::default() };
        let (request, target) = self.tool_call(
            caller.clone(),
            tool.name(),
            Ok(Some(tool.clone())),
            arguments,
            retry,
            setup,
        );
        let task = Task {
            tool: tool.name().to_owned(),
            owner: caller.identity.as_ref().map(|it| it.subject().to_owned()),
            scopes: tool.definition.scopes.clone(),
            created: now(),
            updated: 0,
            runner: self.tasks.lease.key.clone(),
            run: 1,
            request: kept.map(|arguments| Rerun::of(request.cx(), arguments)),
            activity: Activity::default(),
            end: None,
        };
        let run = Run::new(self, link, task);
        let (work, (reply, replied)) = (run.spawn(request, target), oneshot::channel());
        tokio::spawn(run.start(work, reply, caller.takes_tasks()).in_current_span());
        let answer = caller.cancel.run_until_cancelled(replied).await.and_then(Result::ok);
        answer.unwrap_or_else(|| {
            tool_answer(Err(Error::new(ErrorKind::Cancelled, "the call was cancelled")))
        })
    }
}

impl Run {
    /// From here on, recovery leaves the task alone.
    pub fn new(engine: &Arc<Engine>, link: Arc<TaskLink>, task: Task) -> Self {
        let (sender, stored) = watch::channel(None);
        engine.tasks.edit_running(|running| drop(running.insert(link.id.clone(), sender)));
        let _counted = engine.shared.spawned.take(Account::Sole, 1).ok();
        Self {
            engine: engine.clone(),
            stale: link.is_rerun,
            link,
            task,
            version: None,
            stored,
            _counted,
        }
    }

    pub(in crate::engine) fn spawn(&self, request: Request, target: Target) -> Work {
        let (engine, mut changes) = (self.engine.clone(), self.link.state.subscribe());
        let may_rerun = self.task.request.is_some() && engine.tasks.store.is_shared();
        let work = async move {
            let lease_lapsed = async {
                let stored = |it: &TaskState| matches!(it.phase, Phase::Attached | Phase::Detached);
                drop(changes.wait_for(stored).await);
                engine.tasks.lease.lapsed().await;
            };
            // Another process may now run the task, and it must never run twice at once.
            tokio::select! {
                biased;
                () = lease_lapsed, if may_rerun => None,
                outcome = engine.run(request, target) => Some(outcome),
            }
        };
        tokio::spawn(work.in_current_span())
    }

    /// Stores the task once its handler is about to run.
    async fn start(mut self, mut work: Work, mut reply: Reply, as_task: bool) {
        let mut changes = self.link.state.subscribe();
        let starting = changes.wait_for(|state| matches!(state.phase, Phase::Starting));
        tokio::select! {
            biased;
            outcome = &mut work => return send_outcome(reply, outcome.ok().flatten()),
            () = reply.closed() => return,
            () = starting.map(drop) => {}
        }
        let phase = match self.create().await {
            Ok(()) if as_task => Phase::Detached,
            Ok(()) => Phase::Attached,
            Err(error) => Phase::Refused(Error::store(error)),
        };
        self.link.state.send_modify(|state| state.phase = phase.clone());
        match phase {
            Phase::Attached => self.follow(work, Some(reply)).await,
            Phase::Detached => {
                self.give_id(
                    reply,
                    ToolAnswer::Task(self.task.to_wire(&self.link.id, self.engine.tasks.ttl)),
                );
                self.follow(work, None).await;
            }
            _ => send_outcome(reply, work.await.ok().flatten()),
        }
    }

    async fn create(&mut self) -> Result<(), StoreError> {
        let tasks = &self.engine.tasks;
        self.engine.start_recovery();
        tasks.lease.renew(&tasks.store).await?;
        self.task.activity = self.link.state.borrow().activity.clone();
        self.version = tasks.write(&self.link.id, None, &mut self.task).await?;
        Ok(())
    }

    /// Nobody could ever ask for a task whose id did not arrive, so that one is stopped.
    fn give_id(&self, reply: Reply, answer: ToolAnswer) {
        if reply.send(Ok(Round::Done(answer))).is_err() {
            self.link.stop.cancel();
        }
    }

    /// Follows the call to its end. `reply` is the request that still waits for the result, if any.
    pub async fn follow(mut self, mut work: Work, mut reply: Option<Reply>) {
        let (engine, link) = (self.engine.clone(), self.link.clone());
        let tasks = &engine.tasks;
        let (mut changes, mut questions) = (link.state.subscribe(), link.state.subscribe());
        changes.mark_changed();
        let time_up = tasks.time_up(&engine.shared.closing).shared();
        let (mut next_write, mut dirty) = (Instant::now(), false);
        let outcome = loop {
            let attached = reply.is_some();
            let request_ends = async {
                time_up.clone().await;
                drop(questions.wait_for(|state| state.asking_directly == 0).await);
            };
            tokio::select! {
                biased;
                outcome = &mut work => break outcome.ok().flatten(),
                Some(()) = OptionFuture::from(reply.as_mut().map(Reply::closed)) => {
                    self.link.stop.cancel();
                    reply = None;
                }
                () = request_ends, if attached => {
                    if link.detach() && let Some(reply) = reply.take() {
                        self.give_id(reply, ToolAnswer::Result(still_running(&link.id, &self.task)));
                    }
                }
                _ = self.stored.changed() => {
                    self.stale |= *self.stored.borrow() != self.version;
                    dirty |= self.stale;
                }
                _ = changes.changed(), if !dirty => dirty = true,
                // A task that reports nothing is written all the same, so that it never expires at work.
                () = sleep_until(next_write + if dirty { Duration::ZERO } else { tasks.ttl / 3 }) => {
                    let began = Instant::now();
                    let saved = self.save(None, !dirty).await;
                    dirty = saved.is_err();
                    let pause = if dirty { RETRY_INTERVAL } else { WRITE_INTERVAL };
                    next_write = Instant::now() + pause.max(began.elapsed()).min(tasks.ttl / 3);
                }
            }
        };
        match (outcome, reply) {
            // Recovery takes it from here.
            (None, None) => {}
            (None, Some(reply)) => {
                self.give_id(reply, ToolAnswer::Result(still_running(&link.id, &self.task)))
            }
            (Some(outcome), Some(reply)) => {
                send_outcome(reply, Some(outcome));
                let key = format!("{KEY_PREFIX}{}", link.id);
                if tasks.store.take::<serde::de::IgnoredAny>(&key).await.is_err() {
                    self.finish(End::Cancelled).await;
                }
            }
            (Some(outcome), None) => self.finish(end_of(outcome)).await,
        }
    }

    /// Holds on to the result until the store is back, for as long as the task would be kept.
    async fn finish(&mut self, end: End) {
        let began = Instant::now();
        while let Err(error) = self.save(Some(&end), true).await {
            if began.elapsed() > self.engine.tasks.ttl {
                return tracing::error!("the result of `{}` is lost: {error}", self.task.tool);
            }
            sleep(RETRY_INTERVAL).await;
        }
    }

    /// Takes in the stored answers, and writes what is new. It stops the call if the task has been
    /// cancelled, or has passed to another run.
    async fn save(&mut self, end: Option<&End>, always: bool) -> Result<(), StoreError> {
        let (tasks, link) = (&self.engine.tasks, &self.link);
        loop {
            if self.stale {
                let record = tasks.read(&link.id).await?;
                let own =
                    record.filter(|it| it.value.run == self.task.run && it.value.end.is_none());
                let Some(record) = own else {
                    self.link.stop.cancel();
                    return Ok(());
                };
                (self.task, self.version, self.stale) = (record.value, Some(record.version), false);
                link.take_answers(&self.task.activity);
            }
            let mut task =
                Task { activity: link.state.borrow().activity.clone(), ..self.task.clone() };
            if let Some(end) = end {
                task.finish(end.clone());
            }
            if !always && task == self.task {
                return Ok(());
            }
            // A write that fails may have been made.
            self.stale = true;
            if let Some(version) = tasks.write(&link.id, self.version, &mut task).await? {
                (self.task, self.version, self.stale) = (task, Some(version), false);
                return Ok(());
            }
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.link.stop.cancel();
        self.engine.tasks.edit_running(|running| drop(running.remove(&self.link.id)));
    }
}

impl Tasks {
    /// Resolves when a request should stop waiting. A shutdown cuts the wait short, if the client can go
    /// on with another process.
    pub(super) async fn time_up(&self, closing: &CancellationToken) {
        tokio::select! {
            () = sleep(self.inline_time) => {}
            () = closing.cancelled(), if self.store.is_shared() => {}
        }
    }

    fn edit_running(&self, edit: impl FnOnce(&mut super::Running)) {
        let mut running = lock(&self.running);
        let was_idle = running.is_empty();
        edit(&mut running);
        if let Some(file) = self.busy_file.as_ref().filter(|_| running.is_empty() != was_idle) {
            let _ = if was_idle { std::fs::write(file, "") } else { std::fs::remove_file(file) };
        }
    }
}

fn send_outcome(reply: Reply, outcome: Option<Result<Outcome>>) {
    if let Some(outcome) = outcome {
        let _ = reply.send(tool_answer(outcome));
    }
}

fn end_of(outcome: Result<Outcome>) -> End {
    match outcome {
        Ok(Outcome::Tool(result)) => End::Completed(result),
        Ok(_) => failure("no_result", "the call ended without a tool's result"),
        Err(error) if error.kind() == ErrorKind::Cancelled => End::Cancelled,
        Err(error) => error.into_tool_result().map_or_else(End::Failed, End::Completed),
    }
}
