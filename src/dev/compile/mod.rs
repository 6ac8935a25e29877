//! Building the server: with cargo, or by repeating what cargo did for the last edit.

mod cargo;
mod dep_info;
mod leftovers;
mod message;
mod settings;
mod shortcut;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::Result;

use self::shortcut::Recipe;
use super::{Problem, Progress};
use crate::project::cargo::Package;

#[derive(Debug, Default, Clone)]
pub struct Compiled {
    /// `None` if the build failed.
    pub executable: Option<PathBuf>,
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
}

#[derive(Clone)]
enum ShortcutState {
    /// No build has succeeded yet. Dependencies may be due, and get cargo's usual output.
    Cold,
    /// The next build is likely of the server's crate alone, so its commands are recorded.
    Recording,
    Ready(Arc<Recipe>),
    /// Turned off, or it has failed where cargo did not.
    Off,
}

impl Compiler {
    pub fn new(package: Package, always_cargo: bool) -> Self {
        let off = always_cargo || !shortcut::SUPPORTED;
        let state = if off { ShortcutState::Off } else { ShortcutState::Cold };
        Self { package, shortcut: Mutex::new(state), interrupted: AtomicBool::new(true) }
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
        let state = self.shortcut().clone();
        let (record, next) = match &state {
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
        run.compiled.inputs.extend(settings.iter().filter(|it| it.is_file()).cloned());
        if run.compiled.executable.is_some() {
            let recipe = Recipe::record(&self.package, &run, settings, began);
            *self.shortcut() = recipe.map_or(next, |it| ShortcutState::Ready(Arc::new(it)));
        }
        Ok(run.compiled)
    }

    fn shortcut(&self) -> MutexGuard<'_, ShortcutState> {
        (self.shortcut.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}
