//! Views: each `.tsx` twin becomes one HTML file with its script and styles inline.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use crate::codegen::Plan;
use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::project::Project;

/// What `.chapplin/apps/` should hold.
#[derive(Debug, Default)]
pub struct Bundle {
    /// Empty if a diagnostic is an error.
    pub files: Files,
    pub views: Vec<BundledView>,
    pub diagnostics: Vec<Diagnostic>,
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

/// Bundles the plan's views. It needs none of the plan's files on disk, and changes nothing in the project.
pub fn bundle(_project: &Project, _plan: &Plan) -> Result<Bundle> {
    Ok(Bundle::default())
}
