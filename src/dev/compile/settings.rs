//! The files, other than sources, that decide which commands cargo runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;
use toml::{Table, Value};

use super::cargo::is_local;
use crate::project::cargo::Package;
use crate::project::manifest::read_toml;

/// Every path at which cargo or rustup looks, whether or not a file is there.
pub fn files(package: &Package, artifacts: &[Artifact]) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::from([
        package.metadata.workspace_root.join("Cargo.lock").into(),
        package.metadata.workspace_root.join("Cargo.toml").into(),
        home("RUSTUP_HOME", ".rustup").join("settings.toml"),
    ]);
    files.extend(configuration(&package.root).into_iter().map(|(file, _)| file));
    for folder in package.root.ancestors() {
        files.extend(["rust-toolchain.toml", "rust-toolchain"].map(|name| folder.join(name)));
    }
    let members = package.metadata.packages.iter().map(|it| &it.manifest_path);
    let built = artifacts.iter().filter(|it| is_local(&it.package_id)).map(|it| &it.manifest_path);
    for manifest in members.chain(built) {
        // Cargo takes this file for a build script as soon as it exists.
        files.insert(manifest.with_file_name("build.rs").into());
        // A package may inherit from a workspace in any folder above it.
        files.extend(manifest.ancestors().skip(1).map(|folder| folder.join("Cargo.toml").into()));
    }
    files
}

/// Cargo's configuration files, with all that they include. The first to set a key wins. The table is
/// empty for a file that is absent or that cargo passes over.
pub fn configuration(root: &Path) -> Vec<(PathBuf, Table)> {
    let mut found = Vec::new();
    let folders = root.ancestors().map(|folder| folder.join(".cargo"));
    for folder in folders.chain([home("CARGO_HOME", ".cargo")]) {
        let (old, new) = (folder.join("config"), folder.join("config.toml"));
        let (used, unused) = if old.exists() { (old, new) } else { (new, old) };
        add_config(used, &mut found);
        found.push((unused, Table::new()));
    }
    found
}

fn add_config(file: PathBuf, found: &mut Vec<(PathBuf, Table)>) {
    // Without `..`, files that include each other are noticed.
    let file = dunce::canonicalize(&file).ok().filter(|_| !file.is_symlink()).unwrap_or(file);
    if found.iter().any(|(known, _)| *known == file) {
        return;
    }
    let config = read_toml(&file).unwrap_or_default();
    let entries = config.get("include").and_then(Value::as_array).into_iter().flatten();
    let included: Vec<_> = entries
        .filter_map(|it| Some(file.parent()?.join(it.get("path").unwrap_or(it).as_str()?)))
        .collect();
    found.push((file, config));
    included.into_iter().rev().for_each(|it| add_config(it, found));
}

fn home(variable: &str, default: &str) -> PathBuf {
    let default = || std::env::home_dir().unwrap_or_default().join(default);
    std::env::var_os(variable).map_or_else(default, PathBuf::from)
}
