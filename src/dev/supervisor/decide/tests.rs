use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::diagnostic::Diagnostic;

/// The state, with a clock that moves only when a test says so.
struct Dev {
    state: Option<State>,
    now: Instant,
}

impl Dev {
    fn begun() -> Self {
        let now = Instant::now();
        let mut dev = Self { state: Some(State::new(now)), now };
        assert_eq!(dev.send(Input::Begin), [Action::Build { reconfigure: true }]);
        dev
    }

    /// Idle, with version 1 serving.
    fn running() -> Self {
        let mut dev = Self::begun();
        assert_eq!(dev.send(scanned()), [Action::Bundle]);
        assert_eq!(dev.send(built(1)), [start(1)]);
        assert_eq!(dev.send(Input::Listening), [Action::Promote, ready(0)]);
        assert_eq!(dev.state().busy(), Busy { views: true, ..Busy::default() });
        dev.send(Input::Bundled(Vec::new()));
        assert_eq!(dev.state().busy(), Busy::default());
        dev
    }

    /// The actions, without those that only show progress.
    fn send(&mut self, input: Input) -> Vec<Action> {
        let (state, mut actions) = decide(self.state.take().unwrap(), input, self.now);
        self.state = Some(state);
        actions.retain(|it| !matches!(it, Action::ShowProgress(_)));
        actions
    }

    /// Saves a file, and ends the build that follows with `result`.
    fn edit(&mut self, result: Input) -> Vec<Action> {
        assert_eq!(self.send(saved("a.rs")), builds(&["a.rs"]));
        self.send(scanned());
        self.send(result)
    }

    fn state(&self) -> &State {
        self.state.as_ref().unwrap()
    }

    fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
    }
}

fn changed(name: &str, interruptible: bool) -> Input {
    let views = name.ends_with(".tsx");
    let work = Work { server: !views, views };
    let file = ChangedFile { name: name.into(), work, reconfigure: name.ends_with(".toml") };
    Input::Changed { files: vec![file], interruptible }
}

fn saved(name: &str) -> Input {
    changed(name, true)
}

fn scanned() -> Input {
    Input::Scanned { views_outdated: false }
}

fn launch(version: u32) -> Launch {
    Launch { executable: version.to_string().into(), modified: None, variables: Default::default() }
}

fn built(version: u32) -> Input {
    Input::Built { launch: Some(launch(version)), problems: Vec::new(), exclusive: false }
}

fn error(message: &str) -> Vec<Problem> {
    vec![Problem::from(&Diagnostic::error(message))]
}

fn broken(message: &str) -> Input {
    Input::Built { launch: None, problems: error(message), exclusive: false }
}

fn crash() -> Crash {
    Crash { diagnostic: Diagnostic::error("stopped"), output: "last words".into() }
}

fn restart() -> Input {
    Input::RestartRequested { executable_exists: true }
}

fn builds(files: &[&str]) -> [Action; 2] {
    let changed = Event::Changed(files.iter().map(|it| it.to_string()).collect());
    [Action::Report(changed), Action::Build { reconfigure: false }]
}

fn start(version: u32) -> Action {
    Action::Start { launch: launch(version), exclusive: false }
}

fn ready(seconds: u64) -> Action {
    Action::Report(Event::Ready { elapsed: Duration::from_secs(seconds) })
}

fn failed(serving: bool) -> Action {
    Action::Report(Event::Failed { errors: 1, serving })
}

#[test]
fn a_view_edit_only_bundles_and_at_most_one_more_run_waits() {
    let mut dev = Dev::running();
    assert_eq!(dev.send(saved("a.tsx")), [Action::Bundle]);
    assert!(!dev.state().busy().server);
    assert_eq!(dev.send(saved("a.tsx")), []);
    assert_eq!(dev.send(saved("b.tsx")), []);
    assert_eq!(dev.send(Input::Bundled(error("overtaken"))), [Action::Bundle]);
    assert_eq!(dev.send(Input::Bundled(Vec::new())), []);
}

#[test]
fn a_burst_of_saves_cancels_one_build_and_starts_one() {
    let mut dev = Dev::running();
    dev.send(saved("a.rs"));
    dev.wait(2);
    assert_eq!(dev.send(saved("b.rs")), [Action::CancelBuild, Action::Debounce]);
    for _ in 0..50 {
        assert_eq!(dev.send(saved("c.rs")), [Action::Debounce]);
    }
    assert_eq!(dev.send(Input::Debounced), builds(&["b.rs", "c.rs"]));
    dev.send(scanned());
    assert_eq!(dev.send(built(2)), [start(2)]);
    // The time counts from the first save.
    assert_eq!(dev.send(Input::Listening), [Action::Promote, ready(2)]);
}

#[test]
fn a_build_of_dependencies_finishes_and_its_result_is_dropped() {
    let mut dev = Dev::begun();
    assert_eq!(dev.send(changed("a.rs", false)), []);
    assert_eq!(dev.send(broken("overtaken")), builds(&["a.rs"]));
    assert_eq!(dev.state().problems.all(), []);
}

#[test]
fn a_lock_file_that_changes_during_a_build_leads_to_another() {
    let mut dev = Dev::begun();
    assert_eq!(dev.send(saved("../Cargo.lock")), []);
    assert_eq!(dev.send(built(1)), [Action::Build { reconfigure: false }]);
    assert_eq!(dev.send(built(2)), [start(2)]);
}

#[test]
fn a_lock_file_that_changes_during_a_build_holds_up_only_the_server() {
    let mut dev = Dev::begun();
    dev.send(saved("Cargo.lock"));
    assert_eq!(dev.send(scanned()), [Action::Bundle]);
    dev.send(Input::Bundled(Vec::new()));
    assert_eq!(dev.state().busy(), Busy { server: true, ..Busy::default() });
    dev.send(changed("a.rs", false));
    assert!(dev.state().busy().definitions);
}

#[test]
fn only_a_changed_setting_is_read_again() {
    let mut dev = Dev::running();
    dev.send(saved("a.rs"));
    dev.send(saved("Cargo.toml"));
    dev.send(saved("a.rs"));
    assert_eq!(dev.send(Input::Debounced)[1], Action::Build { reconfigure: true });
    dev.send(scanned());
    dev.send(built(1));
    assert_eq!(dev.send(saved("a.rs")), builds(&["a.rs"]));
}

#[test]
fn a_save_cancels_a_start() {
    let mut dev = Dev::running();
    dev.edit(built(2));
    assert_eq!(dev.send(saved("b.rs"))[0], Action::CancelStart);
}

#[test]
fn an_error_is_printed_once_and_the_same_server_needs_no_restart() {
    let mut dev = Dev::running();
    let printed = |message| Action::Report(Event::Problems(error(message)));
    assert_eq!(dev.edit(broken("one")), [printed("one"), failed(true)]);
    assert_eq!(dev.edit(broken("one")), [failed(true)]);
    assert_eq!(dev.edit(broken("two")), [printed("two"), failed(true)]);
    assert_eq!(dev.edit(built(1)), [ready(0)]);
    assert_eq!(dev.state().problems.all(), []);
}

#[test]
fn a_failed_start_leaves_the_last_server_unless_it_was_exclusive() {
    for exclusive in [false, true] {
        let mut dev = Dev::running();
        let result = Input::Built { launch: Some(launch(2)), problems: Vec::new(), exclusive };
        assert_eq!(dev.edit(result), [Action::Start { launch: launch(2), exclusive }]);
        assert_eq!(dev.send(Input::StartFailed(crash()))[1], failed(!exclusive));
        assert_eq!(dev.state().crashes.output.as_deref(), Some("last words"));
        assert_eq!(dev.send(restart()).contains(&start(2)), exclusive);
    }
}

#[test]
fn restarts_back_off_until_a_server_lasts_or_a_build_succeeds() {
    let mut dev = Dev::running();
    let crash_and_restart = |dev: &mut Dev, version| {
        assert_eq!(dev.send(Input::Exited(crash()))[1..], [failed(false)]);
        let mut waited = 0;
        while dev.send(restart()) != [start(version)] {
            dev.wait(1);
            waited += 1;
        }
        dev.send(Input::Listening);
        waited
    };
    let waits = [(); 8].map(|()| crash_and_restart(&mut dev, 1));
    assert_eq!(waits, [0, 1, 2, 4, 8, 16, 30, 30]);
    dev.wait(31);
    assert_eq!([(); 2].map(|()| crash_and_restart(&mut dev, 1)), [0, 1]);
    dev.edit(built(2));
    dev.send(Input::Listening);
    assert_eq!(crash_and_restart(&mut dev, 2), 0);
}

#[test]
fn a_restart_builds_if_the_executable_is_gone() {
    let mut dev = Dev::running();
    dev.send(Input::Exited(crash()));
    let request = Input::RestartRequested { executable_exists: false };
    assert_eq!(dev.send(request), [Action::Build { reconfigure: false }]);
    assert_eq!(dev.send(built(1)), [start(1)]);
}

/// Carries out actions as the supervisor would. A version stands for the files' contents.
#[derive(Default)]
struct World {
    on_disk: u32,
    debouncing: bool,
    scanning: bool,
    bundling: bool,
    building: Option<u32>,
    starting: Option<Launch>,
    serving: Option<Launch>,
}

impl World {
    /// The input that `choice` stands for, if it can happen now. Choices below 5 end a step.
    fn input(&mut self, choice: u8) -> Option<Input> {
        match choice {
            0 => mem::take(&mut self.debouncing).then_some(Input::Debounced),
            1 => mem::take(&mut self.scanning).then(scanned),
            2 => self.building.take().map(built),
            3 => mem::take(&mut self.bundling).then(|| Input::Bundled(Vec::new())),
            4 => self.starting.is_some().then_some(Input::Listening),
            5 => self.serving.take().map(|_| Input::Exited(crash())),
            6 => Some(restart()),
            7 => Some(saved("a.tsx")),
            _ => {
                self.on_disk += 1;
                Some(changed(if choice == 8 { "Cargo.lock" } else { "a.rs" }, choice != 9))
            }
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Debounce => self.debouncing = true,
            Action::Build { .. } => {
                assert_eq!(self.building.replace(self.on_disk), None, "two builds at once");
                self.scanning = true;
            }
            Action::CancelBuild => self.building = None,
            Action::Bundle => assert!(!mem::replace(&mut self.bundling, true), "two bundlers"),
            Action::Start { launch, .. } => assert_eq!(self.starting.replace(launch), None),
            Action::CancelStart => self.starting = None,
            Action::Promote => self.serving = self.starting.take(),
            Action::Report(_) | Action::ShowProgress(_) => {}
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn in_any_order_no_stale_server_is_offered_and_the_work_ends(choices in prop::collection::vec(0_u8..11, 0..80)) {
        let mut dev = Dev::begun();
        let mut world = World { scanning: true, building: Some(0), ..World::default() };
        for choice in choices.into_iter().chain((0..5).cycle().take(20)) {
            let Some(input) = world.input(choice) else { continue };
            dev.send(input).into_iter().for_each(|action| world.perform(action));
            if let (false, Some(serving)) = (dev.state().busy().server, &world.serving) {
                prop_assert_eq!(serving, &launch(world.on_disk));
            }
        }
        prop_assert_eq!(dev.state().busy(), Busy::default());
        prop_assert!(world.serving.is_some() || dev.state().crashes.restart_at.is_some());
    }
}
