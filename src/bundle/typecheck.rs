//! The project's own `tsc`, and its messages as diagnostics. esbuild only strips types.

use std::fs;
use std::process::{Command, Stdio};

use super::position::word_at;
use crate::diagnostic::{Diagnostic, Source};
use crate::project::Project;

/// `None` if the project has no `tsconfig.json`, or TypeScript or Node is not installed.
pub fn command(project: &Project) -> Option<Command> {
    let config = Some(project.root.join("tsconfig.json")).filter(|it| it.is_file())?;
    let mut scripts = project.root.ancestors().map(|it| it.join("node_modules/typescript/bin/tsc"));
    let mut command = Command::new(which::which("node").ok()?);
    command.arg(scripts.find(|script| script.is_file())?);
    command.args(["--noEmit", "--pretty", "false", "--project"]).arg(config);
    command.current_dir(&project.root).stdin(Stdio::null());
    Some(command)
}

/// The warnings for what a failed run of [`command`] printed. There is always at least one.
pub fn diagnostics(project: &Project, output: &str) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for line in output.lines() {
        match (line.strip_prefix("  "), diagnostics.last_mut()) {
            (Some(detail), Some(last)) => last.notes.push(detail.trim().to_owned()),
            _ => diagnostics.extend(diagnostic(project, line)),
        }
    }
    if diagnostics.is_empty() {
        diagnostics
            .push(Diagnostic::warning("`tsc` could not check the views").note(output.trim()));
    }
    diagnostics
}

/// Reads `tools/a.tsx(3,7): error TS2322: Type …`, whose location may be missing.
fn diagnostic(project: &Project, line: &str) -> Option<Diagnostic> {
    let (location, rest) = line.split_once("error TS")?;
    let (code, message) = rest.split_once(": ")?;
    let diagnostic = Diagnostic::warning(format!("type error: {message} (TS{code})"));
    let place = || {
        let (file, position) = location.strip_suffix("): ")?.rsplit_once('(')?;
        let (line, column) = position.split_once(',')?;
        let source = Source::new(file, &fs::read_to_string(project.root.join(file)).ok()?);
        Some(word_at(&source, line.parse().ok()?, column.parse().ok()?))
    };
    Some(match place() {
        Some(place) => diagnostic.at(place, ""),
        None => diagnostic,
    })
}
