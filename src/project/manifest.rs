//! What `Cargo.toml` files say, read without running cargo: `gen` has milliseconds, and `new` no package yet.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::relative;
use crate::diagnostic::{Diagnostic, Place, Source};

#[derive(Clone)]
pub struct Manifest {
    pub folder: PathBuf,
    pub table: Table,
}

/// `None` if the file is missing or not valid, for callers that leave its errors to cargo.
pub fn read_toml(file: &Path) -> Option<Table> {
    std::fs::read_to_string(file).ok()?.parse().ok()
}

impl Manifest {
    /// The manifest in `folder`, if there is one. Errors name it as seen from `base`.
    pub fn read(folder: &Path, base: &Path) -> Result<Option<Self>> {
        let path = folder.join("Cargo.toml");
        if !path.is_file() {
            return Ok(None);
        }
        let name = relative(base, &path);
        let text =
            std::fs::read_to_string(&path).with_context(|| format!("cannot read `{name}`"))?;
        let source = Source::new(&name, &text);
        let table = toml::from_str(&source.text).map_err(|error| {
            let place = Place::new(&source, error.span().unwrap_or_default());
            Diagnostic::error(format!("`{name}` is not valid TOML")).at(place, error.message())
        })?;
        Ok(Some(Self { folder: folder.to_owned(), table }))
    }

    /// The nearest manifest at or above `folder` that has a `[workspace]`.
    pub fn workspace_of(folder: &Path) -> Result<Option<Self>> {
        for ancestor in folder.ancestors() {
            match Self::read(ancestor, folder)? {
                Some(manifest) if manifest.get(&["workspace"]).is_some() => {
                    return Ok(Some(manifest));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        let (first, rest) = keys.split_first()?;
        rest.iter().try_fold(self.table.get(*first)?, |value, key| value.get(key))
    }

    pub fn has_dependency(&self, name: &str) -> bool {
        self.get(&["dependencies", name]).is_some()
    }

    /// Whether this workspace's `members` include a package at `folder`, by cargo's rules.
    pub fn has_member(&self, folder: &Path) -> bool {
        let entries = |key| {
            let list = self.get(&["workspace", key]).and_then(Value::as_array);
            list.into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .map(|entry| normalize(&self.folder.join(entry)))
        };
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let matches = |member: PathBuf| {
            glob::Pattern::new(&relative(&self.folder, &member))
                .is_ok_and(|pattern| pattern.matches_with(&relative(&self.folder, folder), options))
        };
        entries("members").any(|member| member == folder)
            || entries("members").any(matches)
                && !entries("exclude").any(|excluded| folder.starts_with(excluded))
    }

    /// The folder that the dependency `name` points at, directly or through the workspace.
    pub fn path_dependency(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = |manifest: &Self, keys: &[&str]| {
            Some(normalize(&manifest.folder.join(manifest.get(keys)?.as_str()?)))
        };
        if self.get(&["dependencies", name, "workspace"]).is_none() {
            return Ok(path(self, &["dependencies", name, "path"]));
        }
        let workspace = Self::workspace_of(&self.folder)?;
        Ok(workspace
            .and_then(|workspace| path(&workspace, &["workspace", "dependencies", name, "path"])))
    }
}

/// Resolves `.` and `..` by the text alone, as cargo does, so the path need not exist.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}
