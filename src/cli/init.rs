//! `chapplin init`.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{generate, new, packages, print, usage_error};
use crate::diagnostic::Diagnostic;
use crate::project::config::Ui;
use crate::project::npm::Manager;
use crate::project::{CONFIG_FILE, Config};
use crate::scaffold::Scaffold;
use crate::scaffold::adopt::{Step, adopt};
use crate::scaffold::existing::Crate;

/// Make the crate in this folder a project, and overwrite nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin init
  chapplin -C crates/mcp init --ui react")]
pub struct Args {
    /// What views are written in [default: none]
    #[arg(long)]
    ui: Option<Ui>,
    /// Style views with Tailwind
    #[arg(long)]
    tailwind: bool,
    /// [default: that of the nearest lock file, else the first on the PATH]
    #[arg(long, value_name = "NAME")]
    package_manager: Option<Manager>,
    /// Leave the npm packages to `chapplin dev` or `chapplin build`
    #[arg(long)]
    no_install: bool,
}

pub fn run(folder: &Path, args: &Args) -> Result<()> {
    let root = dunce::canonicalize(folder)
        .with_context(|| format!("cannot open `{}`", folder.display()))?;
    let existing = Crate::open(&root)?;
    let ui = choose_ui(&root, args.ui)?;
    if args.tailwind && ui == Ui::None {
        bail!(usage_error("init", "`--tailwind` styles views: name their framework with `--ui`"));
    }
    let scaffold = Scaffold {
        name: existing.name.clone(),
        ui,
        tailwind: args.tailwind,
        manager: args.package_manager.unwrap_or_else(|| Manager::detect(&root)),
        placement: existing.placement(),
        workflow: false,
        root,
    };
    let adoption = adopt(&scaffold, &existing)?;
    let project = new::store(&scaffold.root, &adoption.files)?;
    if !adoption.created.is_empty() {
        print::status("Created", adoption.created.join(", "));
    }
    if !adoption.dependencies.is_empty() {
        print::status("Updated", format_args!("Cargo.toml: {}", adoption.dependencies.join(", ")));
        print::status(
            "Note",
            "`cargo package` and `cargo publish` refuse the path dependency `chapplin`",
        );
    }
    new::report_placement(&scaffold);
    // Before the install, whose failure must not hide them.
    adoption.steps.iter().for_each(print_step);
    if !args.no_install && adoption.created.iter().any(|it| it == "package.json") {
        packages::install(&project, scaffold.manager)?;
        generate::run(&project, &generate::Args { is_setup: true, ..Default::default() })?;
    }
    print::line("\nNext:\n  chapplin add tool NAME\n  chapplin dev --open");
    Ok(())
}

/// A `chapplin.toml` that is already there decides.
fn choose_ui(root: &Path, asked: Option<Ui>) -> Result<Ui> {
    if !root.join(CONFIG_FILE).exists() {
        return Ok(asked.unwrap_or(Ui::None));
    }
    let configured = Config::load(root)?.ui;
    if asked.is_some_and(|asked| asked != configured) {
        bail!(
            Diagnostic::error(format!(
                "`--ui` differs from the `ui` of the existing `{CONFIG_FILE}`"
            ))
            .help("set `ui` in that file, and run `chapplin init` again; nothing was written")
        );
    }
    Ok(configured)
}

fn print_step(Step { instruction, code }: &Step) {
    print::data(format_args!("\n{instruction}\n"));
    if !code.is_empty() {
        print::data("\n");
    }
    for line in code.lines() {
        print::data(format_args!("{}\n", format!("    {line}").trim_end()));
    }
}
