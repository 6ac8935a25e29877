//! The one loop that owns the build state. It turns what happens into inputs (`inputs`), asks
//! [`decide`] what to do, carries that out, and publishes the result to the front.

mod decide;
mod inputs;

use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use tokio::sync::oneshot;

use self::decide::{Action, Input, State, decide};
use super::compile::Compiler;
use super::environment::Environment;
use super::jobs::{self, Built, Bundled};
use super::servers::Servers;
use super::slot::Slot;
use super::state::{self, Announcement, Shared};
use super::watch::{Scope, Watcher};
use crate::bundle::Bundler;
use crate::codegen::Plan;
use crate::project::Project;

/// How long saves must pause before an interrupted build starts again.
const DEBOUNCE: Duration = Duration::from_millis(80);

pub struct Supervisor {
    project: Project,
    shared: Arc<Shared>,
    environment: Environment,
    watcher: Watcher,
    scope: Scope,
    servers: Servers,
    bundler: Arc<Mutex<Bundler>>,
    /// `None` when a manifest or the configuration may have changed.
    compiler: Option<Arc<Compiler>>,
    /// The last scan without errors.
    plan: Option<Arc<Plan>>,
    /// The path names of the views that the running server offers.
    views_in_use: Vec<String>,

    debouncing: Slot<()>,
    scanning: Slot<Option<Arc<Plan>>>,
    building: Slot<Result<Built>>,
    bundling: Slot<Result<Bundled>>,
    build_began: SystemTime,
    bundle_began: SystemTime,
}

impl Supervisor {
    pub fn new(
        project: Project,
        environment: Environment,
        scratch: PathBuf,
        watcher: Watcher,
        shared: Arc<Shared>,
    ) -> Self {
        Self {
            environment,
            bundler: Arc::new(Mutex::new(Bundler::lasting(&scratch))),
            servers: Servers::new(Arc::clone(&shared), scratch),
            project,
            shared,
            watcher,
            scope: Scope::default(),
            compiler: None,
            plan: None,
            views_in_use: Vec::new(),
            debouncing: Slot::empty(),
            scanning: Slot::empty(),
            building: Slot::empty(),
            bundling: Slot::empty(),
            build_began: SystemTime::now(),
            bundle_began: SystemTime::now(),
        }
    }

    pub async fn run(mut self, stop: impl Future<Output = ()>) {
        let mut stop = std::pin::pin!(stop);
        let mut state = State::new(Instant::now());
        let mut inputs = vec![Input::Begin];
        loop {
            for input in inputs {
                let actions;
                (state, actions) = decide(state, input, Instant::now());
                actions.into_iter().for_each(|action| self.perform(action));
            }
            self.publish(&state);
            inputs = tokio::select! {
                biased;
                () = &mut stop => break,
                changes = self.watcher.changes() => vec![self.changed(changes, self.is_interruptible())],
                plan = self.scanning.done() => vec![self.scanned(plan)],
                built = self.building.done() => self.built(built),
                bundled = self.bundling.done() => self.bundled(bundled),
                event = self.servers.next() => vec![self.server_event(event).await],
                () = self.debouncing.done() => vec![Input::Debounced],
                () = self.shared.restart.notified() => vec![Input::RestartRequested {
                    executable_exists: state.latest().is_some_and(|it| it.executable.exists()),
                }],
            };
        }
        (self.building, self.bundling) = (Slot::empty(), Slot::empty());
        self.shared.progress(None);
        self.servers.stop().await;
    }

    fn perform(&mut self, action: Action) {
        let drain = Duration::from_secs(self.project.config.dev.drain_seconds.unwrap_or(60).into());
        match action {
            Action::Report(event) => self.shared.report(event),
            Action::ShowProgress(progress) => self.shared.progress(progress),
            Action::Debounce => self.debouncing = Slot::of(tokio::time::sleep(DEBOUNCE)),
            Action::Build { reconfigure } => self.build(reconfigure),
            Action::CancelBuild => self.building = Slot::empty(),
            Action::Bundle => self.bundle(),
            Action::Start { launch, exclusive: false } => self.servers.start(launch),
            Action::Start { launch, exclusive: true } => self.servers.start_alone(launch, drain),
            Action::CancelStart => self.servers.cancel_start(),
            Action::Promote => {
                self.servers.promote(drain);
                self.views_in_use = self.views().map(str::to_owned).collect();
            }
        }
    }

    fn build(&mut self, reconfigure: bool) {
        if reconfigure {
            self.compiler = None;
        }
        let configured = self.configure();
        self.scope.set_project(&self.project);
        self.update_watch(None);
        self.build_began = SystemTime::now();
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
            (self.shared.state).send_modify(|it| it.hold = state::hold(&self.project));
        }
        Ok(())
    }

    fn bundle(&mut self) {
        self.shared.announce(Announcement::Sources);
        self.bundle_began = SystemTime::now();
        self.bundling = Slot::of(jobs::bundle(
            Arc::clone(&self.bundler),
            self.project.clone(),
            self.plan.clone().unwrap_or_default(),
            self.views_in_use.clone(),
            Arc::clone(&self.shared),
        ));
    }

    /// The path names of the last scan's views.
    fn views(&self) -> impl Iterator<Item = &str> {
        let definitions = self.plan.iter().flat_map(|plan| &plan.model.definitions);
        definitions.filter(|it| it.view.is_some()).map(|it| it.path_name.as_str())
    }

    fn publish(&self, state: &State) {
        fn update<T: PartialEq + Clone>(field: &mut T, value: &T) -> bool {
            mem::replace(field, value.clone()) != *value
        }
        self.shared.state.send_if_modified(|public| {
            let server_exited = !self.servers.is_serving() && public.server.take().is_some();
            server_exited
                | update(&mut public.busy, &state.busy())
                | update(&mut public.problems, &state.problems.all())
                | update(&mut public.bundle_failed, &state.problems.bundle_failed())
                | update(&mut public.restart_at, &state.crashes.restart_at)
                | update(&mut public.output, &state.crashes.output)
        });
    }
}
