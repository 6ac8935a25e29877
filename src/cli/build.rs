//! `chapplin build`.

use std::ffi::OsString;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;

use super::{generate, packages, print, usage_error};
use crate::project::Project;
use crate::project::cargo::Package;

/// Build one binary, dist/<package name>, with the views inside
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin build
  chapplin build -- --locked --target x86_64-unknown-linux-musl")]
pub struct Args {
    /// For `cargo build`, which gets `--release` unless these name a profile
    #[arg(last = true)]
    cargo_args: Vec<OsString>,
}

pub fn run(project: &Project, args: &Args) -> Result<()> {
    if args.has("--message-format") {
        bail!(usage_error(
            "build",
            "`--message-format` cannot be passed on: the binary is found in cargo's messages"
        ));
    }
    packages::install_missing(project)?;
    // Before cargo is asked anything, since it cannot read the project without the runtime's copy.
    generate::run(project, &generate::Args::default())?;
    let package = Package::locate(project)?;
    let executable = compile(&package, args)?;

    let mut path = project.root.join("dist").join(&package.name);
    path.set_extension(executable.extension().unwrap_or_default());
    let name = project.relative(&path);
    let bytes = place(&executable, &path).with_context(|| format!("cannot write `{name}`"))?;
    print::status("Built", format_args!("{name} ({})", print::size(bytes)));
    Ok(())
}

impl Args {
    fn has(&self, flag: &str) -> bool {
        self.cargo_args.iter().any(|arg| arg.to_string_lossy().split('=').next() == Some(flag))
    }
}

/// Cargo keeps the terminal, so its progress and its errors look as they always do.
fn compile(package: &Package, args: &Args) -> Result<PathBuf> {
    let mut command = package.build_command();
    command.arg("--message-format=json-render-diagnostics");
    if !["--profile", "--release", "-r"].iter().any(|flag| args.has(flag)) {
        command.arg("--release");
    }
    command.args(&args.cargo_args).env("CHAPPLIN_EMBED_VIEWS", "1");
    let mut cargo = command.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
    let output = BufReader::new(cargo.stdout.take().context("cannot read cargo's output")?);
    let mut executables = Vec::new();
    for message in Message::parse_stream(output).map_while(Result::ok) {
        if let Message::CompilerArtifact(artifact) = message {
            executables.extend(package.executable(&artifact));
        }
    }
    if !cargo.wait()?.success() {
        bail!("cargo could not build `{}`; `dist` is as it was", package.binary);
    }
    match <[PathBuf; 1]>::try_from(executables) {
        Ok([executable]) => Ok(executable),
        Err(executables) => bail!(
            "cargo built {} for `{}`, and `dist` takes one; build for one target at a time",
            print::count(executables.len(), "executable"),
            package.binary
        ),
    }
}

/// Copies beside the place and then renames, which also replaces a binary that is running.
fn place(executable: &Path, path: &Path) -> Result<u64> {
    let folder = path.parent().context("it has no folder")?;
    std::fs::create_dir_all(folder)?;
    let staged = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    let bytes = std::fs::copy(executable, &staged)?;
    staged.persist(path)?;
    Ok(bytes)
}
