//! What a scan found: the values that checking, rendering and the dev server work from.

use std::collections::BTreeSet;

use serde::Serialize;

use super::shape::{NamedType, Signature};
use crate::diagnostic::Place;
use crate::project::Config;
use crate::project::crates::Crate;

#[derive(Debug, Clone, Default)]
pub struct Model {
    /// Sorted by crate, the server first, then by kind and path name.
    pub definitions: Vec<Definition>,
    /// Every `.rs` and `.tsx` file in the three folders, definition or not, relative to the project.
    pub files: BTreeSet<String>,
    /// The modules `tools`, `resources` and `prompts`.
    pub mounts: Vec<Mount>,
    pub libraries: Vec<Library>,
    /// What the definitions' signatures refer to.
    pub types: Vec<NamedType>,
    pub undeclared: Vec<Undeclared>,
    /// Sorted by name.
    pub skills: Vec<Skill>,
}

/// A crate of definitions.
#[derive(Debug, Clone)]
pub struct Library {
    pub dependency: Crate,
    /// Its modules `tools`, `resources` and `prompts`.
    pub mounts: Vec<Mount>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tool,
    Resource,
    Prompt,
}

#[derive(Debug, Clone)]
pub struct Definition {
    pub kind: Kind,
    /// The index of its crate among the libraries, unless it is the server's own.
    pub library: Option<usize>,
    /// From the file: `nested/deep`, or in a library `@billing/nested/deep`.
    pub path_name: String,
    /// The first argument of `define_*`.
    pub mcp_name: String,
    /// Relative to the project: `tools/nested/deep.rs`.
    pub file: String,
    /// The `.tsx` twin of a tool, relative to the project.
    pub view: Option<String>,
    pub name_place: Place,
    /// A resource's URI or URI template.
    pub uri: Option<Text>,
    /// As `register.rs` names it: `tools::nested::deep`.
    pub module: String,
    /// The `cfg` predicate under which it is compiled, if it is not always.
    pub condition: Option<String>,
    pub is_described: bool,
    /// Whether a tool's definition calls `.read_only()`.
    pub is_read_only: bool,
    /// The description, if it is a string constant.
    pub description: Option<String>,
    /// The file's `pub fn app`.
    pub app: Option<Place>,
    /// The `cfg` predicate of `app`, where it has one that `tool` has not.
    pub app_condition: Option<String>,
    pub signature: Signature,
    /// The types of the state that its handler cannot do without.
    pub states: BTreeSet<String>,
}

/// A folder of `skills/`.
#[derive(Debug, Clone)]
pub struct Skill {
    pub name: String,
    pub frontmatter: serde_json::Value,
    /// Relative to its folder, sorted.
    pub files: Vec<String>,
}

/// A string from the user's source.
#[derive(Debug, Clone)]
pub struct Text {
    pub value: String,
    pub place: Place,
}

/// A definition in a folder that declares its own modules, and lacks this one.
#[derive(Debug, Clone)]
pub struct Undeclared {
    pub file: String,
    /// The file that should declare it.
    pub owner: String,
    /// The lines that would declare it.
    pub declaration: Vec<String>,
    /// How many of the owner's lines must come before any item.
    pub head_lines: usize,
}

/// A module that `register.rs` declares.
#[derive(Debug, Clone)]
pub struct Mount {
    pub name: String,
    /// Its `#[path]`, where rustc would not find it by its name.
    pub path: Option<String>,
    /// `None` for a file, which declares its own.
    pub children: Option<Vec<Mount>>,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Tool, Self::Resource, Self::Prompt];

    /// Also the name of the function that exposes a definition.
    pub fn noun(self) -> &'static str {
        self.plural().trim_end_matches('s')
    }

    /// Also the name of the folder's module, whatever the folder is called.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Tool => "tools",
            Self::Resource => "resources",
            Self::Prompt => "prompts",
        }
    }

    /// The folder of this kind, relative to the project.
    pub fn folder(self, config: &Config) -> &str {
        match self {
            Self::Tool => &config.tools,
            Self::Resource => &config.resources,
            Self::Prompt => &config.prompts,
        }
    }
}
