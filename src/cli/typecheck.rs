//! The type check of the views, before a build that is to be shipped.

use anyhow::{Context, Result, ensure};

use super::print;
use crate::bundle::typecheck;
use crate::diagnostic::{Diagnostic, Severity};
use crate::project::Project;
use crate::project::config::Ui;

/// A project of the first edition is only warned.
pub fn run(project: &Project) -> Result<()> {
    if project.config.ui == Ui::None {
        return Ok(());
    }
    let Some(mut command) = typecheck::command(project) else {
        print::diagnostic(
            &Diagnostic::warning("the views' types were not checked")
                .help("that needs Node, the npm package `typescript` and a `tsconfig.json`"),
        );
        return Ok(());
    };
    let output = command.output().context("cannot run `tsc`")?;
    if output.status.success() {
        print::status("Checked", "the views' types");
        return Ok(());
    }
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let diagnostics = typecheck::diagnostics(project, &text);
    let count = print::count(diagnostics.len(), "type error");
    let is_strict = project.config.is_strict();
    let severity = if is_strict { Severity::Error } else { Severity::Warning };
    for diagnostic in diagnostics {
        print::diagnostic(&Diagnostic { severity, ..diagnostic });
    }
    ensure!(!is_strict, "stopped by {count}; `dist` is as it was");
    Ok(())
}
