//! The hosts that `chapplin install` knows: where each keeps its servers, and how it writes one.

mod entry;
mod file;
mod json;
mod location;
mod toml;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub use entry::{Server, Setting, is_variable_name};
pub use file::ConfigFile;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(name = "vscode")]
    VsCode,
    Codex,
    Gemini,
    Opencode,
}

impl Host {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "opencode",
        }
    }

    /// The top-level key of its configuration that holds the servers.
    fn servers_key(self) -> &'static str {
        match self {
            Self::ClaudeDesktop | Self::ClaudeCode | Self::Cursor | Self::Gemini => "mcpServers",
            Self::VsCode => "servers",
            Self::Codex => "mcp_servers",
            Self::Opencode => "mcp",
        }
    }

    /// What the user must do before the host uses a new entry.
    pub fn next_step(self, in_project: bool) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Quit Claude Desktop, not only its window, and start it again.",
            Self::ClaudeCode if in_project => "Start `claude` here, and approve the server.",
            Self::ClaudeCode => "Start `claude` again; `/mcp` shows the server.",
            Self::Cursor => "Turn the server on in Cursor's MCP settings.",
            Self::VsCode => "Run `MCP: List Servers` in VS Code, and start the server.",
            Self::Codex if in_project => "Start `codex` here, and trust the folder.",
            Self::Codex => "Start `codex` again; `/mcp` shows the server.",
            Self::Gemini if in_project => "Start `gemini` here, and trust the folder.",
            Self::Gemini => "Start `gemini` again; `/mcp` shows the server.",
            Self::Opencode => "Start `opencode` again.",
        }
    }

    /// A configuration file that holds only this server.
    pub fn snippet(self, name: &str, server: &Server) -> anyhow::Result<String> {
        self.with_entry("", name, server).map(Option::unwrap_or_default)
    }

    /// A link that has the host offer to add the server. A link never carries a header or a variable.
    pub fn link(self, name: &str, url: &str) -> Option<String> {
        let encode = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let entry = || self.entry(&Server::Remote { url: url.into(), headers: Vec::new() }).ok();
        match self {
            Self::ClaudeDesktop => Some(format!(
                "https://claude.ai/customize/connectors?modal=add-custom-connector&connectorName={}&connectorUrl={}",
                encode(name),
                encode(url)
            )),
            Self::Cursor => Some(format!(
                "cursor://anysphere.cursor-deeplink/mcp/install?name={}&config={}",
                encode(name),
                encode(&BASE64_STANDARD.encode(Value::from(entry()?).to_string()))
            )),
            Self::VsCode => {
                let mut entry = entry()?;
                entry.insert("name".into(), name.into());
                Some(format!("vscode:mcp/install?{}", encode(&Value::from(entry).to_string())))
            }
            _ => None,
        }
    }

    /// `text` with the server's entry, or `None` if it has just that entry already.
    fn with_entry(self, text: &str, name: &str, server: &Server) -> anyhow::Result<Option<String>> {
        let entry = self.entry(server)?;
        let update = |old: &entry::Entry| entry::updated(old, &entry);
        match self {
            Self::Codex => toml::set(text, self.servers_key(), name, update),
            _ => json::set(text, self, name, update),
        }
    }

    /// `text` without the entry `name`, or `None` if it has none.
    fn without_entry(self, text: &str, name: &str) -> anyhow::Result<Option<String>> {
        match self {
            Self::Codex => toml::remove(text, self.servers_key(), name),
            _ => json::remove(text, self, name),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn stdio(command: &str) -> Server {
        Server::Stdio { command: command.into(), env: Vec::new() }
    }

    /// Whether `new` is `old` with text added, and none changed.
    fn only_adds(old: &str, new: &str) -> bool {
        let mut rest = new.chars();
        old.chars().all(|wanted| rest.any(|it| it == wanted))
    }

    fn read_json(text: &str) -> Value {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        parsed.unwrap().value.unwrap().into()
    }

    /// A file of VS Code's with another server in it, laid out in any way.
    fn json_file() -> impl Strategy<Value = String> {
        let tokens = r#"{ "a" : 1.50 , "servers" : { "other" : { "args" : [ "é" ] } } }"#;
        let tokens: Vec<_> = tokens.split(' ').collect();
        let gap =
            prop::sample::select(&["", " ", "\n", "\n\t", "\r\n  ", " // c\n", "/* } */"][..]);
        prop::collection::vec(gap, tokens.len())
            .prop_map(move |gaps| tokens.iter().zip(gaps).flat_map(|(a, b)| [*a, b]).collect())
    }

    fn toml_file() -> impl Strategy<Value = String> {
        let lines = [
            "a.x = 1",
            "model  =  'x'",
            "a.y = 2",
            "[mcp_servers.other] # c",
            "args = [ 'é', ]",
            "[z]",
            "n = 0x10",
            "[ 'mcp_servers' . last ]",
        ];
        let gap = prop::sample::select(&["\n", "\r\n", "\n\n", "\n  # c\n"][..]);
        prop::collection::vec(gap, lines.len())
            .prop_map(move |gaps| lines.iter().zip(gaps).flat_map(|(a, b)| [*a, b]).collect())
    }

    #[test]
    fn a_toml_entry_is_found_in_each_of_its_forms() {
        let forms = [
            ("[mcp_servers.demo]\ncommand = 'old'\nn = 1\n", ""),
            ("[mcp_servers.demo.env]\nA = '1'\n[y]\n[mcp_servers.demo]\nn = 1\n", "[y]\n"),
            ("[mcp_servers.demo]\nn = 1\n[[mcp_servers.demo.list]]\nm = [\n2]\n", ""),
            ("[mcp_servers]\nb = {}\ndemo = { n = 1 }\n", "[mcp_servers]\nb = {}\n"),
            ("[mcp_servers]\ndemo.n = 1\nb = {}\n", "[mcp_servers]\nb = {}\n"),
            ("mcp_servers.demo.n = 1\nb = 2\n", "b = 2\n"),
            ("mcp_servers = { demo = { n = 1 }, b = {} }\n", "mcp_servers = { b = {} }\n"),
        ];
        let (before, after) = ("a.x = 1\nm = 2\na.y = 3\n# Mine\n", "# Of z\n[z]\n");
        for (form, rest) in forms {
            let old = format!("{before}{form}{after}");
            let new = Host::Codex.with_entry(&old, "demo", &stdio("new")).unwrap().unwrap();
            let entry = &::toml::from_str::<Value>(&new).unwrap()["mcp_servers"]["demo"];
            assert_eq!((&entry["command"], &entry["n"]), (&"new".into(), &1.into()), "{new}");
            let removed = Host::Codex.without_entry(&new, "demo").unwrap().unwrap();
            assert_eq!(removed, format!("{before}{rest}{after}"), "{new}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn json_gains_one_entry_and_loses_it_again(old in json_file(), command in any::<String>()) {
            let new = Host::VsCode.with_entry(&old, "demo", &stdio(&command)).unwrap().unwrap();
            prop_assert!(only_adds(&old, &new), "{new:?}");
            prop_assert_eq!(&read_json(&new)["servers"]["demo"]["command"], &command);
            prop_assert_eq!(Host::VsCode.with_entry(&new, "demo", &stdio(&command)).unwrap(), None);
            let alone = read_json(&Host::VsCode.without_entry(&new, "other").unwrap().unwrap());
            prop_assert_eq!(&alone["servers"], &serde_json::json!({ "demo": read_json(&new)["servers"]["demo"] }));
            prop_assert_eq!(Host::VsCode.without_entry(&new, "demo").unwrap(), Some(old), "{:?}", new);
        }

        #[test]
        fn toml_gains_one_entry_and_loses_it_again(old in toml_file(), command in any::<String>()) {
            let new = Host::Codex.with_entry(&old, "demo", &stdio(&command)).unwrap().unwrap();
            prop_assert!(only_adds(&old, &new), "{new:?}");
            let read: Value = ::toml::from_str(&new).unwrap();
            prop_assert_eq!(&read["mcp_servers"]["demo"]["command"], &command);
            prop_assert_eq!(Host::Codex.without_entry(&new, "demo").unwrap(), Some(old), "{:?}", new);
        }
    }
}
