//! The shortcut for an edit of the server's own crate: run the rustc command that cargo last ran,
//! without cargo's check of every dependency.
//!
//! The command is cargo's to the letter, linker included, so the executable is the one that cargo
//! would make, and the two share one incremental cache. It is used only while every other input of
//! cargo's is unchanged.

mod invocation;
mod record;
mod script;
mod stamp;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cargo_metadata::diagnostic::Diagnostic;
use futures::StreamExt;

use self::invocation::Invocation;
use self::script::Script;
use self::stamp::Stamp;
use super::dep_info::DepInfo;
use super::{Compiled, message};
use crate::dev::Progress;
use crate::dev::process::{Group, lines};
use crate::project::cargo::Package;

/// It relies on a POSIX shell's quoting, and on cargo's file names on Linux.
pub const SUPPORTED: bool = cfg!(target_os = "linux");

pub struct Recipe {
    script: Option<Script>,
    rustc: Invocation,
    /// Where rustc writes the executable, and cargo's record of what that was built from.
    output: PathBuf,
    fingerprint: PathBuf,
    /// Where the executable is moved: beside cargo's, for a server that finds files from its own path.
    executable: PathBuf,
    /// All else that cargo's build depends on or has made. The recipe holds while none of it changes.
    guarded: Vec<PathBuf>,
    stamp: Stamp,
    /// Cargo's lock on the build folder, where rustc writes its objects and `dep_info`.
    lock: PathBuf,
    dep_info: PathBuf,
    /// What the other crates add to each result.
    base: Compiled,
}

impl Recipe {
    /// `None` if cargo would do something else by now. An error means that the shortcut itself has failed.
    pub async fn replay(
        &self,
        package: &Package,
        progress: impl Fn(Progress),
    ) -> Result<Option<Compiled>> {
        // `cargo clean` removes the lock file; cargo must then build.
        let Ok(lock) = File::open(&self.lock) else {
            return Ok(None);
        };
        acquire(&lock, progress).await?;
        if Stamp::of(&self.guarded) != Some(self.stamp) {
            return Ok(None);
        }
        if let Some(script) = &self.script
            && !script.prints_the_same(&package.root).await
        {
            return Ok(None);
        }
        self.run_rustc(package).await.map(Some)
    }

    async fn run_rustc(&self, package: &Package) -> Result<Compiled> {
        let workspace: &Path = package.metadata.workspace_root.as_ref();
        // Cargo empties the fingerprint before it runs rustc too, so that no output of an
        // unfinished build passes for fresh.
        fs::write(&self.fingerprint, "")?;
        // Cargo's executable is a hard link to this file, and some linkers write in place.
        let _ = fs::remove_file(&self.output);
        let (mut group, pipes) = Group::spawn(self.rustc.command(workspace))?;
        let (messages, _) = tokio::join!(
            lines(pipes.stderr, usize::MAX).collect::<Vec<_>>(),
            lines(pipes.stdout, usize::MAX).count(),
        );
        let mut compiled = self.base.clone();
        let messages =
            (messages.iter()).filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
        for diagnostic in messages.filter(|it| !is_summary(&it.message)) {
            let problem = message::problem(package, &diagnostic);
            let new = problem.filter(|it| !compiled.problems.contains(it));
            compiled.problems.extend(new);
        }
        let succeeded = group.wait().await?.success();
        // rustup adds these to cargo's environment, so they are missing from the recorded command.
        let is_rustups = |name: &str| name.starts_with("RUSTUP_") || name == "CARGO_HOME";
        let list = DepInfo::read(&self.dep_info);
        let mut unset = list.iter().flat_map(DepInfo::unset_variables);
        ensure!(!unset.any(is_rustups), "a variable is missing");
        if succeeded {
            let list = list.as_ref().context("no list of sources")?;
            compiled.inputs.extend(list.paths(workspace));
            fs::rename(&self.output, &self.executable)?;
            compiled.executable = Some(self.executable.clone());
        } else {
            let mut problems = compiled.problems.iter();
            let in_source = problems.any(|it| it.is_error() && it.file.is_some());
            ensure!(in_source, "rustc failed, and not over the source");
        }
        Ok(compiled)
    }
}

/// Waits for cargo's lock, as another cargo would.
async fn acquire(lock: &File, progress: impl Fn(Progress)) -> Result<()> {
    let mut waited = false;
    while let Err(error) = lock.try_lock() {
        if let TryLockError::Error(error) = error {
            return Err(error.into());
        }
        if !std::mem::replace(&mut waited, true) {
            progress(Progress::of("Waiting for another cargo"));
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    if waited {
        progress(Progress::of("Compiling"));
    }
    Ok(())
}

/// The counts with which rustc ends. Cargo leaves them out too.
fn is_summary(message: &str) -> bool {
    message.starts_with("aborting due to")
        || message.ends_with("warning emitted")
        || message.ends_with("warnings emitted")
}
