//! `chapplin check`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::print;
use super::target::Target;
use super::terminal::Elicitation;
use crate::check::{self, Directory, Locator, Options, Release, Survey};
use crate::codegen;
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// Say what hosts would refuse, and what a release would break
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin check
  chapplin check --for claude
  chapplin check --against released.json    saved by `chapplin list --json`
  chapplin check --url https://example.com/mcp")]
pub struct Args {
    /// Also check what this host's directory requires of a listed server
    #[arg(long = "for", value_name = "HOST")]
    directory: Option<Directory>,
    /// Also say what would break a client or a view of this earlier `list --json`
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(folder: &Path, args: &Args) -> Result<()> {
    let release = args.against.as_deref().map(|file| read_release(folder, file)).transpose()?;
    let release = release.as_ref();
    let take = |client: &mut _| Survey::take(client, release);
    let survey = args.target.with_client(folder, Elicitation::Unavailable, take)?;
    let (locator, public_url) = match &args.target.url {
        // A server that is tried at a local address has another URL in public.
        Some(url) => {
            (Locator::default(), Some(url.to_string()).filter(|it| it.starts_with("https:")))
        }
        None => {
            let project = Project::open(&Project::find_root(folder)?)?;
            let (model, url) = (codegen::plan(&project)?.model, project.config.pack.url.clone());
            (Locator::new(project, model), url)
        }
    };
    let options = Options { directory: args.directory, release, public_url: public_url.as_deref() };
    let mut diagnostics = check::check(&survey, &options, &locator);
    for diagnostic in &mut diagnostics {
        for text in diagnostic.notes.iter_mut().chain([&mut diagnostic.message]) {
            *text = print::printable(text);
        }
        print::diagnostic(diagnostic);
    }
    for change in release.iter().flat_map(|release| release.late_changes(&survey)) {
        print::status("Changed", print::printable(&change));
    }

    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let warnings = diagnostics.len() - errors;
    let found =
        format!("{} and {}", print::count(errors, "error"), print::count(warnings, "warning"));
    if errors > 0 || (args.deny_warnings && warnings > 0) {
        bail!("found {found}");
    }
    print::status(
        "Checked",
        format_args!("{}: {found}", print::count(survey.listing.tools.len(), "tool")),
    );
    args.directory.iter().for_each(|directory| print::line(directory.left_to_you()));
    Ok(())
}

fn read_release(folder: &Path, file: &Path) -> Result<Release> {
    let name = file.display().to_string();
    let bytes = fs::read(folder.join(file)).map_err(|error| {
        Diagnostic::error(format!("cannot read `{name}`: {error}")).help(Release::HOW_TO_SAVE)
    })?;
    Release::parse(&name, &bytes)
}
