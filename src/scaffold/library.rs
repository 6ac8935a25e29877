//! The files of `chapplin add crate`: a library of definitions, and the server's dependency on it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;
use toml::Value;

use super::name;
use crate::assets;
use crate::codegen::model::Kind;
use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::project::manifest::{Manifest, normalize};
use crate::project::{Project, edit, relative};

/// What a new project depends on. The library gets the server's own entry for each, so that a file
/// compiles after a move from one to the other, and nothing is built twice.
const DEPENDENCIES: [&str; 6] = ["chapplin", "anyhow", "schemars", "serde", "serde_json", "tokio"];
/// The server's crate has modules of these names at its root.
const MODULES: [&str; 4] = ["prompts", "register", "resources", "tools"];

/// Where a new library goes, relative to the project.
pub fn folder(name: &str) -> String {
    format!("crates/{name}")
}

/// A new library in [`folder`], and the server's `Cargo.toml` with a dependency on it.
pub fn files(project: &Project, name: &str) -> Result<Files> {
    let reason = name::why_invalid(name)
        .or_else(|| MODULES.contains(&name).then(|| "the server has a module of that name".into()));
    if let Some(reason) = reason {
        bail!(
            Diagnostic::error(format!("`{}` cannot name a crate: {reason}", name.escape_debug()))
                .help("pick a name such as `billing`; nothing was written")
        );
    }
    let root = project.path(&folder(name));
    let is_free =
        fs::read_dir(&root).map_or(root.symlink_metadata().is_err(), |it| it.count() == 0);
    if !is_free {
        bail!(
            Diagnostic::error(format!("`{}` already exists", folder(name)))
                .help("choose another name; nothing was written")
        );
    }

    let server = server_manifest(project)?;
    let mut manifest = with_dependency(project, &server, name, &root)?;
    // As a member, the library gets the server's profile, and `cargo test --workspace` reaches it.
    if Manifest::workspace_of(&project.root)?.is_none() {
        manifest = edit::with_workspace(&manifest)?;
    }
    let mut files = Files::default();
    files.add(project.path("Cargo.toml"), manifest);

    let dependencies = DEPENDENCIES.iter().filter_map(|key| {
        let entry = server.get(&["dependencies", key])?;
        Some(format!("{key} = {}", inherit(key, entry, &project.root, &root)))
    });
    let values = json!({ "name": name, "dependencies": dependencies.collect::<Vec<_>>() });
    files.add(root.join("Cargo.toml"), assets::render("crate/Cargo.toml.tera", &values)?);
    files.add(root.join("src/lib.rs"), assets::render("crate/lib.rs.tera", &values)?);
    for kind in Kind::ALL {
        files.add(root.join(kind.plural()).join(".gitkeep"), "");
    }
    Ok(files)
}

/// The name of the library that is at `path` already, and the server's `Cargo.toml` with a dependency on it.
pub fn existing(project: &Project, path: &str) -> Result<(String, Files)> {
    let root = project.path(path);
    let library = project.read_crate(&root)?;
    let Some(name) = library.as_ref().and_then(|it| it.get(&["package", "name"])?.as_str()) else {
        bail!(Diagnostic::error(format!("there is no crate of definitions in `{path}`")).help(
            "give the path, from the project, of one that `chapplin add crate` made; or a plain name for a new one"
        ));
    };
    let mut files = Files::default();
    let manifest = with_dependency(project, &server_manifest(project)?, name, &root)?;
    files.add(project.path("Cargo.toml"), manifest);
    Ok((name.to_owned(), files))
}

fn server_manifest(project: &Project) -> Result<Manifest> {
    Manifest::read(&project.root, &project.root)?.context("the project has no `Cargo.toml`")
}

fn with_dependency(
    project: &Project,
    server: &Manifest,
    name: &str,
    root: &Path,
) -> Result<String> {
    let keys = server.get(&["dependencies"]).and_then(Value::as_table).into_iter().flatten();
    let own = server.get(&["package", "name"]).and_then(Value::as_str);
    let mut taken = keys.map(|(key, _)| key.as_str()).chain(own);
    if taken.any(|it| it.replace('-', "_") == name.replace('-', "_")) {
        bail!(
            Diagnostic::error(format!("the server already has a crate named `{name}`"))
                .in_file("Cargo.toml")
                .help("choose another name; nothing was written")
        );
    }
    let text =
        fs::read_to_string(project.path("Cargo.toml")).context("cannot read `Cargo.toml`")?;
    let entry = format!("{{ path = {} }}", Value::from(project.relative(root)));
    edit::with_dependency(&text, name, &entry)
}

/// The server's entry for a dependency, as the library in `library` must write it.
fn inherit(key: &str, entry: &Value, server: &Path, library: &Path) -> String {
    let Value::Table(mut table) = entry.clone() else {
        return entry.to_string();
    };
    table.remove("optional");
    // Sign-in and stores are the server's choice.
    if key == "chapplin" {
        table.remove("features");
    }
    if let Some(Value::String(path)) = table.get_mut("path")
        && Path::new(path).is_relative()
    {
        *path = relative(library, &normalize(&server.join(&path)));
    }
    let mut fields: Vec<_> =
        table.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    fields.sort_by_key(|it| it.contains("features ="));
    format!("{{ {} }}", fields.join(", "))
}
