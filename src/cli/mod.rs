//! The command line: arguments, questions and all printing.

mod add;
mod add_auth;
mod build;
mod call;
mod call_log;
mod check;
mod dev;
mod docs;
mod generate;
mod import;
mod init;
mod install;
mod list;
mod new;
mod pack;
mod packages;
mod print;
mod sign_in;
mod target;
mod terminal;
mod typecheck;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::client::Interrupted;
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// MCP servers and their views, from a folder of Rust files
#[derive(Parser)]
#[command(version)]
#[command(after_help = "Examples:
  chapplin new my-server && cd my-server
  chapplin dev --open
  chapplin add tool search --ui
  chapplin build

Exit codes: 0 done, 1 the project has a problem, 2 wrong usage.")]
struct Cli {
    /// Run as if started in this folder
    #[arg(
        short = 'C',
        global = true,
        value_name = "DIR",
        default_value = ".",
        hide_default_value = true
    )]
    folder: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    New(new::Args),
    Init(init::Args),
    Add(add::Args),
    Import(import::Args),
    Gen(generate::Args),
    Dev(dev::Args),
    Build(build::Args),
    Docs(docs::Args),
    List(list::Args),
    Call(call::CallArgs),
    Read(call::ReadArgs),
    Prompt(call::PromptArgs),
    Install(install::InstallArgs),
    Uninstall(install::UninstallArgs),
    Check(check::Args),
    Pack(pack::Args),
    /// Print a shell's completion script
    #[command(after_help = "Examples:
  source <(chapplin completions bash)
  chapplin completions fish > ~/.config/fish/completions/chapplin.fish")]
    Completions {
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else {
        return ExitCode::SUCCESS;
    };
    match error.downcast::<clap::Error>() {
        Ok(usage) => usage.exit(),
        Err(error) if error.is::<Interrupted>() => {
            print::line(error);
            return Interrupted::EXIT_CODE.into();
        }
        Err(error) => print::diagnostic(&Diagnostic::from(error)),
    }
    ExitCode::FAILURE
}

fn run(cli: Cli) -> Result<()> {
    let project = || Project::open(&Project::find_root(&cli.folder)?);
    match cli.command {
        Command::New(args) => new::run(&cli.folder, args),
        Command::Init(args) => init::run(&cli.folder, &args),
        Command::Add(args) => add::run(&project()?, &args),
        Command::Import(args) => import::run(&project()?, &cli.folder, args),
        Command::Gen(args) => generate::run(&project()?, &args),
        Command::Dev(args) => dev::run(project()?, args),
        Command::Build(args) => build::run(&project()?, &args),
        Command::Docs(args) => docs::run(&args),
        Command::List(args) => list::run(&cli.folder, &args),
        Command::Call(args) => call::call(&cli.folder, &args),
        Command::Read(args) => call::read(&cli.folder, &args),
        Command::Prompt(args) => call::prompt(&cli.folder, &args),
        Command::Install(args) => install::install(&cli.folder, &args),
        Command::Uninstall(args) => install::uninstall(&cli.folder, &args),
        Command::Check(args) => check::run(&cli.folder, &args),
        Command::Pack(args) => pack::run(&project()?, &args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "chapplin", &mut script);
            print::data(String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}

/// Wrong usage that clap cannot see by itself. It is shown as clap's own, with exit code 2.
fn usage_error(subcommand: &str, message: &str) -> clap::Error {
    let mut cli = Cli::command();
    cli.build();
    match cli.find_subcommand_mut(subcommand) {
        Some(subcommand) => subcommand.error(ErrorKind::ArgumentConflict, message),
        None => cli.error(ErrorKind::ArgumentConflict, message),
    }
}
