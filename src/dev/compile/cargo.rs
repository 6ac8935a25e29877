//! Building with cargo, and reading its output.
//!
//! The command and its environment are plain `cargo build`'s in all that cargo fingerprints, so
//! neither rebuilds the other's work.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, BuildScript, Message, PackageId, Target};
use futures::StreamExt;

use super::dep_info::DepInfo;
use super::{Compiled, message};
use crate::dev::event::plain;
use crate::dev::process::{Group, lines};
use crate::dev::{Problem, Progress};
use crate::diagnostic::Severity;
use crate::project::cargo::Package;

/// Everything that one run of cargo has reported.
#[derive(Default)]
pub struct Run {
    pub compiled: Compiled,
    /// Whether it failed with no error from the compiler.
    pub cargo_failed: bool,
    /// Of every crate, whether or not it was compiled anew.
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// Each problem, with the crate that it is in.
    origins: Vec<(PackageId, Target, Problem)>,
    /// With `verbose`, the commands that it ran, in a shell's quoting.
    pub commands: Vec<String>,
}

/// Dropping the future stops the build.
pub async fn build(package: &Package, verbose: bool, progress: impl Fn(Progress)) -> Result<Run> {
    let mut command = package.build_command();
    command
        .args(["--message-format=json-diagnostic-rendered-ansi"])
        .args(["--color=always"])
        .args(verbose.then_some("-vv"))
        // Cargo tells how many units there are only in its progress bar.
        .env("CARGO_TERM_PROGRESS_WHEN", "always")
        .env("CARGO_TERM_PROGRESS_WIDTH", "200");
    let (mut group, pipes) = Group::spawn(command).context("cannot run cargo")?;

    let mut run = Run::default();
    let (mut text, mut commands) = (Vec::new(), Vec::new());
    let messages = lines(pipes.stdout, usize::MAX).for_each(|line| {
        // A procedural macro may print anything in between.
        if let Ok(message) = serde_json::from_str(&line) {
            run.read(package, message);
        }
        async {}
    });
    let log = lines(pipes.stderr, 1 << 20).for_each(|line| {
        let bare = plain(&line);
        if let Some(step) = progress_in(&bare) {
            progress(step);
        } else if let Some(command) = command_in(&bare) {
            commands.push(command.to_owned());
        } else {
            text.push(line);
        }
        async {}
    });
    tokio::join!(messages, log);
    run.commands = commands;

    let compiled = &mut run.compiled;
    if !group.wait().await?.success() {
        compiled.executable = None;
    }
    match &compiled.executable {
        Some(executable) => {
            if let Some(list) = DepInfo::read(&executable.with_extension("d")) {
                compiled.inputs.extend(list.paths(&package.root));
            }
        }
        None if compiled.problems.iter().any(Problem::is_error) => {}
        None => {
            compiled.problems.push(cargo_failure(&text));
            run.cargo_failed = true;
        }
    }
    Ok(run)
}

/// Whether the package is a folder on this machine, and so can change.
pub fn is_local(id: &PackageId) -> bool {
    id.repr.starts_with("path+")
}

impl Run {
    pub fn problems_of(&self, artifact: &Artifact) -> Vec<Problem> {
        let own = (self.origins.iter())
            .filter(|(id, target, _)| *id == artifact.package_id && *target == artifact.target);
        own.map(|(_, _, problem)| problem.clone()).collect()
    }

    fn read(&mut self, package: &Package, message: Message) {
        match message {
            Message::CompilerArtifact(artifact) => {
                if is_local(&artifact.package_id) {
                    self.note_crate(&artifact.target);
                    (self.compiled.inputs).insert(artifact.manifest_path.clone().into());
                }
                let executable = &mut self.compiled.executable;
                *executable = package.executable(&artifact).or(executable.take());
                self.artifacts.push(artifact);
            }
            Message::BuildScriptExecuted(script) => self.scripts.push(script),
            Message::CompilerMessage(reported) => {
                let local = is_local(&reported.package_id);
                if local {
                    self.note_crate(&reported.target);
                }
                // A verbose cargo passes on the warnings of every dependency.
                let problem = message::problem(package, &reported.message);
                if let Some(problem) = problem.filter(|it| local || it.is_error()) {
                    if !self.compiled.problems.contains(&problem) {
                        self.compiled.problems.push(problem.clone());
                    }
                    self.origins.push((reported.package_id, reported.target, problem));
                }
            }
            _ => {}
        }
    }

    fn note_crate(&mut self, target: &Target) {
        if target.is_custom_build() {
            self.compiled.inputs.insert(target.src_path.clone().into());
        } else {
            (self.compiled.source_folders).extend(target.src_path.parent().map(PathBuf::from));
        }
    }
}

fn command_in(line: &str) -> Option<&str> {
    line.trim().strip_prefix("Running `")?.strip_suffix('`')
}

/// A failure that is cargo's own: a manifest, a download, a build script.
fn cargo_failure(lines: &[String]) -> Problem {
    let first = lines.iter().position(|it| plain(it).starts_with("error"));
    let lines = &lines[first.unwrap_or(0)..];
    let Some(title) = lines.first().map(|line| plain(line)) else {
        let message = "cargo ended without building the server";
        return Problem::foreign(Severity::Error, message.into(), &format!("error: {message}"));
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
}
