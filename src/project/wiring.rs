//! Whether the crate uses what `gen` writes: its `register.rs`, and the check for its build script.
//!
//! This searches text, so that it accepts every way of including those files.

use std::fs;
use std::path::{Path, PathBuf};

use toml::Value;
use walkdir::WalkDir;

use super::Project;
use super::manifest::Manifest;
use crate::diagnostic::Diagnostic;

/// Warnings for what is not wired up. Without views, nothing but staleness depends on the build script.
pub fn warnings(project: &Project, has_views: bool) -> Vec<Diagnostic> {
    // Other steps report a manifest that cannot be read.
    let Ok(Some(manifest)) = Manifest::read(&project.root, &project.root) else {
        return Vec::new();
    };
    let help = "run `chapplin init`, which adds what it can and prints the rest";
    let mut warnings = Vec::new();
    if !includes_register(&manifest) {
        let message = "no source file includes `.chapplin/register.rs`, so nothing is served";
        warnings.push(Diagnostic::warning(message).help(help));
    } else if has_views && manifest.has_dependency("chapplin") && !runs_check(&manifest) {
        let message =
            "no build script runs `.chapplin/check.rs`, so a release build lacks the views";
        warnings.push(Diagnostic::warning(message).help(help));
    }
    warnings
}

pub fn includes_register(manifest: &Manifest) -> bool {
    let binaries = manifest.get(&["bin"]).and_then(Value::as_array).into_iter().flatten();
    let targets = binaries.chain(manifest.get(&["lib"]));
    let named = targets.filter_map(|target| target.get("path")?.as_str());
    // The usual places come first, which spares most projects the walk.
    let mut places =
        ["src/main.rs", "src/lib.rs"].into_iter().chain(named).chain(["src", "examples"]);
    places.any(|place| {
        let entries = WalkDir::new(manifest.folder.join(place)).into_iter().flatten();
        let mut files = entries.filter(|it| it.path().extension().is_some_and(|it| it == "rs"));
        files.any(|file| mentions(file.path(), ".chapplin/register.rs"))
    })
}

/// Where cargo looks for the build script, unless the manifest says that there is none.
pub fn build_script(manifest: &Manifest) -> Option<PathBuf> {
    match manifest.get(&["package", "build"]) {
        Some(Value::Boolean(false)) => None,
        build => Some(manifest.folder.join(build.and_then(Value::as_str).unwrap_or("build.rs"))),
    }
}

pub fn runs_check(manifest: &Manifest) -> bool {
    build_script(manifest).is_some_and(|script| mentions(&script, ".chapplin/check.rs"))
}

fn mentions(file: &Path, name: &str) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.lines().any(|line| line.contains(name) && !line.trim_start().starts_with("//"))
}
