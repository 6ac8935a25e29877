//! The libraries whose definitions a server offers beside its own.

use std::path::Path;

use anyhow::Result;
use toml::Value;

use super::manifest::Manifest;
use super::{OUTPUT_FOLDER, Project};

/// A path dependency whose manifest has `definitions = true` under `[package.metadata.chapplin]`.
#[derive(Debug, Clone)]
pub struct Crate {
    /// As the server's code names it.
    pub name: String,
    /// Relative to the project. It starts with `..` for a crate outside it.
    pub folder: String,
    /// The features of the server that turn it on. Empty unless the dependency is optional.
    pub features: Vec<String>,
}

impl Crate {
    /// The path of one of the crate's files or folders, relative to the project.
    pub fn join(&self, path: &str) -> String {
        format!("{}/{path}", self.folder)
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name.replace('-', "_")
    }
}

impl Project {
    /// Sorted by name.
    pub fn crates(&self) -> Result<Vec<Crate>> {
        let Some(server) = Manifest::read(&self.root, &self.root)? else {
            return Ok(Vec::new());
        };
        let mut crates = Vec::new();
        let dependencies = server.get(&["dependencies"]).and_then(Value::as_table);
        for (key, entry) in dependencies.into_iter().flatten() {
            let Some(folder) = server.path_dependency(key)? else { continue };
            let Some(library) = self.read_crate(&folder)? else { continue };
            let text = |keys| library.get(keys).and_then(Value::as_str);
            let is_renamed = text(&["package", "name"]) != Some(key);
            let name = text(&["lib", "name"]).filter(|_| !is_renamed).unwrap_or(key);
            let is_optional = entry.get("optional").and_then(Value::as_bool) == Some(true);
            crates.push(Crate {
                name: name.replace('-', "_"),
                folder: self.relative(&folder),
                features: if is_optional { enabling(&server, key) } else { Vec::new() },
            });
        }
        crates.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(crates)
    }

    /// The manifest in `folder`, if it is that of a crate of definitions.
    pub fn read_crate(&self, folder: &Path) -> Result<Option<Manifest>> {
        let manifest = match Manifest::read(folder, &self.root) {
            // What is wrong with any other dependency is for cargo to report.
            Err(_) if !folder.join(OUTPUT_FOLDER).join("register.rs").exists() => None,
            manifest => manifest?,
        };
        let key = ["package", "metadata", "chapplin", "definitions"];
        Ok(manifest.filter(|it| it.get(&key).and_then(Value::as_bool) == Some(true)))
    }
}

/// The features that turn on the optional dependency `key`, by cargo's rules.
fn enabling(manifest: &Manifest, key: &str) -> Vec<String> {
    let having = |test: &dyn Fn(&str) -> bool| -> Vec<String> {
        let features = manifest.get(&["features"]).and_then(Value::as_table).into_iter().flatten();
        let has = |list: &Value| {
            list.as_array().into_iter().flatten().filter_map(Value::as_str).any(test)
        };
        features.filter(|(_, list)| has(list)).map(|(name, _)| name.clone()).collect()
    };
    let (explicit, forwarded) = (format!("dep:{key}"), format!("{key}/"));
    match having(&|it| it == explicit).is_empty() {
        true => vec![key.to_owned()],
        false => having(&|it| it == explicit || it.starts_with(&forwarded)),
    }
}
