//! `chapplin gen`.

use anyhow::{Result, bail};

use super::print;
use crate::bundle::Bundler;
use crate::codegen::model::Kind;
use crate::codegen::{self, Plan};
use crate::diagnostic::Diagnostic;
use crate::files::Change;
use crate::project::{OUTPUT_FOLDER, Project, wiring};

/// Write .chapplin/: the register module, the TypeScript types and the views
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:
  chapplin gen                          after adding, renaming or removing a file
  chapplin gen --check --deny-warnings  in CI")]
pub struct Args {
    /// Write nothing; print a diff and exit 1 if the committed files are stale. Needs no Node
    #[arg(long)]
    pub check: bool,
    /// Leave the views as they are. Needs no Node
    #[arg(long)]
    pub no_bundle: bool,
    /// Write only .chapplin/client, which tsc reads and git ignores. Needs no Node
    #[arg(long, conflicts_with = "check")]
    pub client_only: bool,
    /// Fail on a warning too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Set by `new` and `init`, which report for themselves what is not wired up.
    #[arg(skip)]
    pub is_setup: bool,
}

pub fn run(project: &Project, args: &Args) -> Result<()> {
    let mut plan = codegen::plan(project)?;
    report(&plan.diagnostics, args)?;
    if !args.is_setup {
        let has_views = plan.model.definitions.iter().any(|it| it.view.is_some());
        let warnings = wiring::warnings(project, has_views);
        match project.config.is_strict() {
            true => report(&warnings, args)?,
            // Shown, but not counted by `--deny-warnings`, which an edition 1 project used to pass.
            false => warnings.iter().for_each(print::diagnostic),
        }
    }
    if args.check {
        return check(project, &plan);
    }
    if args.client_only {
        plan.files.keep_only(&project.output_folder().join("client"));
        let changed = print::count(plan.files.store()?.len(), "file");
        print::status("Generated", format_args!("`{OUTPUT_FOLDER}/client` ({changed} changed)"));
        return Ok(());
    }
    let mut views = Vec::new();
    if !args.no_bundle {
        let bundle = Bundler::default().bundle(project, &plan)?;
        bundle.advice.iter().for_each(print::diagnostic);
        report(&bundle.diagnostics, args)?;
        plan.files.extend(bundle.files);
        views = bundle.views;
    }
    let changed = plan.files.store()?.len();

    for notice in &plan.notices {
        print::status("Updated", notice);
    }
    for view in views {
        let verb = if view.rebuilt { "Bundled" } else { "Fresh" };
        print::status(
            verb,
            format_args!("{} ({})", view.path_name, print::size(view.bytes as u64)),
        );
    }
    let changed = if changed == 0 { "nothing".to_owned() } else { print::count(changed, "file") };
    print::status("Generated", format_args!("{} ({changed} changed)", summary(&plan)));
    Ok(())
}

/// Prints the diagnostics, and fails if they stop the run.
fn report(diagnostics: &[Diagnostic], args: &Args) -> Result<()> {
    diagnostics.iter().for_each(print::diagnostic);
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    if errors > 0 {
        bail!("stopped by {}; nothing was written", print::count(errors, "error"));
    }
    if args.deny_warnings && !diagnostics.is_empty() {
        bail!(
            "stopped by {} and `--deny-warnings`; nothing was written",
            print::count(diagnostics.len(), "warning")
        );
    }
    Ok(())
}

fn check(project: &Project, plan: &Plan) -> Result<()> {
    let mut changes = plan.files.changes()?;
    changes.retain(|change| !plan.ignored.as_ref().is_some_and(|it| change.path.starts_with(it)));
    if changes.is_empty() {
        print::status(
            "Checked",
            format_args!("{}: `{OUTPUT_FOLDER}` is up to date", summary(plan)),
        );
        return Ok(());
    }
    for change in &changes {
        print::data(diff(project, change));
    }
    bail!(
        Diagnostic::error(format!(
            "`{OUTPUT_FOLDER}` is out of date in {}",
            print::count(changes.len(), "file")
        ))
        .help("run `chapplin gen` and commit the result")
    )
}

fn diff(project: &Project, change: &Change) -> String {
    let path = project.relative(&change.path);
    let side = |prefix: &str, bytes: Option<&[u8]>| match bytes {
        Some(bytes) => {
            (format!("{prefix}/{path}"), String::from_utf8_lossy(bytes).replace("\r\n", "\n"))
        }
        None => ("/dev/null".to_owned(), String::new()),
    };
    let (old_name, old) = side("a", change.old.as_deref());
    let (new_name, new) = side("b", change.new);
    similar::TextDiff::from_lines(&old, &new)
        .unified_diff()
        .header(&old_name, &new_name)
        .to_string()
}

fn summary(plan: &Plan) -> String {
    let count = |kind, noun| {
        print::count(plan.model.definitions.iter().filter(|it| it.kind == kind).count(), noun)
    };
    format!(
        "{}, {}, {}",
        count(Kind::Tool, "tool"),
        count(Kind::Resource, "resource"),
        count(Kind::Prompt, "prompt")
    )
}
