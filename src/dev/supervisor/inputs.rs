//! From what has happened to the inputs of `decide`. A finished step also tells which files it read,
//! so the watch is updated here.

use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;

use super::Supervisor;
use super::decide::{ChangedFile, Input};
use crate::codegen::Plan;
use crate::codegen::model::Definition;
use crate::dev::jobs::{Built, Bundled, view_file};
use crate::dev::server::Launch;
use crate::dev::servers::ServerEvent;
use crate::dev::state::Announcement;
use crate::dev::watch::Change;
use crate::dev::{Event, Problem};
use crate::diagnostic::Diagnostic;

impl Supervisor {
    pub(super) fn changed(&self, changes: Vec<Change>, interruptible: bool) -> Input {
        let file = |Change { path, work, created_or_removed }| ChangedFile {
            name: self.project.relative(&path),
            work,
            // A new Rust file may be a new binary.
            reconfigure: path.extension().is_none_or(|it| it != "rs")
                || created_or_removed && !self.scope.is_definition(&path),
        };
        Input::Changed { files: changes.into_iter().map(file).collect(), interruptible }
    }

    /// Only the last unit of a build is the server's own crate. The work on the others stays useful.
    pub(super) fn is_interruptible(&self) -> bool {
        self.shared.state.borrow().progress.as_ref().is_none_or(|it| it.done + 1 >= it.total)
    }

    pub(super) fn scanned(&mut self, plan: Option<Arc<Plan>>) -> Input {
        let Some(plan) = plan else { return Input::ScanFailed };
        for update in &plan.notices {
            self.shared.report(Event::Updated(update.clone()));
        }
        let old = self.plan.replace(Arc::clone(&plan));
        let old = old.as_ref().map_or(&[][..], |old| &old.model.definitions);
        let new = &plan.model.definitions;
        let key = |it: &Definition| {
            (it.file.clone(), it.mcp_name.clone(), it.view.clone(), it.is_read_only)
        };
        let list_changed = !old.iter().map(key).eq(new.iter().map(key));
        if list_changed {
            (self.shared.state).send_modify(|state| state.definitions.clone_from(new));
            self.shared.announce(Announcement::Files);
        }
        self.shared.announce(Announcement::Sources);
        let missing = self.views().any(|name| !view_file(&self.project.root, name).exists());
        Input::Scanned { views_outdated: list_changed || missing }
    }

    pub(super) fn built(&mut self, built: Result<Built>) -> Vec<Input> {
        let Built { compiler, compiled } = built.unwrap_or_else(|error| {
            let mut built = Built::default();
            built.compiled.problems.push(error.into());
            built
        });
        if let Some(compiler) = compiler {
            let metadata = &compiler.package.metadata;
            let (workspace, target) = (&metadata.workspace_root, &metadata.target_directory);
            self.scope.set_workspace(workspace.as_ref(), target.as_ref());
            self.compiler = Some(compiler);
        }
        let mut problems = compiled.problems;
        let (known, errors) = (&self.scope.server, error_text(&problems));
        self.scope.server =
            self.scope.inputs(known, compiled.inputs, compiled.source_folders, errors);
        let missed = self.update_watch(Some(self.build_began));

        let (variables, env_problems) = self.environment.load(&self.project.root);
        problems.extend(env_problems);
        let variables = variables.map(|own| compiled.variables.into_iter().chain(own).collect());
        let launch = compiled.executable.zip(variables).map(|(path, env)| Launch::new(path, env));
        let exclusive = self.project.config.dev.exclusive;
        vec![self.changed(missed, false), Input::Built { launch, problems, exclusive }]
    }

    pub(super) fn bundled(&mut self, bundled: Result<Bundled>) -> Vec<Input> {
        let Bundled { problems, changed, inputs } = bundled
            .unwrap_or_else(|error| Bundled { problems: vec![error.into()], ..Bundled::default() });
        if !changed.is_empty() {
            self.shared.announce(Announcement::Views(changed.clone()));
            let elapsed = self.bundle_began.elapsed().unwrap_or_default();
            self.shared.report(Event::Bundled { names: changed, elapsed });
        }
        let root = &self.project.root;
        let with_problems = problems.iter().filter_map(|it| Some(root.join(it.file.as_ref()?)));
        let inputs = inputs.into_iter().chain(with_problems);
        self.scope.views = self.scope.inputs(&self.scope.views, inputs, [], error_text(&problems));
        self.scope.bundled_views = self.views().map(|name| view_file(root, name)).collect();
        let missed = self.update_watch(Some(self.bundle_began));
        vec![self.changed(missed, self.is_interruptible()), Input::Bundled(problems)]
    }

    pub(super) async fn server_event(&mut self, event: ServerEvent) -> Input {
        match event {
            ServerEvent::Listening => Input::Listening,
            ServerEvent::StartFailed(crash) => Input::StartFailed(*crash),
            ServerEvent::Exited(server) => Input::Exited(server.crash().await),
        }
    }

    /// Watches what the scope now holds. Returns the newly watched files that were written after `since`.
    pub(super) fn update_watch(&mut self, since: Option<SystemTime>) -> Vec<Change> {
        let changes = self.watcher.set_scope(&self.scope, since);
        if let Some(reason) = self.watcher.failure.take() {
            let warning = Diagnostic::warning(format!("some folders are not watched: {reason}"))
                .help("raise `fs.inotify.max_user_watches`, then start `chapplin dev` again");
            self.shared.report(Event::Problems(vec![Problem::from(&warning)]));
        }
        changes
    }
}

fn error_text(problems: &[Problem]) -> String {
    let errors = problems.iter().filter(|it| it.is_error());
    errors.flat_map(|it| [&it.rendered, "\n"]).collect()
}
