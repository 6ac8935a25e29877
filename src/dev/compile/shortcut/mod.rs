//! The shortcut for an edit of local crates: run the rustc commands that cargo last ran, without
//! cargo's check of every dependency.
//!
//! Each command is cargo's to the letter, linker included, so the executable is the one that cargo
//! would make, and the two share one incremental cache. It is used only while every other input of
//! cargo's is unchanged.

mod invocation;
mod library;
mod record;
mod rustc;
mod script;
mod stamp;

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use self::library::Library;
use self::rustc::{Outcome, Rustc};
use self::script::Script;
use self::stamp::Stamp;
use super::Compiled;
use crate::dev::Progress;
use crate::project::cargo::Package;

/// It relies on a POSIX shell's quoting, and on cargo's file names on Linux.
pub const SUPPORTED: bool = cfg!(target_os = "linux");
/// The shortcut compiles one crate at a time. With more stale libraries, cargo's parallelism wins.
const MAX_LIBRARIES: usize = 2;

pub struct Recipe {
    scripts: Vec<Script>,
    /// Each comes after those that it uses.
    libraries: Vec<Library>,
    server: Rustc,
    /// Where the executable is moved: beside cargo's, for a server that finds files from its own path.
    executable: PathBuf,
    /// All else that cargo's build depends on or has made. The recipe holds while none of it changes.
    guarded: Vec<PathBuf>,
    stamp: Stamp,
    /// Cargo's lock on the build folder.
    lock: PathBuf,
    /// What the other crates add to each result.
    base: Compiled,
}

impl Recipe {
    /// `None` if this build is cargo's to do. An error means that the shortcut itself has failed.
    pub async fn replay(
        &mut self,
        package: &Package,
        progress: impl Fn(Progress),
    ) -> Result<Option<Compiled>> {
        // `cargo clean` removes the lock file; cargo must then build.
        let Ok(lock) = File::open(&self.lock) else {
            return Ok(None);
        };
        acquire(&lock, progress).await?;
        if Stamp::of(&self.guarded) != Some(self.stamp) || !self.run_scripts().await {
            return Ok(None);
        }
        let stale = self.stale_libraries();
        if stale.len() > MAX_LIBRARIES {
            return Ok(None);
        }
        for index in stale {
            if let Some(problems) = self.libraries[index].compile(package).await? {
                return Ok(Some(self.result(Outcome { problems, sources: None })));
            }
        }
        let outcome = self.server.run(package).await?;
        if outcome.sources.is_some() {
            fs::rename(&self.server.output, &self.executable)?;
        }
        Ok(Some(self.result(outcome)))
    }

    /// Runs the build scripts that are due. Returns whether rustc's commands still hold.
    async fn run_scripts(&mut self) -> bool {
        for script in self.scripts.iter_mut().filter(|it| it.is_due()) {
            // The script may rebuild a native archive, which rustc copies into the library.
            for library in self.libraries.iter_mut().filter(|it| it.package == script.package) {
                library.built = None;
            }
            if !script.prints_the_same().await {
                return false;
            }
        }
        true
    }

    fn stale_libraries(&self) -> Vec<usize> {
        let mut stale = Vec::new();
        for (index, library) in self.libraries.iter().enumerate() {
            if stale.iter().any(|it| library.uses(&self.libraries[*it])) || library.is_stale() {
                stale.push(index);
            }
        }
        stale
    }

    /// `last` is the outcome of the server's crate, or of the library that failed.
    fn result(&self, last: Outcome) -> Compiled {
        let mut compiled = self.base.clone();
        let libraries = self.libraries.iter().filter_map(|it| it.built.as_ref());
        for problem in libraries.clone().flat_map(|it| &it.warnings).chain(&last.problems) {
            if !compiled.problems.contains(problem) {
                compiled.problems.push(problem.clone());
            }
        }
        compiled.executable = last.sources.is_some().then(|| self.executable.clone());
        compiled.inputs.extend(libraries.flat_map(|it| &it.sources).cloned());
        compiled.inputs.extend(last.sources.unwrap_or_default());
        compiled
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
