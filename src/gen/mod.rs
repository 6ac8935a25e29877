//! The generator: scan, model, check, render. It returns files as values and writes nothing.

pub mod model;
mod support;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::project::Project;
use model::Model;

/// What `.chapplin/` should hold, but for the views.
#[derive(Debug, Default)]
pub struct Plan {
    pub model: Model,
    /// Empty if a diagnostic is an error.
    pub files: Files,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// The absolute path of every Rust file that was read.
    pub inputs: BTreeSet<PathBuf>,
    /// What storing `files` does that the user should hear of, such as an update of the runtimes.
    pub notices: Vec<String>,
}

pub fn plan(project: &Project) -> Result<Plan> {
    let mut plan = Plan::default();
    support::add(project, &mut plan)?;
    Ok(plan)
}
