//! `[pack]` in `chapplin.toml`: what a bundle, an image and the registry need beside `Cargo.toml`.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};

use crate::hosts::is_variable_name;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pack {
    pub title: Option<String>,
    /// A PNG file, relative to the project.
    pub icon: Option<String>,
    /// The public URL of the deployed server's `/mcp`.
    #[serde(deserialize_with = "https_url")]
    pub url: Option<String>,
    #[serde(deserialize_with = "https_url")]
    pub privacy_policy: Option<String>,
    #[serde(deserialize_with = "registry_name")]
    pub registry_name: Option<String>,
    /// Where the bundle will be downloaded from. `{version}` stands for the package's.
    #[serde(deserialize_with = "https_url")]
    pub download_url: Option<String>,
    /// The variables that a host asks its user for.
    pub env: BTreeMap<VariableName, Variable>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct VariableName(pub String);

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub description: String,
    /// Without one, the variable is required.
    pub default: Option<String>,
    #[serde(default)]
    pub secret: bool,
}

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let rule = "a variable's name holds only letters, digits and `_`";
        is_variable_name(&name).then_some(Self(name)).ok_or(rule)
    }
}

fn https_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let rule = "write a whole URL that starts with `https://`";
    matching(deserializer, r"^https://[\w.-]+(:\d+)?(/[!-~]*)?$", rule)
}

fn registry_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let rule = "write `io.github.USER/NAME`, or your domain reversed, as in `com.example/NAME`";
    matching(deserializer, r"^[a-zA-Z0-9.-]{1,99}/[\w.-]{1,100}$", rule)
}

fn matching<'de, D: Deserializer<'de>>(
    deserializer: D,
    pattern: &str,
    rule: &str,
) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let fits = regex_lite::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(&text));
    if fits { Ok(Some(text)) } else { Err(de::Error::custom(rule)) }
}
