//! `chapplin pack`: a built server as a bundle, an image or an entry of the registry.
//!
//! Each is a function from values to bytes, and holds no time or machine path of the project, so the
//! same binary always gives the same file.

pub mod image;
pub mod mcpb;
pub mod registry;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::project::config::Pack;

/// What the formats say about a server: its Cargo package, and `[pack]`.
pub struct About<'a> {
    pub package: &'a cargo_metadata::Package,
    pub settings: &'a Pack,
}

impl About<'_> {
    fn name(&self) -> &str {
        &self.package.name
    }

    /// On one line. Both the bundle and the registry require one.
    fn description(&self) -> String {
        let words = self.package.description.iter().flat_map(|text| text.split_whitespace());
        match words.collect::<Vec<_>>().join(" ") {
            none if none.is_empty() => format!("The MCP server {}", self.name()),
            description => description,
        }
    }

    /// The URL of the repository's page.
    fn repository(&self) -> Option<&str> {
        let url = self.package.repository.as_deref().filter(|url| url.starts_with("https://"))?;
        Some(url.trim_end_matches('/').trim_end_matches(".git"))
    }

    /// The registry's name for the server: the configured one, else the one that its GitHub owner may use.
    pub fn registry_name(&self) -> Option<String> {
        self.settings.registry_name.clone().or_else(|| {
            let (owner, _) =
                self.repository()?.strip_prefix("https://github.com/")?.split_once('/')?;
            Some(format!("io.github.{owner}/{}", self.ascii_name()))
        })
    }

    /// The name as an image's and a registry's rules allow it: lower-case words between single hyphens.
    pub fn ascii_name(&self) -> String {
        let words = self.name().split(|c: char| !c.is_ascii_alphanumeric());
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        if name.is_empty() { "server".to_owned() } else { name.to_ascii_lowercase() }
    }
}

/// The formats leave out what is not set, and refuse `null`.
fn without_nulls(mut value: Value) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Object(entries) => {
                entries.retain(|_, value| !value.is_null());
                entries.values_mut().for_each(strip);
            }
            Value::Array(items) => items.iter_mut().for_each(strip),
            _ => {}
        }
    }
    strip(&mut value);
    value
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
