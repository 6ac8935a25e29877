//! Building the server: with cargo, or by repeating what cargo did for the last edit.

mod cargo;
mod dep_info;
mod leftovers;
mod message;
mod settings;
mod shortcut;
mod variables;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::Result;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use self::shortcut::Recipe;
#[cfg(unix)]
pub use self::shortcut::linker_stand_in;
use super::dotenv::Variables;
use super::{Problem, Progress};
use crate::project::cache::BuildCache;
use crate::project::cargo::Package;

#[derive(Debug, Default, Clone)]
pub struct Compiled {
    /// `None` if the build failed.
    pub executable: Option<PathBuf>,
    /// What `cargo run` would add to its environment.
    pub variables: Variables,
    pub problems: Vec<Problem>,
    /// The source folder of each local crate.
    pub source_folders: BTreeSet<PathBuf>,
    /// The files that the build read, and the folders that build scripts depend on.
    pub inputs: BTreeSet<PathBuf>,
}

/// Builds one package, for as long as its manifests and configuration stay the same.
pub struct Compiler {
    pub package: Package,
    shortcut: Mutex<ShortcutState>,
    /// Whether the last build may have been cut short. An earlier run's counts too.
    interrupted: AtomicBool,
    /// Whether the dependencies have been offered to the build cache.
    cached: AtomicBool,
}

enum ShortcutState {
    /// No build has succeeded yet. Dependencies may be due, and get cargo's usual output.
    Cold,
    /// The next build is likely of local crates alone, so its commands are recorded.
    Recording,
    Ready(Box<Recipe>),
    /// Turned off, or it has failed where cargo did not.
    Off,
}

impl Compiler {
    pub fn new(package: Package, always_cargo: bool) -> Self {
        let off = always_cargo || !shortcut::SUPPORTED;
        let state = if off { ShortcutState::Off } else { ShortcutState::Cold };
        Self {
            package,
            shortcut: Mutex::new(state),
            interrupted: AtomicBool::new(true),
            cached: AtomicBool::new(false),
        }
    }

    /// Dropping the future stops the build.
    pub async fn compile(&self, progress: impl Fn(Progress)) -> Result<Compiled> {
        let interrupted = self.interrupted.swap(true, Ordering::Relaxed);
        let compiled = self.build(progress).await?;
        let remove = |executable| leftovers::remove(&self.package, executable);
        if !interrupted || compiled.executable.as_deref().and_then(remove).is_some() {
            self.interrupted.store(false, Ordering::Relaxed);
        }
        Ok(compiled)
    }

    async fn build(&self, progress: impl Fn(Progress)) -> Result<Compiled> {
        let mut state = self.shortcut.lock().await;
        let (record, next) = match &mut *state {
            ShortcutState::Cold => (false, ShortcutState::Recording),
            ShortcutState::Recording => (true, ShortcutState::Recording),
            ShortcutState::Ready(recipe) => match recipe.replay(&self.package, &progress).await {
                Ok(Some(compiled)) => return Ok(compiled),
                Ok(None) => (true, ShortcutState::Recording),
                Err(_) => (false, ShortcutState::Off),
            },
            ShortcutState::Off => (false, ShortcutState::Off),
        };

        let began = SystemTime::now();
        let mut run = cargo::build(&self.package, record, &progress).await?;
        if record && run.cargo_failed {
            // Cargo's own errors are unreadable among all the commands that it prints.
            run = cargo::build(&self.package, false, &progress).await?;
        }
        let settings = settings::files(&self.package, &run.artifacts);
        // Absent ones are watched only nearby: the others are in folders as busy as the home folder.
        let workspace = &self.package.metadata.workspace_root;
        let watched = settings.iter().filter(|it| it.starts_with(workspace) || it.is_file());
        run.compiled.inputs.extend(watched.cloned());
        if run.compiled.executable.is_some() {
            run.compiled.variables = variables::of(&self.package, &run.scripts);
            let recipe = Recipe::record(&self.package, &run, settings, began);
            *state = recipe.map_or(next, |it| ShortcutState::Ready(Box::new(it)));
        }
        if let Some(executable) = run.compiled.executable.clone()
            && !self.cached.swap(true, Ordering::Relaxed)
            && let Some(cache) = BuildCache::open(&self.package)
        {
            let (artifacts, scripts) = (run.artifacts, run.scripts);
            spawn_blocking(move || cache.save(&executable, &artifacts, &scripts)).await?;
        }
        Ok(run.compiled)
    }
}
