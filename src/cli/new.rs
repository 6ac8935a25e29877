//! `chapplin new`.

use std::io::{ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use dialoguer::theme::ColorfulTheme;

use super::{generate, packages, print, usage_error};
use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::project::config::Ui;
use crate::project::manifest::normalize;
use crate::project::npm::Manager;
use crate::project::{Project, relative};
use crate::scaffold::{self, Placement, Scaffold};

/// Start a project: scaffold it, install its npm packages and generate
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin new my-server
  chapplin new my-server --ui react --tailwind
  chapplin new crates/mcp --ui none --name shop-mcp")]
pub struct Args {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    path: PathBuf,
    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// What views are written in [default: preact]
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
    /// Do not start a git repository
    #[arg(long)]
    no_git: bool,
}

pub fn run(start: &Path, args: Args) -> Result<()> {
    if args.tailwind && args.ui == Some(Ui::None) {
        bail!(usage_error("new", "`--tailwind` styles views, and `--ui none` has none"));
    }
    let here =
        dunce::canonicalize(start).with_context(|| format!("cannot open `{}`", start.display()))?;
    let root = resolve(&here.join(&args.path));
    let shown = args.path.to_string_lossy();
    let folder_name = root.file_name().unwrap_or_default().to_string_lossy();
    let name = args.name.clone().unwrap_or_else(|| folder_name.into_owned());
    scaffold::name::check(&name).map_err(|refusal| *refusal)?;
    ensure_empty(&root, &shown)?;

    let in_repository = root.ancestors().skip(1).any(|folder| folder.join(".git").exists());
    let (ui, tailwind) = choose_views(&args)?;
    let scaffold = Scaffold {
        name,
        ui,
        tailwind,
        manager: args.package_manager.unwrap_or_else(|| Manager::detect(&root)),
        placement: Placement::of(&root)?,
        workflow: !in_repository,
        root,
    };
    let project = store(&scaffold.root, &scaffold.files()?)?;
    print::status("Created", format_args!("`{}` in {shown}", scaffold.name));
    report_placement(&scaffold);
    if !args.no_git && !in_repository {
        start_repository(&scaffold.root);
    }
    if scaffold.has_views() && !args.no_install {
        packages::install(&project, scaffold.manager)?;
        generate::run(&project, &generate::Args::default())?;
    }

    print::line("\nNext:");
    if scaffold.root != std::env::current_dir().unwrap_or_default() {
        let folder = if start == Path::new(".") { args.path } else { start.join(args.path) };
        print::line(format_args!("  cd {}", shell_word(&folder.to_string_lossy())));
    }
    print::line("  chapplin dev --open");
    Ok(())
}

/// Writes a project's files and generates. If either fails, as on a full disk, nothing is left.
pub(super) fn store(root: &Path, files: &Files) -> Result<Project> {
    let written = files.begin()?;
    let project = Project::open(root)?;
    let args = generate::Args { no_bundle: true, is_setup: true, ..Default::default() };
    generate::run(&project, &args)?;
    written.commit();
    Ok(project)
}

/// The real path of a folder that may not exist yet.
fn resolve(path: &Path) -> PathBuf {
    let real = path
        .ancestors()
        .find_map(|part| Some(dunce::canonicalize(part).ok()?.join(path.strip_prefix(part).ok()?)));
    normalize(real.as_deref().unwrap_or(path))
}

/// A fresh clone of an empty repository counts as empty.
fn ensure_empty(root: &Path, shown: &str) -> Result<()> {
    let problem = match std::fs::read_dir(root) {
        Ok(entries) => match entries.flatten().all(|entry| entry.file_name() == ".git") {
            true => return Ok(()),
            false => format!("`{shown}` is not empty"),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(_) if root.is_file() => format!("`{shown}` is a file"),
        Err(error) => format!("cannot use `{shown}`: {error}"),
    };
    let help = match root.join("Cargo.toml").is_file() {
        true => "run `chapplin init` there to use the existing crate; nothing was written",
        false => "name a new or empty folder; nothing was written",
    };
    bail!(Diagnostic::error(problem).help(help))
}

/// Asks on a terminal. Tailwind is a follow-up question, since no flag can say no to it.
fn choose_views(args: &Args) -> Result<(Ui, bool)> {
    if args.ui.is_some() || !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Ok((args.ui.unwrap_or_default(), args.tailwind));
    }
    let theme = ColorfulTheme::default();
    let choices: Vec<Ui> = Ui::value_variants()
        .iter()
        .copied()
        .filter(|ui| !args.tailwind || *ui != Ui::None)
        .collect();
    let labels = choices.iter().map(|ui| match ui {
        Ui::Preact => "Preact",
        Ui::React => "React",
        Ui::Solid => "Solid",
        Ui::Hono => "Hono",
        Ui::None => "No views (needs no Node)",
    });
    let question = dialoguer::Select::with_theme(&theme).with_prompt("Write views in");
    let ui = choices[question.items(labels).default(0).interact()?];
    if ui == Ui::None || args.tailwind {
        return Ok((ui, args.tailwind));
    }
    let question = dialoguer::Confirm::with_theme(&theme).with_prompt("Style them with Tailwind?");
    Ok((ui, question.default(false).interact()?))
}

pub(super) fn report_placement(scaffold: &Scaffold) {
    match &scaffold.placement {
        Placement::NoWorkspace => {}
        Placement::Member(workspace) => print::status(
            "Joined",
            format_args!(
                "the workspace in {}, whose members share one runtime in its `.chapplin`",
                workspace.display()
            ),
        ),
        Placement::Apart(workspace) => print::status(
            "Standalone",
            format_args!(
                "from the workspace in {}, whose `members` do not list `{}`",
                workspace.display(),
                relative(workspace, &scaffold.root)
            ),
        ),
    }
}

fn start_repository(root: &Path) {
    let mut git = Command::new("git");
    git.args(["init", "--quiet"]).current_dir(root).stdin(Stdio::null());
    if !git.output().is_ok_and(|output| output.status.success()) {
        print::diagnostic(&Diagnostic::warning(
            "`git init` failed, so the project has no repository yet",
        ));
    }
}

/// Quotes a path for a line that the user will paste into a shell.
fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
        text.to_owned()
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
