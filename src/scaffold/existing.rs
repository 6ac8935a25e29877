//! An existing crate, as `chapplin init` needs to know it.

use std::path::Path;

use anyhow::{Result, bail};
use semver::{Version, VersionReq};
use toml::Value;

use super::Placement;
use crate::diagnostic::Diagnostic;
use crate::project::manifest::{Manifest, normalize};

/// The package in a folder, with the workspace that it belongs to.
pub struct Crate {
    pub(super) manifest: Manifest,
    workspace: Option<Manifest>,
    pub name: String,
}

impl Crate {
    /// Refuses what cannot become a project.
    pub fn open(root: &Path) -> Result<Self> {
        let Some(manifest) = Manifest::read(root, root)? else {
            bail!(
                Diagnostic::error(format!("there is no `Cargo.toml` in `{}`", root.display()))
                    .help(
                        "run this in a crate's folder, or start a project with `chapplin new DIR`"
                    )
            );
        };
        let name = manifest.get(&["package", "name"]).and_then(Value::as_str);
        let is_valid =
            |name: &&str| name.chars().all(|c| c == '-' || unicode_ident::is_xid_continue(c));
        let Some(name) = name.filter(is_valid).map(str::to_owned) else {
            bail!(Diagnostic::error("`Cargo.toml` has no `[package]` with a valid `name`").help(
                "in a workspace, run this in a member's folder, or add one with `chapplin new DIR`"
            ));
        };
        // A crate below a workspace is a member unless it is excluded: a path dependency needs no entry.
        let workspace = Manifest::workspace_of(root)?.filter(|workspace| {
            let mut excluded = strings(workspace.get(&["workspace", "exclude"]));
            workspace.has_member(root)
                || !excluded.any(|it| root.starts_with(normalize(&workspace.folder.join(it))))
        });
        let this = Self { manifest, workspace, name };

        let edition = this.package_key("edition").unwrap_or("2015");
        if edition < "2021" {
            bail!(
                Diagnostic::error(format!("the crate is of Rust edition {edition}, and chapplin needs 2021 or later"))
                    .help("run `cargo fix --edition`, and raise `edition` in `Cargo.toml`; nothing was written")
            );
        }
        if this.manifest.has_dependency("chapplin")
            && this.dependency_key("chapplin", "path").is_none()
        {
            bail!(
                Diagnostic::error("the crate has a dependency `chapplin` that is not a path")
                    .note("the crate of that name on crates.io is not this framework")
                    .help("remove it from `Cargo.toml`; nothing was written")
            );
        }
        Ok(this)
    }

    pub fn placement(&self) -> Placement {
        match &self.workspace {
            Some(it) if it.folder != self.manifest.folder => Placement::Member(it.folder.clone()),
            _ => Placement::NoWorkspace,
        }
    }

    pub(super) fn package_key(&self, key: &str) -> Option<&str> {
        let own = self.manifest.get(&["package", key])?;
        own.as_str()
            .or_else(|| self.workspace.as_ref()?.get(&["workspace", "package", key])?.as_str())
    }

    /// The dependency's own entry, then the one that it inherits.
    fn entries(&self, name: &str) -> impl Iterator<Item = &Value> {
        let own = self.manifest.get(&["dependencies", name]);
        let workspace =
            self.workspace.as_ref().filter(|_| own.is_some_and(|it| it.get("workspace").is_some()));
        own.into_iter().chain(workspace.and_then(|it| it.get(&["workspace", "dependencies", name])))
    }

    pub(super) fn dependency_key(&self, name: &str, key: &str) -> Option<&Value> {
        self.entries(name).find_map(|entry| entry.get(key))
    }

    pub(super) fn has_feature(&self, name: &str, feature: &str) -> bool {
        let mut features = self.entries(name).flat_map(|entry| strings(entry.get("features")));
        features.any(|it| it == feature || (name == "tokio" && it == "full"))
    }

    /// Whether the crate's requirement for `name`, if it has one, admits `version`.
    pub(super) fn admits(&self, name: &str, version: &Version) -> bool {
        let requirement = self.entries(name).find_map(version_of);
        requirement.and_then(|it| VersionReq::parse(it).ok()).is_none_or(|it| it.matches(version))
    }

    pub(super) fn has_binary(&self) -> bool {
        let has_folder = |path| self.manifest.folder.join(path).exists();
        self.manifest.get(&["bin"]).is_some() || has_folder("src/main.rs") || has_folder("src/bin")
    }
}

pub(super) fn version_of(dependency: &Value) -> Option<&str> {
    dependency.get("version").unwrap_or(dependency).as_str()
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}
