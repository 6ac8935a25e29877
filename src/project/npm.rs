//! The project's npm packages: which manager it uses, whether any is missing, and installing them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Project;
use crate::diagnostic::{Diagnostic, Place, Source};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageJson {
    #[serde(default)]
    dependencies: BTreeMap<String, IgnoredAny>,
    #[serde(default)]
    dev_dependencies: BTreeMap<String, IgnoredAny>,
}

impl Manager {
    const ALL: [Self; 4] = [Self::Npm, Self::Pnpm, Self::Yarn, Self::Bun];

    /// By the nearest lock file, else the manager that started us, else the first on the `PATH`.
    pub fn detect(folder: &Path) -> Self {
        let first = |test: &dyn Fn(Self) -> bool| Self::ALL.into_iter().find(|it| test(*it));
        let locked = |folder: &Path| {
            first(&|it| it.lock_files().iter().any(|file| folder.join(file).is_file()))
        };
        let agent = std::env::var("npm_config_user_agent").unwrap_or_default();
        (folder.ancestors().find_map(locked))
            .or_else(|| first(&|it| agent.split('/').next() == Some(it.name())))
            .or_else(|| first(&|it| which::which(it.name()).is_ok()))
            .unwrap_or(Self::Npm)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
            Self::Bun => "bun",
        }
    }

    fn lock_files(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["package-lock.json"],
            Self::Pnpm => &["pnpm-lock.yaml"],
            Self::Yarn => &["yarn.lock"],
            Self::Bun => &["bun.lock", "bun.lockb"],
        }
    }

    /// The command that installs what `folder`'s `package.json` lists.
    pub fn install_command(self, folder: &Path) -> Result<Command> {
        let name = self.name();
        // On Windows the managers are `.cmd` scripts, which `Command` does not look for.
        let Ok(program) = which::which(name) else {
            bail!(
                Diagnostic::error(format!(
                    "the views need npm packages, and `{name}` is not on the PATH"
                ))
                .help(format!("install Node 20 or newer and {name}, then run `{name} install`"))
            );
        };
        let mut command = Command::new(program);
        command
            .arg("install")
            .current_dir(folder)
            // `production` would leave out esbuild and TypeScript.
            .env_remove("NODE_ENV")
            .stdin(Stdio::null());
        Ok(command)
    }

    /// Installs what `folder`'s `package.json` lists. `progress` gets each line that the manager prints.
    pub fn install(self, folder: &Path, mut progress: impl FnMut(&str)) -> Result<()> {
        let name = self.name();
        let (reader, writer) = std::io::pipe()?;
        let mut child = self
            .install_command(folder)?
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .with_context(|| format!("cannot run `{name} install`"))?;
        let mut output = String::new();
        for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            progress(line.trim());
            output.extend([&line, "\n"]);
        }
        if !child.wait()?.success() {
            bail!(
                Diagnostic::error(format!("`{name} install` failed"))
                    .note(output.trim())
                    .help(format!("fix that, then run `{name} install` in `{}`", folder.display()))
            );
        }
        Ok(())
    }
}

/// The packages in `package.json` that Node would not find from the project.
pub fn missing(project: &Project) -> Result<Vec<String>> {
    let text = match std::fs::read_to_string(project.root.join("package.json")) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        text => text.context("cannot read `package.json`")?,
    };
    let source = Source::new("package.json", &text);
    let package: PackageJson = serde_json::from_str(&source.text).map_err(|error| {
        let lines = source.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        Diagnostic::error("`package.json` is not valid")
            .at(Place::new(&source, at..at + 1), error.to_string())
    })?;
    // Yarn's Plug'n'Play keeps packages in archives, and has no `node_modules` to look in.
    let found = |name: &String| {
        (project.root.ancestors()).any(|folder| {
            folder.join("node_modules").join(name).is_dir() || folder.join(".pnp.cjs").is_file()
        })
    };
    let names = package.dependencies.into_keys().chain(package.dev_dependencies.into_keys());
    Ok(names.filter(|name| !found(name)).collect())
}
