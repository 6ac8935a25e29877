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
use cargo_metadata::PackageId;

use self::library::Library;
use self::rustc::{Outcome, Rustc};
use self::script::Script;
use self::stamp::Stamp;
use super::Compiled;
use crate::dev::{Problem, Progress};
use crate::project::cargo::Package;

/// It relies on a POSIX shell's quoting, and on cargo's file names on Linux.
pub const SUPPORTED: bool = cfg!(target_os = "linux");
/// The shortcut compiles one crate at a time. With more stale libraries, cargo's parallelism wins.
const MAX_LIBRARIES: usize = 2;

pub struct Recipe {
    /// The server's.
    package: PackageId,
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
        if Stamp::of(&self.guarded) != Some(self.stamp) {
            return Ok(None);
        }
        let due = self.scripts.iter_mut().filter(|it| it.is_due());
        let (own, others): (Vec<_>, Vec<_>) = due.partition(|it| it.package == self.package);
        for script in own.iter().chain(&others) {
            // The script may rebuild a native archive, which rustc copies into the library.
            for library in self.libraries.iter_mut().filter(|it| it.package == script.package) {
                library.built = None;
            }
        }
        let stale = stale(&self.libraries);
        if stale.len() > MAX_LIBRARIES || !print_the_same(others).await {
            return Ok(None);
        }
        // As under cargo, the server's script runs beside the libraries of other packages.
        let (later, first): (Vec<_>, Vec<_>) =
            stale.into_iter().partition(|it| self.libraries[*it].package == self.package);
        let (failure, is_same) =
            tokio::join!(compile(&mut self.libraries, first, package), print_the_same(own));
        let failure = match failure? {
            _ if !is_same => return Ok(None),
            None => compile(&mut self.libraries, later, package).await?,
            failure => failure,
        };
        if let Some(problems) = failure {
            return Ok(Some(self.result(Outcome { problems, sources: None })));
        }
        let outcome = self.server.run(package).await?;
        if outcome.sources.is_some() {
            // ext4 starts writing a file to the disk if it replaces another.
            let _ = fs::remove_file(&self.executable);
            fs::rename(&self.server.output, &self.executable)?;
        }
        Ok(Some(self.result(outcome)))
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

/// Runs build scripts. Returns whether rustc's commands still hold.
async fn print_the_same(scripts: Vec<&mut Script>) -> bool {
    for script in scripts {
        if !script.prints_the_same().await {
            return false;
        }
    }
    true
}

fn stale(libraries: &[Library]) -> Vec<usize> {
    let mut stale = Vec::new();
    for (index, library) in libraries.iter().enumerate() {
        if stale.iter().any(|it| library.uses(&libraries[*it])) || library.is_stale() {
            stale.push(index);
        }
    }
    stale
}

/// Returns the problems of the first library that has an error.
async fn compile(
    libraries: &mut [Library],
    chosen: Vec<usize>,
    package: &Package,
) -> Result<Option<Vec<Problem>>> {
    for index in chosen {
        if let Some(problems) = libraries[index].compile(package).await? {
            return Ok(Some(problems));
        }
    }
    Ok(None)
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
