//! A project's copy of the Rust runtime. The name `chapplin` is not ours on crates.io, so the CLI
//! carries the crate, and writes the part of it that the project uses.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::prune::prune;
use super::runtime_manifest::{ALL_FEATURES, RuntimeManifest};
use super::{features, parts};
use crate::assets;
use crate::files::Files;
use crate::project::manifest::Manifest;
use crate::project::{OUTPUT_FOLDER, Project};

pub struct RuntimeCopy {
    /// The folder whose `.chapplin` holds it: the project, or one above it.
    pub owner: PathBuf,
    pub files: Files,
}

/// `None` if the manifest points at a runtime that is not this project's to write.
pub fn of(project: &Project) -> Result<Option<RuntimeCopy>> {
    let copy =
        |owner: &Path| Ok(RuntimeCopy { owner: owner.to_owned(), files: files(project, owner)? });
    owner(project)?.map(copy).transpose()
}

fn owner(project: &Project) -> Result<Option<&Path>> {
    let Some(manifest) = Manifest::read(&project.root, &project.root)? else {
        return Ok(None);
    };
    let path = manifest.path_dependency("chapplin")?;
    Ok(project.root.ancestors().find(|above| path == Some(location(above))))
}

fn location(owner: &Path) -> PathBuf {
    owner.join(OUTPUT_FOLDER).join("runtime")
}

fn files(project: &Project, owner: &Path) -> Result<Files> {
    let folder = location(owner);
    let requested = features::requested(owner, &project.root, &folder);
    // The code of a feature may use any part.
    let without_features = requested.as_ref().filter(|it| it.features.is_empty());
    let parts_off = without_features.map(|it| parts::unused(&it.packages)).unwrap_or_default();
    let manifest = RuntimeManifest::new(requested.map(|it| it.features))?;
    let mut files = Files::default();
    for (path, contents) in sources(&manifest.features_off, &parts_off) {
        files.add(folder.join("src").join(path), contents);
    }
    files.add(folder.join("Cargo.toml"), manifest.render()?);
    files.add(folder.join("LICENSE"), super::LICENSE);
    files.add(folder.join("rustfmt.toml"), "disable_all_formatting = true\n");
    files.own(folder);
    Ok(files)
}

fn sources(
    features_off: &BTreeSet<String>,
    parts_off: &BTreeSet<&str>,
) -> Vec<(&'static Path, Vec<u8>)> {
    let mut sources = Vec::new();
    let mut dropped = Vec::new();
    for file in assets::files_in(&assets::RUNTIME) {
        let path = file.path();
        let is_rust = path.extension().is_some_and(|it| it == "rs");
        let Some(text) = file.contents_utf8().filter(|it| is_rust && it.contains("cfg")) else {
            sources.push((path, file.contents().to_vec()));
            continue;
        };
        let mut pruned = prune(text, features_off, parts_off);
        let is_root = path == Path::new("lib.rs");
        if is_root {
            pruned.text += &missing_feature_errors(features_off);
        }
        let children = match is_root || path.ends_with("mod.rs") {
            true => path.with_file_name(""),
            false => path.with_extension(""),
        };
        dropped.extend(pruned.dropped_modules.iter().map(|name| children.join(name)));
        sources.push((path, pruned.text.into_bytes()));
    }
    sources.retain(|(path, _)| {
        let module = path.with_extension("");
        !dropped.iter().any(|it| module.starts_with(it))
    });
    sources
}

/// What plain cargo says when a feature was turned on after the copy was written.
fn missing_feature_errors(features_off: &BTreeSet<String>) -> String {
    let mut text = String::new();
    for name in features_off {
        let _ = write!(
            text,
            "\n#[cfg(all(feature = \"{name}\", not(feature = \"{ALL_FEATURES}\")))]\n\
             compile_error!(\"this copy of the runtime lacks the feature `{name}`: with that feature \
             in Cargo.toml, run `chapplin gen`\");\n"
        );
    }
    text
}
