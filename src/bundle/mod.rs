//! Views: each tool's `.tsx` file becomes one HTML file with its script and styles inline.
//!
//! Views whose [`record`] still holds are kept. The rest are [`stage`]d in a temporary folder, built
//! by one run of [`esbuild`], and wrapped in [`html`].

mod blocked;
pub mod development;
mod esbuild;
mod html;
mod locate;
mod log;
mod node;
mod paths;
mod position;
mod record;
mod settings;
mod stage;
pub mod typecheck;
mod view;
mod vite;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use crate::codegen::Plan;
use crate::diagnostic::{Diagnostic, has_errors};
use crate::files::Files;
use crate::project::{CONFIG_FILE, Project};
use paths::{is_installed, resolve};
use record::Recorder;
use settings::Settings;
use stage::Stage;
use view::{View, apps_folder};

/// What `.chapplin/apps/` should hold.
#[derive(Debug, Default)]
pub struct Bundle {
    /// Empty if a diagnostic is an error.
    pub files: Files,
    pub views: Vec<BundledView>,
    pub diagnostics: Vec<Diagnostic>,
    /// Warnings that `--deny-warnings` lets pass: of packages' code, and of rules from a later edition.
    pub advice: Vec<Diagnostic>,
    /// The absolute path of every file outside `node_modules` that a view reads, as far as is known.
    pub inputs: BTreeSet<PathBuf>,
}

#[derive(Debug)]
pub struct BundledView {
    pub path_name: String,
    pub bytes: usize,
    /// False if its inputs had not changed, so that the stored HTML was kept.
    pub rebuilt: bool,
}

/// Bundles views, and keeps what makes the next time quicker: the stage and the Node worker.
#[derive(Default)]
pub struct Bundler {
    /// Whether more runs will follow, so that a worker is worth starting even where no plugin needs it.
    lasting: bool,
    worker: Option<node::Worker>,
    stage: Option<Stage>,
    /// Where the stage is made, if not in the system's temporary folder.
    scratch: Option<PathBuf>,
}

impl Bundler {
    /// For a process that bundles at each edit.
    pub fn lasting(scratch: &std::path::Path) -> Self {
        Self { lasting: true, scratch: Some(scratch.to_owned()), ..Self::default() }
    }

    /// Bundles the plan's views. It needs none of the plan's files on disk, and changes nothing in the project.
    pub fn bundle(&mut self, project: &Project, plan: &Plan) -> Result<Bundle> {
        let definitions = &plan.model.definitions;
        let views: Vec<_> = definitions.iter().filter_map(View::of).collect();

        let mut bundle = Bundle::default();
        bundle.files.own(apps_folder(project));
        if !views.is_empty() {
            match Settings::read(project, definitions) {
                Some(settings) => self.add_all(&mut bundle, project, &settings, &views)?,
                None => bundle.diagnostics.push(no_framework(&views)),
            }
        }
        let frames = views.iter().filter_map(|it| blocked::frames(project, it));
        bundle.diagnostics.extend(frames);
        if has_errors(&bundle.diagnostics) {
            bundle.files = Files::default();
            bundle.views.clear();
        }
        bundle.views.sort_by(|a, b| a.path_name.cmp(&b.path_name));
        bundle.diagnostics.sort_by(|a, b| a.position().cmp(&b.position()));
        bundle.diagnostics.dedup();
        // The runtime's copies are outputs of `gen`, which nobody should watch.
        let output = project.output_folder();
        bundle.inputs.retain(|input| !input.starts_with(&output));
        Ok(bundle)
    }

    fn add_all(
        &mut self,
        bundle: &mut Bundle,
        project: &Project,
        settings: &Settings,
        views: &[View],
    ) -> Result<()> {
        let mut recorder = Recorder::new(project, settings);
        let mut stale = Vec::new();
        for view in views {
            let stored = recorder.load(view);
            bundle.inputs.insert(project.path(view.file));
            bundle.inputs.extend(stored.inputs);
            match stored.fresh {
                Some((html, record)) => bundle.add(project, view, html, record, false),
                None => stale.push(view),
            }
        }
        let prefers_node = self.lasting && node::has_esbuild(project);
        if stale.is_empty() && !prefers_node {
            return Ok(());
        }
        let stage = match &mut self.stage {
            Some(stage) => stage,
            none => none.insert(Stage::new(self.scratch.clone())?),
        };
        if stale.is_empty() {
            node::warm(&mut self.worker, project, settings, stage);
            return Ok(());
        }

        stage.fill(project, settings, &stale)?;
        let (started, run) = loop {
            let started = SystemTime::now();
            let run = esbuild::run(project, settings, stage, &mut self.worker, prefers_node)?;
            let mut inputs = run.outputs.iter().flatten().flat_map(|it| &it.inputs);
            if !inputs.any(|input| recorder.may_have_changed(input, started)) {
                break (started, run);
            }
        };
        (bundle.diagnostics, bundle.advice) = log::diagnostics(&run.log, project, stage, &stale);
        let named = bundle.diagnostics.iter().chain(&bundle.advice).map(|it| it.position().0);
        let named: BTreeSet<_> = named
            .filter(|path| !path.is_empty())
            .map(|path| resolve(&project.root, path))
            .collect();
        bundle.inputs.extend(named.iter().filter(|path| !is_installed(path)).cloned());
        let Some(outputs) = run.outputs else {
            if !has_errors(&bundle.diagnostics) {
                bundle.diagnostics.push(run.unexplained_failure());
            }
            return Ok(());
        };

        for (view, output) in stale.into_iter().zip(outputs) {
            let fonts = blocked::fonts(project, view, &output.inputs);
            let warned = fonts.is_some() || !named.is_disjoint(&output.inputs);
            bundle.diagnostics.extend(fonts);
            let html = html::page(view.mcp_name, &output.script, &output.styles);
            let record = recorder.record(view, &output.inputs, html.len(), warned, started);
            bundle.inputs.extend(record::inputs(project, &record));
            bundle.add(project, view, html, record, true);
        }
        Ok(())
    }
}

impl Bundle {
    fn add(&mut self, project: &Project, view: &View, html: String, record: String, rebuilt: bool) {
        self.views.push(BundledView {
            path_name: view.path_name.to_owned(),
            bytes: html.len(),
            rebuilt,
        });
        self.files.add(view.output(project, "html"), html);
        self.files.add(view.output(project, "inputs"), record);
    }
}

/// The user's own files that a view was last bundled from.
pub fn own_inputs(project: &Project, path_name: &str) -> Vec<PathBuf> {
    let record = apps_folder(project).join(format!("{path_name}.inputs"));
    let record = std::fs::read_to_string(record).unwrap_or_default();
    let is_own = |file: &PathBuf| !file.starts_with(project.output_folder());
    record::inputs(project, &record).filter(is_own).collect()
}

fn no_framework(views: &[View]) -> Diagnostic {
    let error = Diagnostic::error("a view needs a framework, but the project has `ui = \"none\"`")
        .help(format!(
            "set `ui` in `{CONFIG_FILE}` to \"preact\", \"react\", \"solid\" or \"hono\""
        ));
    views.iter().fold(error, |error, view| error.in_file(view.file))
}
