//! A new project's own files, as values.

pub mod adopt;
pub mod auth;
pub mod existing;
pub mod library;
pub mod name;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::assets;
use crate::files::Files;
use crate::project::config::{LATEST_EDITION, Ui};
use crate::project::manifest::Manifest;
use crate::project::npm::Manager;
use crate::project::{OUTPUT_FOLDER, relative};

pub struct Scaffold {
    /// Absolute.
    pub root: PathBuf,
    /// One that passed [`name::check`], so it needs no escaping.
    pub name: String,
    pub ui: Ui,
    pub tailwind: bool,
    pub manager: Manager,
    pub placement: Placement,
    /// A workflow runs only from the root of a repository.
    pub workflow: bool,
}

/// Whether the project is in a Cargo workspace. The workspace's manifest is never edited.
pub enum Placement {
    NoWorkspace,
    /// The `members` of the workspace in this folder take the project in.
    Member(PathBuf),
    /// They do not, so the project is a workspace of its own.
    Apart(PathBuf),
}

/// Each template, and where it goes.
const ALWAYS: &[(&str, &str)] = &[
    ("project/AGENTS.md", "AGENTS.md"),
    ("project/Cargo.toml", "Cargo.toml"),
    ("project/README.md", "README.md"),
    ("project/build.rs", "build.rs"),
    ("project/chapplin.toml", "chapplin.toml"),
    ("project/gitignore", ".gitignore"),
    ("project/prompts/welcome.rs", "prompts/welcome.rs"),
    ("project/resources/about.rs", "resources/about.rs"),
    ("project/src/main.rs", "src/main.rs"),
    ("project/src/tests.rs", "src/tests.rs"),
    ("project/tools/greet.rs", "tools/greet.rs"),
];
const WITH_VIEWS: &[(&str, &str)] = &[
    ("project/tools/palette.rs", "tools/palette.rs"),
    ("project/tsconfig.json", "tsconfig.json"),
    ("project/vitest.config.js", "vitest.config.js"),
    ("ui/package.json", "package.json"),
    ("view/palette.css", "tools/palette.css"),
    ("view/palette.test.ts", "tools/palette.test.ts"),
    ("view/palette.tsx", "tools/palette.tsx"),
];
const WORKFLOW: &[(&str, &str)] = &[("project/ci.yml", ".github/workflows/ci.yml")];

impl Placement {
    pub fn of(root: &Path) -> Result<Self> {
        Ok(match Manifest::workspace_of(root)? {
            None => Self::NoWorkspace,
            Some(workspace) if workspace.has_member(root) => Self::Member(workspace.folder),
            Some(workspace) => Self::Apart(workspace.folder),
        })
    }
}

impl Scaffold {
    pub fn has_views(&self) -> bool {
        self.ui != Ui::None
    }

    pub fn files(&self) -> Result<Files> {
        let groups = [(ALWAYS, true), (WITH_VIEWS, self.has_views()), (WORKFLOW, self.workflow)];
        let mut files = Files::default();
        for (template, path) in
            groups.into_iter().filter(|(_, wanted)| *wanted).flat_map(|(group, _)| group)
        {
            let text = self.render(template)?;
            if !text.trim().is_empty() {
                files.add(self.root.join(path), text);
            }
        }
        Ok(files)
    }

    fn render(&self, template: &str) -> Result<String> {
        let (placement, runtime_owner) = match &self.placement {
            Placement::NoWorkspace => ("alone", &self.root),
            Placement::Member(workspace) => ("member", workspace),
            Placement::Apart(_) => ("apart", &self.root),
        };
        let runner = match self.manager {
            Manager::Npm => "npx",
            Manager::Bun => "bun run",
            manager => manager.name(),
        };
        let values = json!({
            "name": self.name,
            "edition": LATEST_EDITION,
            "ui": self.ui,
            "views": self.has_views(),
            "tailwind": self.tailwind,
            "manager": self.manager,
            "tsc": format!("{runner} tsc --noEmit"),
            "test": match self.manager {
                // `bun test` is Bun's own test runner.
                Manager::Bun => "bun run test".to_owned(),
                manager => format!("{} test", manager.name()),
            },
            "placement": placement,
            "runtime": relative(&self.root, &runtime_owner.join(OUTPUT_FOLDER).join("runtime")),
        });
        assets::render(&format!("{template}.tera"), &values)
    }
}
