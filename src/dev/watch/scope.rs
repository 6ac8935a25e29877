//! Which files matter, and to which part of the build.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::codegen::model::Kind;
use crate::codegen::{SKILLS_FOLDER, skills};
use crate::dev::dotenv::ENV_FILE;
use crate::project::{CONFIG_FILE, OUTPUT_FOLDER, Project};

/// A view may import any of these, or Tailwind read it, so the bundler is asked about each.
const SCRIPTS: [&str; 7] = ["ts", "tsx", "js", "jsx", "mjs", "mts", "css"];
const VIEW_SETTINGS: [&str; 3] = [CONFIG_FILE, "package.json", "tsconfig.json"];
/// Read in the project's folder and in its workspace's.
const CARGO_SETTINGS: [&str; 6] = [
    "Cargo.toml",
    "Cargo.lock",
    ".cargo/config.toml",
    ".cargo/config",
    "rust-toolchain.toml",
    "rust-toolchain",
];

/// All paths are absolute and hold no link, as the paths of events are.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scope {
    root: PathBuf,
    /// The three folders of the server, then of each library. The first of each three holds the tools.
    definitions: Vec<PathBuf>,
    /// The folder of the skills, if they are served. Each file in it goes into the binary.
    skills: Option<PathBuf>,
    /// Cargo's, once it is known.
    target: Option<PathBuf>,
    workspace: Option<PathBuf>,
    pub server: Inputs,
    pub views: Inputs,
    /// The HTML files of the views.
    pub bundled_views: BTreeSet<PathBuf>,
}

/// What one part of the build is known to read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inputs {
    files: BTreeSet<PathBuf>,
    /// Folders in which any source file counts.
    sources: BTreeSet<PathBuf>,
    /// Folders in which every file counts.
    data: BTreeSet<PathBuf>,
    /// A build that fails cannot list what it lacks, but its errors name it.
    errors: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Work {
    pub server: bool,
    pub views: bool,
}

impl Work {
    pub fn any(self) -> bool {
        self.server || self.views
    }
}

impl Scope {
    pub fn set_project(&mut self, project: &Project) {
        let config = &project.config;
        self.root.clone_from(&project.root);
        self.skills = skills::are_served(project).then(|| resolve(&project.path(SKILLS_FOLDER)));
        let own = Kind::ALL.map(|kind| kind.folder(config).to_owned());
        // The scan reports a manifest that cannot be read.
        let crates = project.crates().unwrap_or_default();
        let others = crates.iter().flat_map(|it| Kind::ALL.map(|kind| it.join(kind.plural())));
        self.definitions =
            own.into_iter().chain(others).map(|it| resolve(&project.path(&it))).collect();
    }

    pub fn set_workspace(&mut self, workspace: &Path, target: &Path) {
        self.workspace = Some(resolve(workspace));
        self.target = Some(resolve(target));
    }

    /// Sorts what a build read. After a failure the list is partial, so it only adds to `known`.
    pub fn inputs(
        &self,
        known: &Inputs,
        paths: impl IntoIterator<Item = PathBuf>,
        sources: impl IntoIterator<Item = PathBuf>,
        errors: String,
    ) -> Inputs {
        let mut inputs = if errors.is_empty() { Inputs::default() } else { known.clone() };
        // Cargo names a manifest that it cannot read only in its text.
        let manifests = (errors.lines())
            .flat_map(|line| line.split(['`']).flat_map(|part| part.split("--> ")))
            .filter_map(|part| Some(part.split_once("Cargo.toml")?.0))
            .map(|folder| self.root.join(folder).join("Cargo.toml"))
            .filter(|manifest| manifest.is_file());
        let mut folders = HashMap::new();
        for path in paths.into_iter().chain(manifests) {
            // A large server has thousands of files in a few folders, so each of those is resolved once.
            if let (Some(folder), Some(name)) = (path.parent(), path.file_name())
                && path.symlink_metadata().is_ok_and(|it| it.is_file())
            {
                let folder = folders.entry(folder.to_owned()).or_insert_with(|| resolve(folder));
                inputs.files.extend(Some(folder.join(name)).filter(|it| !self.is_output(it)));
                continue;
            }
            let path = resolve(&path);
            // The build check names the three folders, or one above them, to see files come and go.
            let ours = self.definitions.iter().any(|it| it.starts_with(&path));
            if ours || self.is_output(&path) {
                continue;
            }
            if path.is_dir() {
                inputs.data.insert(path);
            } else {
                inputs.files.insert(path);
            }
        }
        let sources = sources.into_iter().map(|it| resolve(&it));
        (inputs.sources)
            .extend(sources.filter(|it| !self.is_output(it) && !self.is_definition(it)));
        inputs.errors = errors;
        inputs
    }

    /// The folders that are watched with all below them.
    pub fn trees(&self) -> impl Iterator<Item = &PathBuf> {
        (std::iter::once(&self.root).chain(&self.definitions))
            .chain(self.skills.iter().filter(|it| it.exists()))
            .chain(&self.server.sources)
            .chain(&self.server.data)
    }

    /// The files that matter wherever they are, whether or not they exist.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let known = self.server.files.iter().chain(&self.views.files);
        let generated = self.bundled_views.iter().cloned().chain([self.register_file()]);
        self.server_settings().chain(known.cloned()).chain(generated)
    }

    /// Whether `path` is in a tree, and not in one of the parts that are never sources.
    pub fn covers(&self, path: &Path) -> bool {
        let clean = |tree: &PathBuf| {
            let Ok(rest) = path.strip_prefix(tree) else {
                return false;
            };
            let built =
                *tree == self.root && ["target", "dist"].iter().any(|it| rest.starts_with(it));
            !built && !rest.iter().any(is_clutter)
        };
        !self.is_output(path) && self.trees().any(clean)
    }

    /// What a change of this file's contents calls for.
    pub fn work(&self, path: &Path) -> Work {
        if self.is_generated(path) {
            return Work { server: !self.bundled_views.contains(path), views: true };
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let extension = path.extension().unwrap_or_default();
        let covered = self.covers(path);
        let rust = extension == "rs";
        let script = SCRIPTS.iter().any(|it| extension == *it);
        let named_in = |inputs: &Inputs| {
            !extension.is_empty() && inputs.errors.contains(&*name) && !self.is_output(path)
        };
        let in_data = || self.server.data.iter().any(|it| path.starts_with(it));
        Work {
            server: self.server.files.contains(path)
                || covered && self.skills.as_ref().is_some_and(|it| path.starts_with(it))
                || covered && (rust || name == "Cargo.toml" || !script && in_data())
                || !script && named_in(&self.server)
                || self.server_settings().any(|file| file == path),
            views: self.views.files.contains(path)
                || script && (covered || !self.views.errors.is_empty() && !self.is_output(path))
                || !rust && named_in(&self.views)
                || VIEW_SETTINGS.iter().any(|it| self.root.join(it) == path),
        }
    }

    /// Whether this is an output that must be written again if someone removes it.
    pub fn is_generated(&self, path: &Path) -> bool {
        self.bundled_views.contains(path) || path == self.register_file()
    }

    pub fn is_definition(&self, path: &Path) -> bool {
        self.definitions.iter().any(|it| path.starts_with(it))
    }

    /// Whether creating or removing this file gives a tool its view, or takes it away.
    pub fn is_view_of_a_tool(&self, path: &Path) -> bool {
        self.definitions.iter().step_by(Kind::ALL.len()).any(|tools| path.starts_with(tools))
            && path.extension().is_some_and(|it| it == "tsx" || it == "jsx")
            && path.with_extension("rs").is_file()
    }

    fn server_settings(&self) -> impl Iterator<Item = PathBuf> {
        let cargo = (std::iter::once(&self.root).chain(&self.workspace))
            .flat_map(|folder| CARGO_SETTINGS.map(|file| folder.join(file)));
        cargo.chain([CONFIG_FILE, ENV_FILE].map(|file| self.root.join(file)))
    }

    /// It stands for all that `gen` writes.
    fn register_file(&self) -> PathBuf {
        self.root.join(OUTPUT_FOLDER).join("register.rs")
    }

    fn is_output(&self, path: &Path) -> bool {
        path.iter().any(|part| part == OUTPUT_FOLDER)
            || (self.target.as_ref()).is_some_and(|target| path.starts_with(target))
    }
}

/// Hidden files, npm's packages, and what editors leave beside a file.
fn is_clutter(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~') || name == "node_modules"
}

/// `path` without links or `..`, as far as it exists.
fn resolve(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_files_by_what_reads_them() {
        let folder = tempfile::tempdir().unwrap();
        let root = resolve(folder.path());
        let mut scope = Scope::default();
        scope.set_project(&Project { root: root.clone(), config: Default::default() });
        let read = ["tools", "query.sql", ".chapplin/register.rs"].map(|it| root.join(it));
        scope.server = scope.inputs(&scope.server, read, [], "cannot read `a.txt`".into());
        for (file, server, views) in [
            ("tools/a.rs", true, false),
            ("tools/target/a.rs", true, false),
            ("tools/a.tsx", false, true),
            ("chapplin.toml", true, true),
            (".env", true, false),
            ("query.sql", true, false),
            ("tools/a.txt", true, false),
            ("tools/notes.md", false, false),
            ("tools/.#a.rs", false, false),
            ("tools/a.rs~", false, false),
            ("dev.log", false, false),
            ("target/debug/out.rs", false, false),
            ("node_modules/a/index.js", false, false),
            (".chapplin/check.rs", false, false),
        ] {
            assert_eq!(scope.work(&root.join(file)), Work { server, views }, "{file}");
        }
    }
}
