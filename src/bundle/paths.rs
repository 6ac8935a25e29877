//! Paths as esbuild names them, and what can be told of a file without reading it.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

/// `path` seen from `base`, without `..` and without asking the disk, where it may be no more.
pub fn resolve(base: &Path, path: &str) -> PathBuf {
    let mut resolved = base.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
    }
    resolved
}

/// Whether a package manager put the file there.
pub fn is_installed(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules")
}

/// Changes whenever the file does, as far as can be told without reading it.
pub fn stat(file: &Path) -> String {
    let Ok(metadata) = fs::metadata(file) else {
        return "none".to_owned();
    };
    let time = metadata.modified().ok();
    let time = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{}-{}", metadata.len(), time.unwrap_or_default().as_millis())
}
