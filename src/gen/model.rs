//! What a scan found: the values that checking, rendering and the dev server work from.

use serde::Serialize;

#[derive(Debug, Clone, Default)]
pub struct Model {
    /// Sorted by kind, then by path name.
    pub definitions: Vec<Definition>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tool,
    Resource,
    Prompt,
}

#[derive(Debug, Clone)]
pub struct Definition {
    pub kind: Kind,
    /// From the file: `nested/deep`.
    pub path_name: String,
    /// The first argument of `define_*`.
    pub mcp_name: String,
    /// Relative to the project: `tools/nested/deep.rs`.
    pub file: String,
    /// The `.tsx` twin of a tool, relative to the project.
    pub view: Option<String>,
}
