//! What the supervisor does when a step ends. A result that a newer save has overtaken is not reported.

use std::sync::Arc;

use anyhow::Result;

use super::Supervisor;
use crate::codegen::Plan;
use crate::codegen::model::Definition;
use crate::dev::jobs::{Built, Bundled, view_file};
use crate::dev::problems::{Part, error_text};
use crate::dev::server::Launch;
use crate::dev::servers::Happening;
use crate::dev::state::Announcement;
use crate::dev::{Event, Progress};

impl Supervisor {
    pub(super) fn scanned(&mut self, plan: Option<Arc<Plan>>) {
        let Some(plan) = plan else { return };
        for notice in &plan.notices {
            self.shared.report(Event::Updated(notice.clone()));
        }
        let old = self.plan.replace(Arc::clone(&plan));
        let old = old.as_ref().map_or(&[][..], |old| &old.model.definitions);
        let new = &plan.model.definitions;
        // Someone may have cleaned the folder.
        let mut views = new.iter().filter(|it| it.view.is_some());
        self.wanted.views |= views.any(|it| !view_file(&self.project.root, &it.path_name).exists());
        let key = |it: &Definition| (it.file.clone(), it.mcp_name.clone(), it.view.clone());
        if !old.iter().map(key).eq(new.iter().map(key)) {
            self.wanted.views = true;
            (self.shared.state).send_modify(|state| state.definitions.clone_from(new));
            self.shared.announce(Announcement::Files);
        }
    }

    pub(super) fn built(&mut self, built: Result<Built>) {
        let Built { compiler, mut compiled } = built.unwrap_or_else(|error| {
            let mut built = Built::default();
            built.compiled.problems.push(error.into());
            built
        });
        if let Some(compiler) = &compiler {
            let metadata = &compiler.package.metadata;
            (self.scope).set_workspace(
                metadata.workspace_root.as_ref(),
                metadata.target_directory.as_ref(),
            );
        }
        let errors = error_text(&compiled.problems);
        self.scope.server = (self.scope).inputs(
            &self.scope.server,
            compiled.inputs,
            compiled.source_folders,
            errors,
        );
        self.cover(Some(self.build_began));
        if self.wanted.server {
            return;
        }
        self.compiler = compiler.or(self.compiler.take());
        let variables = self.environment.load(&self.project.root);
        let variables = variables.map_err(|error| compiled.problems.push(error.into()));
        self.problems.set(Part::Build, compiled.problems, &self.shared);
        if let (Some(executable), Ok(variables)) = (compiled.executable, variables) {
            self.shared.progress(Some(Progress::of("Starting the server")));
            self.servers.launch(Launch::new(executable, variables));
            if !self.servers.is_starting() {
                self.ready();
            }
        }
    }

    pub(super) fn bundled(&mut self, bundled: Result<Bundled>) {
        let Bundled { problems, changed, inputs } = bundled
            .unwrap_or_else(|error| Bundled { problems: vec![error.into()], ..Bundled::default() });
        if !changed.is_empty() {
            self.shared.announce(Announcement::Views(changed.clone()));
            self.shared.report(Event::Bundled {
                names: changed,
                elapsed: self.bundle_began.elapsed().unwrap_or_default(),
            });
        }
        let faulty = problems.iter().filter_map(|it| it.file.as_ref());
        let inputs = (inputs.into_iter()).chain(faulty.map(|file| self.project.root.join(file)));
        self.scope.views =
            (self.scope).inputs(&self.scope.views, inputs, [], error_text(&problems));
        self.cover(Some(self.bundle_began));
        if !self.wanted.views {
            self.problems.set(Part::Views, problems, &self.shared);
        }
    }

    pub(super) async fn served(&mut self, happening: Happening) {
        match self.servers.handle(happening).await {
            Ok(()) => self.ready(),
            Err(problem) => self.problems.set(Part::Server, vec![problem], &self.shared),
        }
    }

    fn ready(&mut self) {
        let definitions = self.plan.iter().flat_map(|plan| &plan.model.definitions);
        let views = definitions.filter(|it| it.view.is_some());
        self.views_in_use = views.map(|it| it.path_name.clone()).collect();
        self.problems.set(Part::Server, Vec::new(), &self.shared);
        let elapsed = self.behind_since.elapsed();
        self.shared.report(Event::Ready { elapsed });
    }
}
