//! `chapplin build`, and the builds that other commands start from.

use std::ffi::OsString;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;

use super::{generate, packages, print, typecheck, usage_error};
use crate::project::Project;
use crate::project::cache::BuildCache;
use crate::project::cargo::Package;

/// Starts the name of a binary that was moved out of the way while it ran.
const REPLACED_PREFIX: &str = ".replaced-";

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
    distribute(project, &args.cargo_args).map(drop)
}

/// Builds the server with its views inside, and gives its path in `dist`.
pub fn distribute(project: &Project, cargo_args: &[OsString]) -> Result<PathBuf> {
    let package = prepare(project, cargo_args)?;
    let executable = release(&package, cargo_args)?;
    let mut path = project.root.join("dist").join(&package.name);
    path.set_extension(executable.extension().unwrap_or_default());
    let name = project.relative(&path);
    let bytes = place(&executable, &path).with_context(|| format!("cannot write `{name}`"))?;
    print::status("Built", format_args!("{name} ({})", print::size(bytes)));
    Ok(path)
}

/// Builds the server with its views inside, and gives the path where cargo left it.
pub fn release(package: &Package, cargo_args: &[OsString]) -> Result<PathBuf> {
    let mut command = package.build_command();
    if !["--profile", "--release", "-r"].iter().any(|flag| has(cargo_args, flag)) {
        command.arg("--release");
    }
    command.args(cargo_args).env("CHAPPLIN_EMBED_VIEWS", "1");
    compile(package, command, "; `dist` is as it was")
}

/// Builds the server as `dev` and `cargo run` do, so that all three share one build.
pub fn debug(project: &Project, cargo_args: &[OsString]) -> Result<PathBuf> {
    let package = generate_for_cargo(project, cargo_args)?;
    let mut command = package.build_command();
    command.args(cargo_args);
    compile(&package, command, "")
}

/// Does all that comes before cargo, for a build that is to be shipped.
pub fn prepare(project: &Project, cargo_args: &[OsString]) -> Result<Package> {
    let package = generate_for_cargo(project, cargo_args)?;
    typecheck::run(project)?;
    Ok(package)
}

fn generate_for_cargo(project: &Project, cargo_args: &[OsString]) -> Result<Package> {
    if has(cargo_args, "--message-format") {
        bail!(usage_error(
            "build",
            "`--message-format` cannot be passed on: the binary is found in cargo's messages"
        ));
    }
    packages::install_missing(project)?;
    // Before cargo is asked anything, since it cannot read the project without the runtime's copy.
    generate::run(project, &generate::Args::default())?;
    Package::locate(project)
}

fn has(cargo_args: &[OsString], flag: &str) -> bool {
    cargo_args.iter().any(|arg| arg.to_string_lossy().split('=').next() == Some(flag))
}

/// Cargo keeps the terminal, so its progress and its errors look as they always do.
fn compile(
    package: &Package,
    mut command: std::process::Command,
    if_failed: &str,
) -> Result<PathBuf> {
    command.arg("--message-format=json-render-diagnostics");
    let cache = BuildCache::open(package);
    if let Some(packages) = cache.as_ref().and_then(|it| it.restore(&command)) {
        print::reused(packages);
    }
    let mut cargo = command.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
    let output = BufReader::new(cargo.stdout.take().context("cannot read cargo's output")?);
    let (mut artifacts, mut scripts) = (Vec::new(), Vec::new());
    for message in Message::parse_stream(output).map_while(Result::ok) {
        match message {
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => scripts.push(script),
            _ => {}
        }
    }
    if !cargo.wait()?.success() {
        bail!("cargo could not build `{}`{if_failed}", package.binary);
    }
    let executables: Vec<_> = artifacts.iter().filter_map(|it| package.executable(it)).collect();
    if let (Some(cache), [executable]) = (cache, &executables[..]) {
        cache.save(executable, &artifacts, &scripts);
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

/// Copies beside `path` and then renames, which also replaces a binary that a host is running.
fn place(executable: &Path, path: &Path) -> Result<u64> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let staged = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    let bytes = fs::copy(executable, &staged)?;
    match cfg!(windows) && path.is_file() {
        true => replace_running(staged, path, folder)?,
        false => staged.persist(path)?,
    }
    Ok(bytes)
}

/// Windows lets a running program's file be renamed, but neither replaced nor removed.
fn replace_running(staged: tempfile::TempPath, path: &Path, folder: &Path) -> io::Result<()> {
    let unique = staged.file_name().unwrap_or_default().display();
    let aside = folder.join(format!("{REPLACED_PREFIX}{unique}"));
    fs::rename(path, &aside)?;
    if let Err(failure) = staged.persist(path) {
        fs::rename(&aside, path)?;
        return Err(failure.error);
    }
    // One that is still running stays, until a later build.
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(REPLACED_PREFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_running_binary_is_moved_aside_and_comes_back_on_failure() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("server.exe");
        let staged = || tempfile::NamedTempFile::new_in(&folder).unwrap().into_temp_path();
        fs::write(&path, "old").unwrap();

        let missing = staged();
        fs::remove_file(&missing).unwrap();
        replace_running(missing, &path, folder.path()).unwrap_err();
        assert_eq!(fs::read(&path).unwrap(), b"old");

        fs::write(folder.path().join(".replaced-earlier"), "older").unwrap();
        let new = staged();
        fs::write(&new, "new").unwrap();
        replace_running(new, &path, folder.path()).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
