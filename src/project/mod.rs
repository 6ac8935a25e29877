//! A user's project: where it is, and what its configuration says.

pub mod cache;
pub mod cargo;
pub mod config;
pub mod crates;
pub mod edit;
pub mod manifest;
pub mod npm;
pub mod wiring;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::diagnostic::Diagnostic;
pub use config::Config;

pub const CONFIG_FILE: &str = "chapplin.toml";
/// The folder that `gen` owns.
pub const OUTPUT_FOLDER: &str = ".chapplin";

#[derive(Debug, Clone)]
pub struct Project {
    /// The absolute path of the folder that holds `chapplin.toml`.
    pub root: PathBuf,
    pub config: Config,
}

impl Project {
    /// The nearest folder at or above `start` that holds a `chapplin.toml`.
    pub fn find_root(start: &Path) -> Result<PathBuf> {
        let start = dunce::canonicalize(start)
            .with_context(|| format!("cannot open `{}`", start.display()))?;
        match start.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file()) {
            Some(root) => Ok(root.to_owned()),
            None if start.join("Cargo.toml").is_file() => bail!(
                Diagnostic::error(format!("the crate in `{}` has no `{CONFIG_FILE}`", start.display()))
                    .help("make it a project with `chapplin init`, or name one with `-C DIR`")
            ),
            None => bail!(
                Diagnostic::error(format!("no `{CONFIG_FILE}` in `{}` or any folder above it", start.display()))
                    .help("run this inside a project, name one with `-C DIR`, or start one with `chapplin new DIR`")
            ),
        }
    }

    pub fn open(root: &Path) -> Result<Self> {
        Ok(Self { root: root.to_owned(), config: Config::load(root)? })
    }

    pub fn output_folder(&self) -> PathBuf {
        self.root.join(OUTPUT_FOLDER)
    }

    /// The absolute form of a path that is relative to the project, and may start with `..`.
    pub fn path(&self, relative: &str) -> PathBuf {
        manifest::normalize(&self.root.join(relative))
    }

    /// `path` as messages and generated files name it.
    pub fn relative(&self, path: &Path) -> String {
        relative(&self.root, path)
    }
}

/// The relative path from the folder `base` to `path`, with forward slashes. Both are absolute and hold no `..`.
pub fn relative(base: &Path, path: &Path) -> String {
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().replace('\\', "/");
    }
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
