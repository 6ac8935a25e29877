//! Building the server. This is all that knows of cargo's output, so a faster route can go here.
//!
//! The command and its environment are plain `cargo build`'s in all that cargo fingerprints, so
//! neither rebuilds the other's work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{CompilerMessage, Message, PackageId, Target};
use futures::StreamExt;

use super::event::plain;
use super::process::{Group, lines};
use super::{Problem, Progress};
use crate::diagnostic::Severity;
use crate::project::cargo::Package;

#[derive(Debug, Default)]
pub struct Compiled {
    /// `None` if the build failed.
    pub executable: Option<PathBuf>,
    pub problems: Vec<Problem>,
    /// The source folder of each local crate.
    pub source_folders: BTreeSet<PathBuf>,
    /// The files that the build read, and the folders that build scripts depend on.
    pub inputs: BTreeSet<PathBuf>,
}

/// Dropping the future stops the build.
pub async fn compile(package: &Package, progress: impl Fn(Progress)) -> Result<Compiled> {
    let mut command = package.build_command();
    command
        .args(["--message-format=json-diagnostic-rendered-ansi"])
        .args(["--color=always"])
        // Cargo tells how many units there are only in its progress bar.
        .env("CARGO_TERM_PROGRESS_WHEN", "always")
        .env("CARGO_TERM_PROGRESS_WIDTH", "200");
    let (mut group, pipes) = Group::spawn(command).context("cannot run cargo")?;

    let mut compiled = Compiled::default();
    let mut text = Vec::new();
    let messages = lines(pipes.stdout, usize::MAX).for_each(|line| {
        // A procedural macro may print anything in between.
        if let Ok(message) = serde_json::from_str(&line) {
            compiled.read(package, message);
        }
        async {}
    });
    let remarks = lines(pipes.stderr, 16 * 1024).for_each(|line| {
        match progress_in(&plain(&line)) {
            Some(step) => progress(step),
            None => text.push(line),
        }
        async {}
    });
    tokio::join!(messages, remarks);

    if !group.wait().await?.success() {
        compiled.executable = None;
    }
    match &compiled.executable {
        Some(executable) => {
            let text = std::fs::read_to_string(executable.with_extension("d"));
            let paths = dependencies_in(&text.unwrap_or_default());
            (compiled.inputs).extend(paths.iter().map(|path| package.root.join(path)));
        }
        None if compiled.problems.iter().any(Problem::is_error) => {}
        None => compiled.problems.push(cargo_failure(&text)),
    }
    Ok(compiled)
}

impl Compiled {
    fn read(&mut self, package: &Package, message: Message) {
        match message {
            Message::CompilerArtifact(artifact) => {
                if self.note_crate(&artifact.package_id, &artifact.target) {
                    self.inputs.insert(artifact.manifest_path.clone().into());
                }
                self.executable = package.executable(&artifact).or(self.executable.take());
            }
            Message::CompilerMessage(message) => {
                self.note_crate(&message.package_id, &message.target);
                let problem = problem(package, message).filter(|it| !self.problems.contains(it));
                self.problems.extend(problem);
            }
            _ => {}
        }
    }

    /// Returns whether the crate is local, and so can change.
    fn note_crate(&mut self, id: &PackageId, target: &Target) -> bool {
        let local = id.repr.starts_with("path+");
        if local && target.is_custom_build() {
            self.inputs.insert(target.src_path.clone().into());
        } else if local {
            (self.source_folders).extend(target.src_path.parent().map(PathBuf::from));
        }
        local
    }
}

fn problem(package: &Package, message: CompilerMessage) -> Option<Problem> {
    let message = message.message;
    let severity = match message.level {
        DiagnosticLevel::Error | DiagnosticLevel::Ice => Severity::Error,
        DiagnosticLevel::Warning => Severity::Warning,
        _ => return None,
    };
    let rendered = message.rendered.as_ref().unwrap_or(&message.message);
    let mut problem = Problem::foreign(severity, message.message.clone(), rendered);
    if let Some(span) = message.spans.iter().find(|span| span.is_primary) {
        let workspace: &Path = package.metadata.workspace_root.as_ref();
        let path = workspace.join(&span.file_name);
        let path = dunce::canonicalize(&path).unwrap_or(path);
        let file = crate::project::relative(&package.root, &path);
        // rustc names a definition by the way it is mounted: `src/../.chapplin/../tools/a.rs`.
        problem.rendered = problem.rendered.replace(&span.file_name, &file);
        problem.styled = problem.styled.replace(&span.file_name, &file);
        problem.file = Some(file);
        problem.line = Some(span.line_start);
        problem.column = Some(span.column_start);
    }
    Some(problem)
}

/// A failure that is cargo's own: a manifest, a download, a build script.
fn cargo_failure(lines: &[String]) -> Problem {
    let first = lines.iter().position(|it| plain(it).starts_with("error"));
    let lines = &lines[first.unwrap_or(0)..];
    let Some(title) = lines.first().map(|line| plain(line)) else {
        let message = "cargo ended without building the server";
        return Problem::foreign(
            Severity::Error,
            message.into(),
            &format!("error: {message}"),
        );
    };
    let message = title.trim_start_matches("error: ").to_owned();
    Problem::foreign(Severity::Error, message, &lines.join("\n"))
}

/// Reads `Building [==>  ] 12/98: serde, tokio`, and the lines that explain a wait before it.
fn progress_in(line: &str) -> Option<Progress> {
    let line = line.trim();
    let Some(bar) = line.strip_prefix("Building [") else {
        let waits = ["Blocking ", "Updating ", "Downloading ", "Downloaded "];
        let waiting = waits.iter().any(|verb| line.starts_with(verb));
        return waiting.then(|| Progress::of(line));
    };
    let (_, counts) = bar.split_once("] ")?;
    let (counts, names) = counts.split_once(':').unwrap_or((counts, ""));
    let (done, total) = counts.split_once('/')?;
    Some(Progress {
        message: format!("Compiling {}", names.trim()).trim().to_owned(),
        done: done.parse().ok()?,
        total: total.parse().ok()?,
    })
}

/// The paths in the `.d` file that cargo writes beside an executable, where `\ ` is a space.
fn dependencies_in(text: &str) -> Vec<PathBuf> {
    let rule = text.lines().next().unwrap_or_default().replace("\\ ", "\0");
    let paths = rule.split(' ').skip(1).filter(|path| !path.is_empty());
    paths.map(|path| path.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_cargos_progress_bar() {
        let progress = progress_in("    Building [=>   ] 12/98: serde, demo(bin)   ").unwrap();
        assert_eq!(progress.message, "Compiling serde, demo(bin)");
        assert_eq!((progress.done, progress.total), (12, 98));
        assert_eq!(progress_in("   Compiling serde v1.0.0"), None);
    }

    #[test]
    fn reads_dependencies_with_spaces_and_backslashes() {
        let paths = dependencies_in("C:\\a\\ b\\x.exe: C:\\a\\ b\\main.rs /天気\\ 2/é.rs\r\n");
        assert_eq!(
            paths,
            ["C:\\a b\\main.rs", "/天気 2/é.rs"].map(PathBuf::from)
        );
    }
}
