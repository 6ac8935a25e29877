//! The shortcut for an edit of the server's own crate: run rustc as cargo last did, and link against the
//! dependencies as one shared library.
//!
//! rustc gets cargo's very arguments, but for the linker, which is no part of its incremental state.
//! So each of the two finds the other's cache warm. Cargo's executable and fingerprints are not
//! touched, and it sees the edit for itself when it next runs.

mod invocation;
mod learn;
mod link;
mod script;
mod stamp;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cargo_metadata::diagnostic::Diagnostic;
use futures::StreamExt;

use self::invocation::Invocation;
use self::link::Linker;
pub use self::link::act_as_linker;
use self::script::Script;
use self::stamp::Stamp;
use super::dep_info::DepInfo;
use super::{Compiled, message};
use crate::dev::Progress;
use crate::dev::process::{Group, lines};
use crate::project::cargo::Package;

/// The linking is written for ELF, and has run nowhere else.
pub const SUPPORTED: bool = cfg!(target_os = "linux");

pub struct Recipe {
    script: Option<Script>,
    rustc: Invocation,
    linker: Linker,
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
    pub async fn follow(
        &self,
        package: &Package,
        progress: impl Fn(Progress),
    ) -> Result<Option<Compiled>> {
        // It goes with `cargo clean`.
        let Ok(lock) = File::open(&self.lock) else {
            return Ok(None);
        };
        take(&lock, progress).await?;
        if Stamp::of(&self.guarded) != Some(self.stamp) || !self.linker.is_there() {
            return Ok(None);
        }
        if let Some(script) = &self.script
            && !script.still_agrees(&package.root).await
        {
            return Ok(None);
        }
        self.run_rustc(package).await.map(Some)
    }

    async fn run_rustc(&self, package: &Package) -> Result<Compiled> {
        let workspace: &Path = package.metadata.workspace_root.as_ref();
        let mut command = self.rustc.command(workspace);
        self.linker.put_in(&mut command);
        let (mut group, pipes) = Group::spawn(command)?;
        let (said, _) = tokio::join!(
            lines(pipes.stderr, usize::MAX).collect::<Vec<_>>(),
            lines(pipes.stdout, usize::MAX).count(),
        );
        let mut compiled = self.base.clone();
        let said = (said.iter()).filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
        for diagnostic in said.filter(|it| !is_summary(&it.message)) {
            let problem = message::problem(package, &diagnostic);
            let new = problem.filter(|it| !compiled.problems.contains(it));
            compiled.problems.extend(new);
        }
        let succeeded = group.wait().await?.success();
        // rustup sets these on the way to cargo, which does not tell of them.
        let is_rustups = |name: &str| name.starts_with("RUSTUP_") || name == "CARGO_HOME";
        let list = DepInfo::read(&self.dep_info);
        let mut unset = list.iter().flat_map(DepInfo::unset_variables);
        ensure!(!unset.any(is_rustups), "a variable is missing");
        if succeeded {
            let list = list.as_ref().context("no list of sources")?;
            compiled.inputs.extend(list.paths(workspace));
            compiled.executable = Some(self.linker.executable.clone());
        } else {
            let mut problems = compiled.problems.iter();
            let in_source = problems.any(|it| it.is_error() && it.file.is_some());
            ensure!(in_source, "rustc failed, and not over the source");
        }
        Ok(compiled)
    }
}

/// Waits its turn, as cargo would.
async fn take(lock: &File, progress: impl Fn(Progress)) -> Result<()> {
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
