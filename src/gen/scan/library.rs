//! What a crate of definitions needs before a server can offer it.

use std::path::{Path, PathBuf};

use crate::codegen::rust::{ModuleId, Program};
use crate::diagnostic::Diagnostic;
use crate::project::Project;
use crate::project::crates::Crate;
use crate::project::manifest::Manifest;

/// The module that the crate's `register.rs` will be, unless the crate cannot be used.
pub fn register(program: &mut Program, dependency: &Crate) -> Option<ModuleId> {
    program.diagnostics.extend(other_runtime(program.project, dependency));
    let register = program.register_of_dependency(&dependency.name);
    if register.is_none() {
        let error = Diagnostic::error(format!("the crate `{}` has no library", dependency.name))
            .in_file(dependency.join("Cargo.toml"))
            .help(
                "write its `src/lib.rs`: `#[path = \"../.chapplin/register.rs\"] mod register; pub use register::*;`",
            );
        program.diagnostics.push(error);
    }
    register
}

/// Cargo refuses two copies of the runtime in one build, and its message does not say what to do.
fn other_runtime(project: &Project, dependency: &Crate) -> Option<Diagnostic> {
    let ours = runtime_of(&project.root)?;
    let theirs = runtime_of(&project.path(&dependency.folder))?;
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    (real(&ours) != real(&theirs)).then(|| {
        let theirs = project.relative(&theirs);
        Diagnostic::error(format!(
            "the crate `{}` uses another copy of the runtime",
            dependency.name
        ))
        .in_file(dependency.join("Cargo.toml"))
        .note(format!("it has `{theirs}`, and this server `{}`", project.relative(&ours)))
        .help(format!(
            "write `chapplin = {{ path = {theirs:?} }}` in this server's Cargo.toml; \
                 the members of a Cargo workspace share one copy from the start"
        ))
    })
}

fn runtime_of(folder: &Path) -> Option<PathBuf> {
    Manifest::read(folder, folder).ok()??.path_dependency("chapplin").ok()?
}
