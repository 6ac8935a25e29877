//! `chapplin.toml`.

mod check;
mod pack;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::CONFIG_FILE;
use crate::diagnostic::{Diagnostic, Place, Source};
pub use pack::Pack;

/// The edition that `new` and `init` write.
pub const LATEST_EDITION: u32 = 2;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// Which of the stricter rules the project has agreed to. See [`Config::is_strict`].
    pub edition: u32,
    pub ui: Ui,
    pub bridge: Bridge,
    /// The binary that is the server, where the package has several.
    pub bin: Option<String>,
    /// The three folders, relative to the project, with forward slashes.
    pub tools: String,
    pub resources: String,
    pub prompts: String,
    pub dev: Dev,
    pub pack: Pack,
    /// Rust path to TypeScript, for types that cannot be inferred from source.
    pub types: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Ui {
    #[default]
    Preact,
    React,
    Solid,
    Hono,
    None,
}

/// What a view talks to its host through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bridge {
    #[default]
    Chapplin,
    ExtApps,
}

/// Defaults for the flags of `chapplin dev`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Dev {
    pub port: Option<u16>,
    pub host: Option<String>,
    pub allow_hosts: Vec<String>,
    pub allow_origins: Vec<String>,
    /// The server's own routes that a tunnel or another machine may reach.
    pub public_routes: Vec<String>,
    /// How long a call waits for a rebuild before the last good server takes it.
    pub hold_seconds: Option<u32>,
    /// How long calls may go on in a server that was replaced.
    pub drain_seconds: Option<u32>,
    /// Stop the old server before starting the new one, where two cannot run at once.
    pub exclusive: bool,
    /// Build every edit with cargo, and never by the shortcut.
    pub always_cargo: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            edition: 1,
            ui: Ui::default(),
            bridge: Bridge::default(),
            bin: None,
            tools: "tools".into(),
            resources: "resources".into(),
            prompts: "prompts".into(),
            dev: Dev::default(),
            pack: Pack::default(),
            types: BTreeMap::new(),
        }
    }
}

impl Config {
    /// Whether the project is of edition 2. Whatever could fail the commands of a project that has no
    /// `edition` key, or publish more of it, applies only then.
    pub fn is_strict(&self) -> bool {
        self.edition >= 2
    }

    pub fn load(root: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(root.join(CONFIG_FILE))
            .with_context(|| format!("cannot read `{CONFIG_FILE}`"))?;
        let source = Source::new(CONFIG_FILE, &text);
        let invalid = |error: toml::de::Error| {
            let place = Place::new(&source, error.span().unwrap_or_default());
            Diagnostic::error(format!("`{CONFIG_FILE}` is not valid"))
                .at(place, error.message().trim())
        };
        let table = toml::de::DeTable::parse(&source.text).map_err(invalid)?;
        check::check(&source, table.get_ref())?;
        let mut config = Self::deserialize(toml::Deserializer::from(table)).map_err(invalid)?;
        for folder in [&mut config.tools, &mut config.resources, &mut config.prompts] {
            *folder = relative_path(folder).map_err(anyhow::Error::msg)?;
        }
        Ok(config)
    }
}

/// A path that a user wrote, with single forward slashes, if a scan would look there.
///
/// The error is the rule that it breaks, without a subject.
pub fn relative_path(path: &str) -> Result<String, &'static str> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|it| !matches!(*it, "" | ".")).collect();
    if path.starts_with(['/', '\\']) || path.contains(':') || parts.contains(&"..") {
        Err("must be relative, without `..`")
    } else if parts.is_empty() {
        Err("must have a name")
    } else if parts.iter().any(|it| it.starts_with(['.', '#']) || *it == "node_modules") {
        Err("cannot be hidden or in `node_modules`")
    } else if path.contains(char::is_control) {
        Err("cannot hold a control character")
    } else {
        Ok(parts.join("/"))
    }
}
