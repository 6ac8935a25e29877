//! The compiler's messages, as problems.

use std::path::Path;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

use crate::dev::Problem;
use crate::diagnostic::Severity;
use crate::project::cargo::Package;

pub fn problem(package: &Package, message: &Diagnostic) -> Option<Problem> {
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
