//! A project's copy of the Rust runtime. The name `chapplin` is not ours on crates.io, so the CLI carries the crate.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;
use toml::{Table, Value};

use crate::assets;
use crate::files::Files;
use crate::project::manifest::Manifest;
use crate::project::{OUTPUT_FOLDER, Project};

/// Where the manifest expects the copy: in the project's `.chapplin`, or in that of a folder above it.
pub fn folder(project: &Project) -> Result<Option<PathBuf>> {
    let Some(manifest) = Manifest::read(&project.root, &project.root)? else {
        return Ok(None);
    };
    let is_ours = |path: &PathBuf| project.root.ancestors().any(|above| *path == location(above));
    Ok(manifest.path_dependency("chapplin")?.filter(is_ours))
}

fn location(root: &Path) -> PathBuf {
    root.join(OUTPUT_FOLDER).join("runtime")
}

pub fn add(folder: &Path, files: &mut Files) -> Result<()> {
    for file in assets::files_in(&assets::RUNTIME) {
        files.add(folder.join("src").join(file.path()), file.contents());
    }
    files.add(folder.join("Cargo.toml"), manifest()?);
    files.add(folder.join("rustfmt.toml"), "disable_all_formatting = true\n");
    files.own(folder.to_owned());
    Ok(())
}

/// Our own manifest less the CLI, so that the two cannot drift apart. It is rebuilt from values because
/// `cargo package` rewrites the text, and every build of one version must write the same copy.
fn manifest() -> Result<String> {
    let ours: Table = toml::from_str(include_str!("../../../Cargo.toml"))?;
    let table = |table: &Table, key: &str| {
        table.get(key).and_then(Value::as_table).cloned().unwrap_or_default()
    };

    let mut features = table(&ours, "features");
    features.retain(|name, _| name != "cli" && name != "default");
    let entries = features.values().filter_map(Value::as_array).flatten();
    let optional: BTreeSet<&str> =
        entries.filter_map(|entry| entry.as_str()?.strip_prefix("dep:")).collect();
    let dependencies = |owner: &Table| {
        let mut all = table(owner, "dependencies");
        all.retain(|name, entry| entry.get("optional").is_none() || optional.contains(name));
        all
    };

    let mut sections =
        section("features", &features) + &section("dependencies", &dependencies(&ours));
    for (platform, target) in table(&ours, "target") {
        let target = target.as_table().context("`target` holds tables")?;
        sections += &section(&format!("target.'{platform}'.dependencies"), &dependencies(target));
    }
    let values = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "rust_version": env!("CARGO_PKG_RUST_VERSION"),
        "sections": sections,
    });
    assets::render("runtime/Cargo.toml.tera", &values)
}

fn section(title: &str, entries: &Table) -> String {
    let mut text = String::new();
    for (name, value) in sorted(entries) {
        let _ = writeln!(text, "{name} = {}", inline(value));
    }
    if text.is_empty() { text } else { format!("\n[{title}]\n{text}") }
}

fn sorted(table: &Table) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| (*key != "version", *key));
    entries
}

fn inline(value: &Value) -> String {
    match value {
        Value::Table(table) if table.len() == 1 && table.contains_key("version") => {
            table["version"].to_string()
        }
        Value::Table(table) => {
            let fields =
                sorted(table).into_iter().map(|(key, value)| format!("{key} = {}", inline(value)));
            format!("{{ {} }}", fields.collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => {
            let items: BTreeSet<String> = items.iter().map(inline).collect();
            format!("[{}]", Vec::from_iter(items).join(", "))
        }
        value => value.to_string(),
    }
}
