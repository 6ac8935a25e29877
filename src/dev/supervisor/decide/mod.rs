//! The supervisor's decisions, as a function from state and input to state and actions. Nothing here
//! touches a process, a file or the clock.

mod crashes;
mod problems;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::mem;
use std::time::Instant;

use self::crashes::Crashes;
use self::problems::{Problems, Stage};
use crate::dev::server::{Crash, Launch};
use crate::dev::state::Busy;
use crate::dev::watch::Work;
use crate::dev::{Event, Problem, Progress};

/// Of each step (scan and build, bundle, start), one runs and at most one is pending.
#[derive(Debug)]
pub struct State {
    pending: Work,
    /// The files that the pending build will pick up.
    changed: BTreeSet<String>,
    /// Whether the pending build must read the configuration and the manifests again.
    reconfigure: bool,
    /// When the server fell behind the files.
    stale_since: Instant,

    debouncing: bool,
    scanning: bool,
    building: bool,
    bundling: bool,
    starting: bool,
    /// Views cannot be bundled before a scan has succeeded.
    scanned_once: bool,

    /// The last successful build.
    latest: Option<Launch>,
    /// The server that takes new requests, and since when.
    serving: Option<(Launch, Instant)>,
    pub crashes: Crashes,
    pub problems: Problems,
}

#[derive(Debug)]
pub enum Input {
    Begin,
    Changed {
        files: Vec<ChangedFile>,
        /// Whether cancelling the build under way would lose only work that is now out of date.
        interruptible: bool,
    },
    Debounced,
    ScanFailed,
    Scanned {
        views_outdated: bool,
    },
    Built {
        /// `None` if the build failed.
        launch: Option<Launch>,
        problems: Vec<Problem>,
        /// The setting under `[dev]`.
        exclusive: bool,
    },
    Bundled(Vec<Problem>),
    Listening,
    StartFailed(Crash),
    Exited(Crash),
    /// A request has found no server.
    RestartRequested {
        executable_exists: bool,
    },
}

#[derive(Debug)]
pub struct ChangedFile {
    /// Relative to the project.
    pub name: String,
    pub work: Work,
    /// Whether it may change the configuration, or what `cargo metadata` says.
    pub reconfigure: bool,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Report(Event),
    ShowProgress(Option<Progress>),
    /// Sends [`Input::Debounced`] after a short while. It replaces an earlier timer.
    Debounce,
    /// Scans and compiles.
    Build {
        reconfigure: bool,
    },
    CancelBuild,
    Bundle,
    /// With `exclusive`, it first retires the current server and waits for its exit.
    Start {
        launch: Launch,
        exclusive: bool,
    },
    CancelStart,
    /// Sends new requests to the server that has just started, and retires the one before it.
    Promote,
}

pub fn decide(state: State, input: Input, now: Instant) -> (State, Vec<Action>) {
    let was_busy = state.busy();
    let mut turn = Turn { state, actions: Vec::new(), now };
    turn.apply(input);
    turn.start_pending();
    match turn.state.busy() {
        Busy { server: true, .. } => {}
        Busy { views: false, .. } if was_busy == Busy::default() => {}
        Busy { views: false, .. } => turn.actions.push(Action::ShowProgress(None)),
        _ if was_busy.server => turn.show("Bundling the views"),
        _ => {}
    }
    (turn.state, turn.actions)
}

impl State {
    pub fn new(now: Instant) -> Self {
        Self {
            pending: Work::default(),
            changed: BTreeSet::new(),
            reconfigure: false,
            stale_since: now,
            debouncing: false,
            scanning: false,
            building: false,
            bundling: false,
            starting: false,
            scanned_once: false,
            latest: None,
            serving: None,
            crashes: Crashes::default(),
            problems: Problems::default(),
        }
    }

    pub fn busy(&self) -> Busy {
        // A first build writes the lock file, which must not hide the definitions until it ends.
        let only_lock_file_changed = self.building && self.changed.is_empty();
        let definitions = self.pending.server && !only_lock_file_changed || self.scanning;
        Busy {
            definitions,
            views: definitions || self.bundling || self.pending.views && self.scanned_once,
            server: definitions || self.building || self.starting,
        }
    }

    pub fn latest(&self) -> Option<&Launch> {
        self.latest.as_ref()
    }
}

/// One call of [`decide`].
struct Turn {
    state: State,
    actions: Vec<Action>,
    now: Instant,
}

impl Turn {
    fn apply(&mut self, input: Input) {
        let state = &mut self.state;
        match input {
            Input::Begin => {
                (state.pending, state.reconfigure) = (Work { server: true, views: true }, true);
            }
            Input::Changed { files, interruptible } => self.changed(files, interruptible),
            Input::Debounced => state.debouncing = false,
            Input::ScanFailed => state.scanning = false,
            Input::Scanned { views_outdated } => {
                (state.scanning, state.scanned_once) = (false, true);
                state.pending.views |= views_outdated;
            }
            Input::Built { launch, problems, exclusive } => {
                state.building = false;
                // A result that a newer save has overtaken is neither reported nor run.
                if !state.pending.server {
                    self.set_problems(Stage::Build, problems);
                    self.built(launch, exclusive);
                }
            }
            Input::Bundled(problems) => {
                state.bundling = false;
                if !state.pending.views {
                    self.set_problems(Stage::Views, problems);
                }
            }
            Input::Listening => {
                state.starting = false;
                state.serving = state.latest.clone().map(|launch| (launch, self.now));
                state.crashes.restart_at = None;
                self.actions.push(Action::Promote);
                self.ready();
            }
            Input::StartFailed(crash) => {
                state.starting = false;
                self.crashed(crash);
            }
            Input::Exited(crash) => {
                if let Some((_, since)) = state.serving.take() {
                    state.crashes.ran_for(self.now - since);
                }
                self.crashed(crash);
            }
            Input::RestartRequested { executable_exists } => self.restart(executable_exists),
        }
    }

    fn changed(&mut self, files: Vec<ChangedFile>, interruptible: bool) {
        let mut cancel = false;
        for file in files {
            self.state.pending.views |= file.work.views;
            if !file.work.server {
                continue;
            }
            self.request_build();
            self.state.reconfigure |= file.reconfigure;
            // The running cargo most likely wrote the lock file itself, so it is left to finish.
            // The build that follows covers the case that someone else did.
            if !(self.state.building && file.name.ends_with("Cargo.lock")) {
                self.state.changed.insert(file.name);
                cancel = interruptible;
            }
        }
        if cancel && mem::take(&mut self.state.building) {
            self.actions.push(Action::CancelBuild);
            self.state.debouncing = true;
        }
        // After a save that interrupts a build, more are likely: wait until they stop.
        if self.state.debouncing {
            self.actions.push(Action::Debounce);
        }
    }

    fn request_build(&mut self) {
        if !self.state.busy().server {
            self.state.stale_since = self.now;
        }
        self.state.pending.server = true;
        if mem::take(&mut self.state.starting) {
            self.actions.push(Action::CancelStart);
        }
    }

    fn start_pending(&mut self) {
        let state = &mut self.state;
        if state.pending.server && !state.building && !state.debouncing {
            (state.pending.server, state.scanning, state.building) = (false, true, true);
            let reconfigure = mem::take(&mut state.reconfigure);
            if !state.changed.is_empty() {
                let files = mem::take(&mut state.changed).into_iter().collect();
                self.actions.push(Action::Report(Event::Changed(files)));
            }
            self.show("Compiling");
            self.actions.push(Action::Build { reconfigure });
        }
        let state = &mut self.state;
        let plan_is_current = state.scanned_once && !state.busy().definitions;
        if state.pending.views && plan_is_current && !state.bundling {
            (state.pending.views, state.bundling) = (false, true);
            self.actions.push(Action::Bundle);
        }
    }

    fn built(&mut self, launch: Option<Launch>, exclusive: bool) {
        let Some(launch) = launch else { return };
        self.state.crashes.forget();
        self.state.latest = Some(launch.clone());
        if self.state.serving.as_ref().is_some_and(|(serving, _)| *serving == launch) {
            return self.ready();
        }
        self.start(launch, exclusive);
    }

    fn start(&mut self, launch: Launch, exclusive: bool) {
        self.state.starting = true;
        if exclusive {
            self.state.serving = None;
        }
        self.show("Starting the server");
        self.actions.push(Action::Start { launch, exclusive });
    }

    fn ready(&mut self) {
        self.set_problems(Stage::Server, Vec::new());
        let elapsed = self.now - self.state.stale_since;
        self.actions.push(Action::Report(Event::Ready { elapsed }));
    }

    fn crashed(&mut self, crash: Crash) {
        let problem = self.state.crashes.record(crash, self.state.serving.is_some(), self.now);
        self.set_problems(Stage::Server, vec![problem]);
    }

    fn restart(&mut self, executable_exists: bool) {
        let due = self.state.crashes.restart_at.is_some_and(|time| time <= self.now);
        if !due || self.state.busy().server {
            return;
        }
        self.state.stale_since = self.now;
        match self.state.latest.clone().filter(|_| executable_exists) {
            Some(launch) => self.start(launch, false),
            // `cargo clean` has removed it.
            None => (self.state.pending.server, self.state.crashes.restart_at) = (true, None),
        }
    }

    fn set_problems(&mut self, stage: Stage, problems: Vec<Problem>) {
        let events = self.state.problems.set(stage, problems, self.state.serving.is_some());
        self.actions.extend(events.into_iter().map(Action::Report));
    }

    fn show(&mut self, message: &str) {
        self.actions.push(Action::ShowProgress(Some(Progress::of(message))));
    }
}
