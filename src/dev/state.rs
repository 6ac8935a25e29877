//! What the supervisor publishes and the front reads, and how requests wait for a build.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, broadcast, watch};

use super::upstream::{Lease, Upstream};
use super::watch::Barrier;
use super::{Event, Problem, Progress};
use crate::codegen::model::Definition;
use crate::project::Project;

pub struct Shared {
    pub root: PathBuf,
    pub state: watch::Sender<State>,
    pub announcements: broadcast::Sender<Announcement>,
    /// Asks the supervisor to start a server that crashed.
    pub restart: Notify,
    barrier: Barrier,
    report: Box<dyn Fn(Event) + Send + Sync>,
}

#[derive(Default)]
pub struct State {
    pub busy: Busy,
    /// Where new calls go.
    pub server: Option<Arc<Upstream>>,
    /// Earlier servers that still finish their calls.
    pub draining: Vec<Weak<Upstream>>,
    /// From when a request may have a crashed server started again.
    pub restart_at: Option<Instant>,
    /// How long a request waits for a build before it takes the last good server.
    pub hold: Duration,
    /// Counts the servers that have answered.
    pub generation: u64,
    pub name: String,
    pub version: String,
    /// The origin of the tunnel, while it is open.
    pub public_url: Option<String>,
    /// Of the last scan without errors.
    pub definitions: Vec<Definition>,
    pub progress: Option<Progress>,
    pub problems: Vec<Problem>,
    /// If so, the views that the server offers are those of an earlier save.
    pub bundle_failed: bool,
    /// Warnings from the last run of `tsc`.
    pub type_errors: Vec<Problem>,
    /// The last lines of a server that crashed.
    pub output: Option<String>,
}

/// Which results are behind the files on disk.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Busy {
    pub definitions: bool,
    pub views: bool,
    pub server: bool,
}

#[derive(Debug, Clone)]
pub enum Announcement {
    /// The path names of views whose HTML changed.
    Views(Vec<String>),
    /// A file that views or their types may be made from was saved. Bundling has not ended yet.
    Sources,
    /// The list of definitions changed.
    Files,
}

impl Shared {
    pub fn new(
        project: &Project,
        barrier: Barrier,
        report: Box<dyn Fn(Event) + Send + Sync>,
    ) -> Self {
        let folder = project.root.file_name().unwrap_or_default();
        let state = State {
            busy: Busy { definitions: true, views: true, server: true },
            hold: hold(project),
            name: folder.to_string_lossy().into_owned(),
            ..State::default()
        };
        Self {
            root: project.root.clone(),
            state: watch::Sender::new(state),
            announcements: broadcast::Sender::new(64),
            restart: Notify::new(),
            barrier,
            report,
        }
    }

    pub fn report(&self, event: Event) {
        (self.report)(event);
    }

    pub fn announce(&self, announcement: Announcement) {
        // It fails only when nobody listens.
        let _ = self.announcements.send(announcement);
    }

    pub fn progress(&self, progress: Option<Progress>) {
        let changed = self.state.send_if_modified(|state| {
            std::mem::replace(&mut state.progress, progress.clone()) != progress
        });
        if changed {
            self.report(Event::Progress(progress));
        }
    }

    /// Waits for every file saved so far to be noticed, then for the work that `waits_for` picks.
    pub async fn settle(&self, waits_for: impl Fn(Busy) -> bool) {
        self.barrier.pass().await;
        let mut state = self.state.subscribe();
        let hold = state.borrow().hold;
        let _ = tokio::time::timeout(hold, state.wait_for(|state| !waits_for(state.busy))).await;
    }

    /// Settles, then takes a lease on the server. With no server, it waits while one is being built.
    pub async fn lease(&self, waits_for: impl Fn(Busy) -> bool) -> Option<Lease> {
        self.settle(waits_for).await;
        let mut state = self.state.subscribe();
        let due = |state: &State| {
            !state.busy.server && state.restart_at.is_some_and(|from| from <= Instant::now())
        };
        if due(&state.borrow()) {
            self.restart.notify_one();
            let _ = state.wait_for(|state| !due(state)).await;
        }
        let state = state.wait_for(|state| state.server.is_some() || !state.busy.server);
        // The lease is taken under the state's lock, so a server that was replaced gets no new one.
        state.await.ok()?.server.as_ref().map(Upstream::lease)
    }
}

impl State {
    pub fn status(&self) -> &'static str {
        if self.busy != Busy::default() {
            "building"
        } else if self.server.is_none() || self.problems.iter().any(Problem::is_error) {
            "error"
        } else {
            "running"
        }
    }

    /// The generation of the server that takes new calls.
    pub fn serving(&self) -> Option<u64> {
        self.server.as_ref().map(|server| server.generation)
    }
}

pub fn hold(project: &Project) -> Duration {
    Duration::from_secs(project.config.dev.hold_seconds.unwrap_or(30).into())
}
