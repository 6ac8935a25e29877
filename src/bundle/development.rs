//! Views as the dev page runs them: the framework's development build, with source maps, and
//! updates that replace modules in place. Nothing of this is stored, so no server can embed it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::position::word_at;
use super::settings::Settings;
use super::stage::{self, Stage};
use super::view::View;
use super::{esbuild, html, node};
use crate::codegen::model::Definition;
use crate::diagnostic::{Diagnostic, Source};
use crate::project::Project;

/// It has a Node worker of its own, so that an update never waits for the production bundle.
pub struct DevelopmentBundler {
    scratch: PathBuf,
    stage: Option<Stage>,
    worker: Option<node::Worker>,
}

/// An exception that a view did not catch.
#[derive(Deserialize, Serialize)]
pub struct Exception {
    text: String,
    stack: String,
    /// The development scripts that the stack names, by name. Each holds its source map.
    scripts: serde_json::Map<String, Value>,
}

/// A stack frame in one of the project's files.
#[derive(Deserialize)]
struct Frame {
    file: String,
    line: usize,
    column: usize,
    /// The file as it was bundled.
    source: String,
}

impl DevelopmentBundler {
    pub fn new(scratch: &Path) -> Self {
        Self { scratch: scratch.to_owned(), stage: None, worker: None }
    }

    /// The `Build` of `node/develop.mjs` that brings a frame with `manifest` up to date. One that
    /// needs a new frame also gets `html`.
    pub fn build(
        &mut self,
        project: &Project,
        definitions: &[Definition],
        tool: &Definition,
        manifest: &Value,
    ) -> Result<Value> {
        let view = View::of(tool).context("the tool has no view")?;
        let settings = Settings::read(project, definitions).context("`ui` is \"none\"")?;
        let mut options = esbuild::options(project, &settings);
        options["define"] = esbuild::defines(&settings, "development");
        let mut build = self.run(project, &settings, |stage| {
            options["alias"]["chapplin"] = json!(stage.client().to_string_lossy());
            json!({
                "kind": "develop",
                "options": options,
                "entry": stage::entry(&settings, &project.path(view.file)),
                "view": view.file,
                "framework": settings.framework.name,
                "tailwind": settings.tailwind,
                "packages": node::packages(project, &settings),
                "manifest": manifest,
            })
        })?;
        if build["kind"] == "load" {
            let styles = build["styles"].as_str().unwrap_or_default();
            build["html"] = html::page(view.mcp_name, "", styles).into();
        }
        Ok(build)
    }

    /// The exception at the innermost frame of the project's own, or else in the view's file.
    pub fn locate(
        &mut self,
        project: &Project,
        tool: &Definition,
        exception: &Exception,
    ) -> Result<Diagnostic> {
        let settings = Settings::read(project, &[]).context("`ui` is \"none\"")?;
        let mut frames: Vec<Frame> = Vec::new();
        if !exception.scripts.is_empty() {
            let job = |_: &Stage| json!({ "kind": "locate", "exception": exception });
            frames = serde_json::from_value(self.run(project, &settings, job)?)?;
        }
        let error = Diagnostic::error(format!("the view threw {}", exception.text));
        let Some((first, callers)) = frames.split_first() else {
            return Ok(error.in_file(tool.view.as_deref().unwrap_or(&tool.file)));
        };
        let place = word_at(&Source::new(&first.file, &first.source), first.line, first.column);
        Ok(callers.iter().fold(error.at(place, ""), |error, Frame { file, line, column, .. }| {
            error.note(format!("called from {file}:{line}:{column}"))
        }))
    }

    fn run(
        &mut self,
        project: &Project,
        settings: &Settings,
        job: impl FnOnce(&Stage) -> Value,
    ) -> Result<Value> {
        ensure!(
            node::has_esbuild(project) && which::which("node").is_ok(),
            "a development build needs Node and the npm package `esbuild`"
        );
        let stage = match &mut self.stage {
            Some(stage) => stage,
            none => none.insert(Stage::new(Some(self.scratch.clone()))?),
        };
        stage.fill(project, settings, &[])?;
        let answer = node::run(&mut self.worker, project, settings, stage, &job(stage))?;
        ensure!(answer.succeeded, "{}", answer.log.trim());
        Ok(answer.output)
    }
}
