//! The `Cargo.toml` of a project's copy of the runtime.
//!
//! It is our own manifest less the CLI, so that the two cannot drift apart. It is rebuilt from values
//! because `cargo package` rewrites the text, and every build of one version must write the same copy.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result};
use serde_json::json;
use toml::{Table, Value};

use super::features::strings;
use crate::assets;

/// Only `--all-features` turns this feature on. Inside a workspace the copy is a member, and that flag
/// must not ask for the features that were left out.
pub const ALL_FEATURES: &str = "_all";

pub struct RuntimeManifest {
    ours: Table,
    features_on: Table,
    /// The copy declares these, but holds neither their code nor their dependencies.
    pub features_off: BTreeSet<String>,
}

impl RuntimeManifest {
    /// With the `requested` features and those that they imply, or with all of them.
    pub fn new(requested: Option<BTreeSet<String>>) -> Result<Self> {
        let ours: Table = toml::from_str(include_str!("../../../Cargo.toml"))?;
        let mut off = table(&ours, "features");
        off.retain(|name, _| name != "cli" && name != "default");
        let mut queue = Vec::from_iter(requested.unwrap_or_else(|| off.keys().cloned().collect()));
        let mut features_on = Table::new();
        while let Some(name) = queue.pop() {
            if let Some(implied) = off.remove(&name) {
                queue.extend(strings(Some(&implied)).map(str::to_owned));
                features_on.insert(name, implied);
            }
        }
        Ok(Self { ours, features_on, features_off: off.keys().cloned().collect() })
    }

    pub fn render(&self) -> Result<String> {
        let entries = self.features_on.values().flat_map(|list| strings(Some(list)));
        let optional: BTreeSet<&str> = entries
            .filter_map(|entry| entry.trim_start_matches("dep:").split(['?', '/']).next())
            .collect();
        let dependencies = |owner: &Table| {
            let mut all = table(owner, "dependencies");
            all.retain(|name, entry| entry.get("optional").is_none() || optional.contains(name));
            all
        };

        let mut features = self.features_on.clone();
        let empty = self.features_off.iter().map(String::as_str).chain([ALL_FEATURES]);
        features.extend(empty.map(|name| (name.to_owned(), Value::Array(Vec::new()))));
        let mut sections =
            section("features", &features) + &section("dependencies", &dependencies(&self.ours));
        for (platform, target) in table(&self.ours, "target") {
            let target = target.as_table().context("`target` holds tables")?;
            sections +=
                &section(&format!("target.'{platform}'.dependencies"), &dependencies(target));
        }
        let values = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "rust_version": env!("CARGO_PKG_RUST_VERSION"),
            "sections": sections,
        });
        assets::render("runtime/Cargo.toml.tera", &values)
    }
}

fn table(table: &Table, key: &str) -> Table {
    table.get(key).and_then(Value::as_table).cloned().unwrap_or_default()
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
