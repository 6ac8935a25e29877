//! The shortcut for an edit of local crates: run the rustc commands that cargo last ran, without
//! cargo's check of every dependency.
//!
//! Each command is cargo's to the letter, linker included, so the executable is the one that cargo
//! would make, and the two share one incremental cache. Its result is used only if every other input
//! of cargo's is unchanged.

#[cfg(unix)]
mod early_link;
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
use futures::future::{FutureExt, try_join};

#[cfg(unix)]
use self::early_link::EarlyLink;
#[cfg(unix)]
pub use self::early_link::stand_in::main as linker_stand_in;
use self::library::Library;
use self::rustc::{Outcome, Rustc};
use self::script::Script;
use self::stamp::Guarded;
use super::Compiled;
use crate::dev::{Problem, Progress};
use crate::project::cargo::Package;

/// It relies on a POSIX shell's quoting, and on cargo's file names on Linux.
pub const SUPPORTED: bool = cfg!(target_os = "linux");
/// The shortcut compiles one crate at a time. With more stale libraries, cargo's parallelism wins.
const MAX_LIBRARIES: usize = 2;

pub struct Recipe {
    /// Those of other packages.
    scripts: Vec<Script>,
    /// Those of other packages. Each comes after those that it uses.
    libraries: Vec<Library>,
    own_script: Option<Script>,
    own_library: Option<Library>,
    server: Rustc,
    #[cfg(unix)]
    early_link: Option<EarlyLink>,
    /// Where the executable is moved: beside cargo's, for a server that finds files from its own path.
    executable: PathBuf,
    /// All else that cargo's build depends on or has made. The recipe holds while none of it changes.
    guarded: Guarded,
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
        let due: Vec<_> = self.scripts.iter_mut().filter(|it| it.is_due()).collect();
        if !due.is_empty() && !self.guarded.holds() {
            return Ok(None);
        }
        for script in due {
            let library = self.libraries.iter_mut().find(|it| it.package == script.package);
            if !run(script, library).await {
                return Ok(None);
            }
        }
        let stale = stale(&self.libraries);
        if stale.len() > MAX_LIBRARIES {
            return Ok(None);
        }
        let mut is_library_edit = !stale.is_empty();
        let compiling = compile(&mut self.libraries, stale, package).map(Ok);
        // These checks grow with the server, so rustc does not wait for them. If one fails, cargo does
        // rustc's work again.
        let checking = async {
            if !self.guarded.holds() {
                return Err(());
            }
            match self.own_script.as_mut().filter(|it| it.is_due()) {
                Some(script) => Ok(run(script, self.own_library.as_mut()).await),
                None => Ok(true),
            }
        };
        let Ok((failure, true)) = try_join(compiling, checking).await else {
            return Ok(None);
        };
        let mut failure = failure?;
        if failure.is_none()
            && let Some(library) = &mut self.own_library
            && (is_library_edit || library.is_stale())
        {
            is_library_edit = true;
            failure = library.compile(package).await?;
        }
        if let Some(problems) = failure {
            return Ok(Some(self.result(Outcome { problems, sources: None })));
        }
        let outcome = self.compile_server(package, is_library_edit).await?;
        if outcome.sources.is_some() {
            // ext4 starts writing a file to the disk if it replaces another.
            let _ = fs::remove_file(&self.executable);
            fs::rename(&self.server.output, &self.executable)?;
        }
        Ok(Some(self.result(outcome)))
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    async fn compile_server(
        &mut self,
        package: &Package,
        is_library_edit: bool,
    ) -> Result<Outcome> {
        #[cfg(unix)]
        match &mut self.early_link {
            Some(link) if is_library_edit => return link.compile(&self.server, package).await,
            Some(link) => link.forget(),
            None => {}
        }
        self.server.run(package, &[]).await
    }

    /// `last` is the outcome of the server's crate, or of the library that failed.
    fn result(&self, last: Outcome) -> Compiled {
        let mut compiled = self.base.clone();
        let libraries = self.libraries.iter().chain(&self.own_library);
        let libraries = libraries.filter_map(|it| it.built.as_ref());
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

/// Runs a build script, given its package's library. Returns whether rustc's commands still hold.
async fn run(script: &mut Script, library: Option<&mut Library>) -> bool {
    // The script may rebuild a native archive, which rustc copies into the library.
    if let Some(library) = library {
        library.built = None;
    }
    script.prints_the_same().await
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
