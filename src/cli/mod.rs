//! The command line: arguments, questions and all printing.

mod dev;
mod generate;
mod print;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// MCP servers and their views, from a folder of Rust files.
#[derive(Parser)]
#[command(version)]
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
    Gen(generate::Args),
    Dev(dev::Args),
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            print::diagnostic(&Diagnostic::from(error));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let project = || Project::open(&Project::find_root(&cli.folder)?);
    match cli.command {
        Command::Gen(args) => generate::run(&project()?, &args),
        Command::Dev(args) => dev::run(project()?, args),
    }
}
