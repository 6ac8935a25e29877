//! The generator: scan, model, check, render. It returns files as values and writes nothing.

mod check;
pub mod model;
mod render;
mod rust;
mod scan;
mod shape;
pub mod skills;
mod support;
mod types;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc;
use std::{io, mem, thread};

use anyhow::{Context, Result, anyhow};

use crate::diagnostic::{Diagnostic, has_errors};
use crate::files::Files;
use crate::project::Project;
use crate::project::crates::Crate;
pub use check::{MAX_HOST_NAME, fits_tool_name};
use model::Model;
pub use rust::is_keyword;
pub use shape::capitalized;
pub use support::{SKILLS_FOLDER, fnv1a};

/// Enough for the deepest nesting that the limits let through. Only the pages that are touched take memory.
const STACK_SIZE: usize = 256 << 20;

/// What `.chapplin/` should hold, but for the views.
#[derive(Debug, Default)]
pub struct Plan {
    pub model: Model,
    /// Empty if a diagnostic is an error.
    pub files: Files,
    /// The folder among `files` that git ignores, so that a fresh clone lacks it.
    pub ignored: Option<PathBuf>,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// The absolute path of every Rust file that was read.
    pub inputs: BTreeSet<PathBuf>,
    /// What storing `files` does that the user should hear of, such as an update of the runtimes.
    pub notices: Vec<String>,
}

pub fn plan(project: &Project) -> Result<Plan> {
    let crates = project.crates()?;
    let scanned = start_scan(project.clone(), crates.clone()).context("cannot start the scan")?;
    let inventory = support::Inventory::of(project, &crates);
    let mut plan =
        scanned.recv().map_err(|_| anyhow!("the scan failed, which is a bug in chapplin"))?;
    if !has_errors(&plan.diagnostics) {
        plan.files = render::render(project, &plan.model)?;
        support::add(project, inventory, &mut plan)?;
    }
    Ok(plan)
}

/// Each scan has a new thread, because proc-macro2 keeps all text that a thread has parsed.
fn start_scan(project: Project, crates: Vec<Crate>) -> io::Result<mpsc::Receiver<Plan>> {
    let (sender, receiver) = mpsc::channel();
    let thread = thread::Builder::new().name("scan".into());
    thread.stack_size(STACK_SIZE).spawn(move || {
        let mut program = rust::Program::new(&project);
        // Sent before `program` is dropped, so that the caller does not wait for the trees to be freed.
        let _ = sender.send(read(&mut program, crates));
    })?;
    Ok(receiver)
}

fn read(program: &mut rust::Program, crates: Vec<Crate>) -> Plan {
    let (mut model, handlers) = scan::scan(program, crates);
    types::describe(program, &mut model, &handlers);

    let mut diagnostics = mem::take(&mut program.diagnostics);
    skills::scan(program.project, &mut model, &mut diagnostics);
    diagnostics.extend(check::check(&model, &program.project.config));
    diagnostics.sort_by(|a, b| (a.position(), &a.message).cmp(&(b.position(), &b.message)));
    diagnostics.dedup();
    Plan { model, diagnostics, inputs: program.inputs.drain(..).collect(), ..Plan::default() }
}
