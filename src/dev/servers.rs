//! The server processes: one takes the requests, the next starts beside it, and earlier ones drain.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;

use super::server::{Crash, Launch, Running};
use super::slot::Slot;
use super::state::Shared;

pub struct Servers {
    shared: Arc<Shared>,
    scratch: PathBuf,
    current: Option<Running>,
    starting: Slot<Result<Running, Crash>>,
    /// Listening, but not promoted yet.
    started: Option<Running>,
    retiring: JoinSet<()>,
    /// Each server that retires holds a receiver until it has exited.
    retired: watch::Sender<()>,
    /// Tells retiring servers that the next one waits for them, so their tasks get only `drain`.
    hurry: watch::Sender<()>,
}

pub enum ServerEvent {
    Listening,
    StartFailed(Box<Crash>),
    /// The current server has exited by itself.
    Exited(Box<Running>),
}

impl Servers {
    pub fn new(shared: Arc<Shared>, scratch: PathBuf) -> Self {
        Self {
            shared,
            scratch,
            current: None,
            starting: Slot::empty(),
            started: None,
            retiring: JoinSet::new(),
            retired: watch::Sender::new(()),
            hurry: watch::Sender::new(()),
        }
    }

    pub fn is_serving(&self) -> bool {
        self.current.is_some()
    }

    pub fn start(&mut self, launch: Launch) {
        self.starting = Slot::of(launch.start(self.scratch.clone(), Arc::clone(&self.shared)));
    }

    /// Starts once the current server and all earlier ones have exited.
    pub fn start_alone(&mut self, launch: Launch, drain: Duration) {
        self.replace(None, drain);
        self.hurry.send_replace(());
        let retired = self.retired.clone();
        let start = launch.start(self.scratch.clone(), Arc::clone(&self.shared));
        self.starting = Slot::of(async move {
            retired.closed().await;
            start.await
        });
    }

    pub fn cancel_start(&mut self) {
        self.starting = Slot::empty();
    }

    pub fn promote(&mut self, drain: Duration) {
        let started = self.started.take();
        self.replace(started, drain);
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> ServerEvent {
        let exited = async {
            if let Some(current) = &mut self.current {
                current.exited().await;
            }
            self.current.take()
        };
        tokio::select! {
            started = self.starting.done() => match started {
                Ok(running) => {
                    self.started = Some(running);
                    ServerEvent::Listening
                }
                Err(crash) => ServerEvent::StartFailed(Box::new(crash)),
            },
            Some(server) = exited => ServerEvent::Exited(Box::new(server)),
        }
    }

    pub async fn stop(mut self) {
        self.cancel_start();
        self.retiring.shutdown().await;
        self.shared.state.send_modify(|state| state.server = None);
        if let Some(running) = self.current.take() {
            running.retire(Duration::from_secs(1), async {}).await;
        }
    }

    fn replace(&mut self, new: Option<Running>, drain: Duration) {
        let old = std::mem::replace(&mut self.current, new);
        self.shared.state.send_modify(|state| {
            state.draining.retain(|it| it.strong_count() > 0);
            (state.draining).extend(state.server.take().as_ref().map(Arc::downgrade));
            if let Some(new) = &self.current {
                state.server = Some(Arc::clone(&new.upstream));
                state.generation = new.upstream.generation;
            }
        });
        while self.retiring.try_join_next().is_some() {}
        if let Some(old) = old {
            let alive = self.retired.subscribe();
            let mut hurry = self.hurry.subscribe();
            let stop_tasks = async move {
                let _ = hurry.changed().await;
                tokio::time::sleep(drain).await;
            };
            self.retiring.spawn(async move {
                old.retire(drain, stop_tasks).await;
                drop(alive);
            });
        }
    }
}
