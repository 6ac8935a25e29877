//! The one loop that owns the build state: it hears of changes, starts the steps that they call
//! for, and publishes where things stand. Of each step, one runs and at most one waits.

mod outcomes;

use std::collections::BTreeSet;
use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use tokio::sync::oneshot;

use super::compile::Compiler;
use super::environment::Environment;
use super::jobs::{self, Built, Bundled};
use super::problems::Problems;
use super::servers::Servers;
use super::slot::Slot;
use super::state::{self, Busy, Shared};
use super::watch::{Change, Scope, Watcher, Work};
use super::{Event, Options, Problem, Progress};
use crate::bundle::Bundler;
use crate::codegen::Plan;
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// After a save that interrupts a build, more are likely: the next build waits for this long a pause.
const BURST: Duration = Duration::from_millis(80);

pub struct Supervisor {
    project: Project,
    shared: Arc<Shared>,
    environment: Environment,
    watcher: Watcher,
    scope: Scope,
    servers: Servers,
    problems: Problems,
    bundler: Arc<Mutex<Bundler>>,
    /// `None` when a manifest or the configuration may have changed.
    compiler: Option<Arc<Compiler>>,
    /// The last scan without errors.
    plan: Option<Arc<Plan>>,
    views_in_use: Vec<String>,

    wanted: Work,
    changed: BTreeSet<String>,
    pause: Slot<()>,
    scanning: Slot<Option<Arc<Plan>>>,
    building: Slot<Result<Built>>,
    bundling: Slot<Result<Bundled>>,
    build_began: SystemTime,
    bundle_began: SystemTime,
    /// When the server fell behind the files.
    behind_since: Instant,
}

impl Supervisor {
    pub fn new(
        project: Project,
        options: &Options,
        scratch: PathBuf,
        watcher: Watcher,
        shared: Arc<Shared>,
    ) -> Result<Self> {
        Ok(Self {
            environment: Environment::new(options)?,
            servers: Servers::new(Arc::clone(&shared), scratch, project.config.dev.clone()),
            project,
            shared,
            watcher,
            scope: Scope::default(),
            problems: Problems::default(),
            compiler: None,
            bundler: Arc::new(Mutex::new(Bundler::lasting())),
            plan: None,
            views_in_use: Vec::new(),
            wanted: Work { server: true, views: true },
            changed: BTreeSet::new(),
            pause: Slot::empty(),
            scanning: Slot::empty(),
            building: Slot::empty(),
            bundling: Slot::empty(),
            build_began: SystemTime::now(),
            bundle_began: SystemTime::now(),
            behind_since: Instant::now(),
        })
    }

    pub async fn run(mut self, stop: impl Future<Output = ()>) {
        let mut stop = std::pin::pin!(stop);
        loop {
            self.advance();
            self.publish();
            tokio::select! {
                biased;
                () = &mut stop => break,
                changes = self.watcher.changes() => self.changed(changes),
                plan = self.scanning.done() => self.scanned(plan),
                built = self.building.done() => self.built(built),
                bundled = self.bundling.done() => self.bundled(bundled),
                happening = self.servers.next() => self.served(happening).await,
                () = self.pause.done() => {}
                () = self.shared.revive.notified() => self.revive(),
            }
        }
        (self.building, self.bundling) = (Slot::empty(), Slot::empty());
        self.shared.progress(None);
        self.servers.stop().await;
    }

    /// Starts whatever is wanted and can start.
    fn advance(&mut self) {
        if self.wanted.server && !self.building.is_busy() && !self.pause.is_busy() {
            self.start_build();
        }
        if self.wanted.views
            && !(self.wanted.server || self.scanning.is_busy() || self.bundling.is_busy())
            && let Some(plan) = self.plan.clone()
        {
            self.wanted.views = false;
            self.bundle_began = SystemTime::now();
            let in_use = self.views_in_use.clone();
            let shared = Arc::clone(&self.shared);
            let (bundler, project) = (Arc::clone(&self.bundler), self.project.clone());
            self.bundling = Slot::of(jobs::bundle(bundler, project, plan, in_use, shared));
        }
    }

    fn start_build(&mut self) {
        self.wanted.server = false;
        if !self.changed.is_empty() {
            let files = mem::take(&mut self.changed).into_iter().collect();
            self.shared.report(Event::Changed(files));
        }
        let configured = self.configure();
        self.scope.set_project(&self.project);
        self.cover(None);
        self.build_began = SystemTime::now();
        self.shared.progress(Some(Progress::of("Compiling")));
        let (sender, plan) = oneshot::channel();
        let shared = Arc::clone(&self.shared);
        let build = jobs::build(self.project.clone(), self.compiler.clone(), shared, |plan| {
            drop(sender.send(plan));
        });
        self.scanning = Slot::of(async { plan.await.ok() });
        self.building = Slot::of(async {
            configured?;
            build.await
        });
    }

    /// Reads `chapplin.toml` again if it may have changed. One that is not valid changes nothing.
    fn configure(&mut self) -> Result<()> {
        if self.compiler.is_none() {
            self.project = Project::open(&self.project.root)?;
            self.servers.config = self.project.config.dev.clone();
            (self.shared.state).send_modify(|it| it.hold = state::hold(&self.project));
        }
        Ok(())
    }

    fn busy(&self) -> Busy {
        let definitions = self.wanted.server || self.scanning.is_busy();
        let views_due = self.wanted.views && self.plan.is_some();
        Busy {
            definitions,
            views: definitions || views_due || self.bundling.is_busy(),
            server: definitions || self.building.is_busy() || self.servers.is_starting(),
        }
    }

    fn publish(&self) {
        let busy = self.busy();
        if !busy.server && !busy.views {
            self.shared.progress(None);
        } else if !busy.server && self.shared.state.borrow().busy.server {
            (self.shared).progress(Some(Progress::of("Bundling the views")));
        }
        (self.shared.state).send_if_modified(|state| mem::replace(&mut state.busy, busy) != busy);
    }

    fn changed(&mut self, changes: Vec<Change>) {
        for Change { path, work, came_or_went } in changes {
            // Cargo writes this itself as it builds.
            if path.ends_with("Cargo.lock") && self.building.is_busy() {
                continue;
            }
            self.wanted.views |= work.views;
            if !work.server {
                continue;
            }
            // A new Rust file may be a new binary.
            if path.extension().is_none_or(|it| it != "rs")
                || came_or_went && !self.scope.is_definition(&path)
            {
                self.compiler = None;
            }
            self.changed.insert(self.project.relative(&path));
            self.supersede();
        }
    }

    /// Wants a build, and gives up the one under way unless it is compiling dependencies.
    fn supersede(&mut self) {
        if !self.busy().server {
            self.behind_since = Instant::now();
        }
        self.wanted.server = true;
        self.servers.cancel_start();
        let progress = self.shared.state.borrow().progress.clone();
        let last_unit = progress.is_none_or(|it| it.done + 1 >= it.total);
        if self.building.is_busy() && last_unit || self.pause.is_busy() {
            self.building = Slot::empty();
            self.pause = Slot::of(tokio::time::sleep(BURST));
        }
    }

    fn revive(&mut self) {
        let due = self.shared.state.borrow().revivable.is_some_and(|from| from <= Instant::now());
        if due && !self.busy().server {
            self.behind_since = Instant::now();
            self.servers.revive();
        }
    }

    /// Brings the watch in line with the scope.
    fn cover(&mut self, since: Option<SystemTime>) {
        let mut changes = self.watcher.cover(&self.scope, since);
        changes.retain(|change| !change.path.ends_with("Cargo.lock"));
        self.changed(changes);
        if let Some(reason) = self.watcher.failure.take() {
            let warning = Diagnostic::warning(format!("some folders are not watched: {reason}"))
                .help("raise `fs.inotify.max_user_watches`, then start `chapplin dev` again");
            (self.shared).report(Event::Problems(vec![Problem::from(&warning)]));
        }
    }
}
