//! A view to bundle, and where its output goes.

use std::path::PathBuf;

use crate::codegen::model::Definition;
use crate::project::Project;

pub struct View<'a> {
    pub path_name: &'a str,
    pub mcp_name: &'a str,
    /// Relative to the project.
    pub file: &'a str,
    /// The tool's Rust file, likewise.
    pub rust_file: &'a str,
}

impl<'a> View<'a> {
    pub fn of(definition: &'a Definition) -> Option<Self> {
        Some(Self {
            path_name: &definition.path_name,
            mcp_name: &definition.mcp_name,
            file: definition.view.as_deref()?,
            rust_file: &definition.file,
        })
    }

    pub fn output(&self, project: &Project, extension: &str) -> PathBuf {
        apps_folder(project).join(format!("{}.{extension}", self.path_name))
    }
}

pub fn apps_folder(project: &Project) -> PathBuf {
    project.output_folder().join("apps")
}
