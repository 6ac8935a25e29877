//! A server's entry, in each host's own words.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::Host;
use crate::diagnostic::Diagnostic;

pub type Entry = serde_json::Map<String, Value>;

/// The keys that any of the hosts uses for a server's command, its variables, its URL and its headers.
const COMMAND_KEYS: [&str; 4] = ["command", "args", "cwd", "envFile"];
const ENV_KEYS: [&str; 3] = ["env", "env_vars", "environment"];
const URL_KEYS: [&str; 2] = ["url", "httpUrl"];
const HEADER_KEYS: [&str; 4] =
    ["headers", "http_headers", "env_http_headers", "bearer_token_env_var"];

#[derive(Debug, Clone)]
pub enum Server {
    Stdio { command: String, env: Vec<(String, Setting)> },
    Remote { url: String, headers: Vec<(String, Setting)> },
}

/// The value of a header or of an environment variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Setting {
    Literal(String),
    /// The host reads the variable from its own environment, so the file holds no secret.
    Variable {
        prefix: String,
        name: String,
    },
}

impl Setting {
    /// Text that ends in `${NAME}` refers to a variable, and any other is literal.
    pub fn parse(text: &str) -> Self {
        match text.strip_suffix('}').and_then(|rest| rest.rsplit_once("${")) {
            Some((prefix, name)) if is_variable_name(name) => {
                Self::Variable { prefix: prefix.into(), name: name.into() }
            }
            _ => Self::Literal(text.into()),
        }
    }
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Host {
    pub(super) fn entry(self, server: &Server) -> Result<Entry> {
        let mut entry = Entry::new();
        let mut set = |key: &str, value: Value| drop(entry.insert(key.into(), value));
        let (settings_key, settings) = match (self, server) {
            (Self::Opencode, Server::Stdio { command, env }) => {
                set("type", "local".into());
                set("command", json!([command, "--stdio"]));
                ("environment", env)
            }
            (_, Server::Stdio { command, env }) => {
                if self == Self::VsCode {
                    set("type", "stdio".into());
                }
                set("command", command.as_str().into());
                set("args", json!(["--stdio"]));
                ("env", env)
            }
            // An entry with a URL has made Claude Desktop erase all the others.
            (Self::ClaudeDesktop, Server::Remote { .. }) => bail!(
                Diagnostic::error("Claude Desktop's file takes only servers that it starts itself")
                    .help("leave out `--url`, or add a public URL under Settings, Connectors")
            ),
            (_, Server::Remote { url, headers }) => {
                match self {
                    Self::Cursor | Self::Codex => {}
                    Self::Opencode => set("type", "remote".into()),
                    _ => set("type", "http".into()),
                }
                set("url", url.as_str().into());
                (if self == Self::Codex { "http_headers" } else { "headers" }, headers)
            }
        };
        let mut entry = Value::Object(entry);
        for (key, setting) in settings {
            entry[settings_key][key] = match (self, setting) {
                (_, Setting::Literal(text)) => text.as_str().into(),
                (Self::Codex, Setting::Variable { prefix, name }) => {
                    codex_variable(&mut entry, key, prefix, name)?;
                    continue;
                }
                (_, Setting::Variable { prefix, name }) => {
                    format!("{prefix}{}", self.reference(name)?).into()
                }
            };
        }
        Ok(serde_json::from_value(entry)?)
    }

    fn reference(self, name: &str) -> Result<String> {
        Ok(match self {
            Self::ClaudeDesktop => bail!(
                Diagnostic::error(
                    "Claude Desktop cannot pass on a variable of its own environment"
                )
                .help(format!("give the value: `--env {name}=VALUE`, or `--dotenv`"))
            ),
            Self::Cursor | Self::VsCode => format!("${{env:{name}}}"),
            Self::Opencode => format!("{{env:{name}}}"),
            _ => format!("${{{name}}}"),
        })
    }
}

/// Codex expands nothing in a value. It has a key for each use of a variable instead.
fn codex_variable(entry: &mut Value, key: &str, prefix: &str, name: &str) -> Result<()> {
    match (entry["url"].is_string(), prefix) {
        (false, "") if key == name => match &mut entry["env_vars"] {
            Value::Array(names) => names.push(name.into()),
            none => *none = json!([name]),
        },
        (true, "") => entry["env_http_headers"][key] = name.into(),
        (true, "Bearer ") if key.eq_ignore_ascii_case("authorization") => {
            entry["bearer_token_env_var"] = name.into();
        }
        _ => bail!(
            Diagnostic::error(format!("Codex cannot make `{key}` from `{name}` in this way")).help(
                "it takes `--env NAME`, `--header 'Name: ${NAME}'` and `--header 'Authorization: Bearer ${NAME}'`"
            )
        ),
    }
    Ok(())
}

/// `new`, with what the user has added to `old`, such as timeouts and approvals. Its variables or headers
/// stay unless `new` has its own. Headers also go when the URL changes: they may hold the old server's key.
pub fn updated(old: &Entry, new: &Entry) -> Entry {
    let gives = |keys: &[&str]| keys.iter().any(|key| new.contains_key(*key));
    let is_remote = gives(&URL_KEYS);
    let is_stale = |key: &str| match key {
        "type" => is_remote || old[key] != "stdio",
        _ if COMMAND_KEYS.contains(&key) => is_remote,
        _ if ENV_KEYS.contains(&key) => is_remote || gives(&ENV_KEYS),
        _ if HEADER_KEYS.contains(&key) => old.get("url") != new.get("url") || gives(&HEADER_KEYS),
        _ => URL_KEYS.contains(&key),
    };
    let mut entry = old.clone();
    entry.retain(|key, _| new.contains_key(key) || !is_stale(key));
    entry.extend(new.clone());
    entry
}
