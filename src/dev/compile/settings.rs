//! The files, other than sources, that decide which commands cargo runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;
use toml::{Table, Value};

use super::cargo::is_local;
use crate::project::cargo::Package;

/// Every path at which cargo or rustup looks, whether or not a file is there.
pub fn files(package: &Package, artifacts: &[Artifact]) -> BTreeSet<PathBuf> {
    let home = |variable: &str, default: &str| {
        let default = || std::env::home_dir().unwrap_or_default().join(default);
        std::env::var_os(variable).map_or_else(default, PathBuf::from)
    };
    let mut files = BTreeSet::from([
        package.metadata.workspace_root.join("Cargo.lock").into(),
        package.metadata.workspace_root.join("Cargo.toml").into(),
        home("RUSTUP_HOME", ".rustup").join("settings.toml"),
    ]);
    let config_folders = package.root.ancestors().map(|folder| folder.join(".cargo"));
    for folder in config_folders.chain([home("CARGO_HOME", ".cargo")]) {
        add_config(folder.join("config.toml"), &mut files);
        add_config(folder.join("config"), &mut files);
    }
    for folder in package.root.ancestors() {
        files.extend(["rust-toolchain.toml", "rust-toolchain"].map(|name| folder.join(name)));
    }
    let members = package.metadata.packages.iter().map(|it| &it.manifest_path);
    let built = artifacts.iter().filter(|it| is_local(&it.package_id)).map(|it| &it.manifest_path);
    for manifest in members.chain(built) {
        // A package may inherit from a workspace in any folder above it.
        files.extend(manifest.ancestors().skip(1).map(|folder| folder.join("Cargo.toml").into()));
    }
    files
}

/// Adds a configuration file of cargo's, and all that it includes.
fn add_config(file: PathBuf, files: &mut BTreeSet<PathBuf>) {
    let file = dunce::canonicalize(&file).ok().filter(|_| !file.is_symlink()).unwrap_or(file);
    if !files.insert(file.clone()) {
        return;
    }
    let config = read_toml(&file).unwrap_or_default();
    for entry in config.get("include").and_then(Value::as_array).into_iter().flatten() {
        if let (Some(folder), Some(path)) =
            (file.parent(), entry.get("path").unwrap_or(entry).as_str())
        {
            add_config(folder.join(path), files);
        }
    }
}

pub fn read_toml(file: &Path) -> Option<Table> {
    std::fs::read_to_string(file).ok()?.parse().ok()
}
