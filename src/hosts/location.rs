//! Where each host keeps its configuration.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Host;

/// What a path depends on. It is a value so that the paths of every system can be tested on one.
struct Machine<'a> {
    os: &'a str,
    home: PathBuf,
    variable: &'a dyn Fn(&str) -> Option<PathBuf>,
}

impl Host {
    /// The file that applies in every folder.
    pub fn user_file(self) -> Result<PathBuf> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home =
            home.context("cannot find your home folder; set `HOME`, or on Windows `USERPROFILE`")?;
        let variable =
            |name: &str| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        Ok(Machine { os: consts::OS, home, variable: &variable }.user_file(self))
    }

    /// The file that applies in the folder `root`, if the host reads one.
    pub fn project_file(self, root: &Path) -> Option<PathBuf> {
        Some(match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => root.join(".mcp.json"),
            Self::Cursor => root.join(".cursor").join("mcp.json"),
            Self::VsCode => root.join(".vscode").join("mcp.json"),
            Self::Codex => root.join(".codex").join("config.toml"),
            Self::Gemini => root.join(".gemini").join("settings.json"),
            Self::Opencode => opencode_file(root),
        })
    }
}

impl Machine<'_> {
    fn user_file(&self, host: Host) -> PathBuf {
        let home = &self.home;
        match host {
            Host::ClaudeDesktop => self.claude_desktop().join("claude_desktop_config.json"),
            Host::ClaudeCode => self.folder("CLAUDE_CONFIG_DIR", &[]).join(".claude.json"),
            Host::Cursor => home.join(".cursor").join("mcp.json"),
            Host::VsCode => self.applications().join("Code").join("User").join("mcp.json"),
            Host::Codex => self.folder("CODEX_HOME", &[".codex"]).join("config.toml"),
            Host::Gemini => {
                self.folder("GEMINI_CLI_HOME", &[]).join(".gemini").join("settings.json")
            }
            Host::Opencode => {
                opencode_file(&self.folder("XDG_CONFIG_HOME", &[".config"]).join("opencode"))
            }
        }
    }

    /// The folder that `variable` names, else the one at `default` below the home folder.
    fn folder(&self, variable: &str, default: &[&str]) -> PathBuf {
        (self.variable)(variable)
            .unwrap_or_else(|| default.iter().fold(self.home.clone(), |path, it| path.join(it)))
    }

    fn applications(&self) -> PathBuf {
        match self.os {
            "macos" => self.home.join("Library").join("Application Support"),
            "windows" => self.folder("APPDATA", &["AppData", "Roaming"]),
            _ => self.folder("XDG_CONFIG_HOME", &[".config"]),
        }
    }

    /// Windows gives the Store's build a private copy of `%APPDATA%`, which it reads first.
    fn claude_desktop(&self) -> PathBuf {
        let packages = self.folder("LOCALAPPDATA", &["AppData", "Local"]).join("Packages");
        let packages = (self.os == "windows").then(|| fs::read_dir(packages).ok()).flatten();
        (packages.into_iter().flatten().flatten())
            .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
            .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
            .find(|folder| folder.is_dir())
            .unwrap_or_else(|| self.applications().join("Claude"))
    }
}

fn opencode_file(folder: &Path) -> PathBuf {
    let commented = folder.join("opencode.jsonc");
    if commented.is_file() { commented } else { folder.join("opencode.json") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_own_folder_for_applications() {
        let home = tempfile::tempdir().unwrap();
        let file = |os, host| {
            let machine = Machine { os, home: home.path().to_owned(), variable: &|_| None };
            crate::project::relative(home.path(), &machine.user_file(host))
        };
        assert_eq!(file("linux", Host::VsCode), ".config/Code/User/mcp.json");
        assert_eq!(file("macos", Host::VsCode), "Library/Application Support/Code/User/mcp.json");
        assert_eq!(file("windows", Host::Opencode), ".config/opencode/opencode.json");

        let claude = || file("windows", Host::ClaudeDesktop);
        assert_eq!(claude(), "AppData/Roaming/Claude/claude_desktop_config.json");
        let private = "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude";
        fs::create_dir_all(home.path().join(private)).unwrap();
        assert_eq!(claude(), format!("{private}/claude_desktop_config.json"));
    }
}
