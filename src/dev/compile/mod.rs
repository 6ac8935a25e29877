//! Building the server: with cargo, or by repeating what cargo did for the last edit.

mod cargo;
mod dep_info;
mod message;
mod shortcut;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::Result;

use self::shortcut::Recipe;
pub use self::shortcut::act_as_linker;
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
    knowledge: Mutex<Knowledge>,
}

#[derive(Clone)]
enum Knowledge {
    /// Dependencies may be due, and they are built with cargo's usual output.
    Nothing,
    /// A build has succeeded, so the next is likely the server's alone, and worth listening to.
    Built,
    Recipe(Arc<Recipe>),
    /// The shortcut is off, or has failed where cargo did not.
    CargoOnly,
}

impl Compiler {
    pub fn new(package: Package, always_cargo: bool) -> Self {
        let knowledge = if always_cargo || !shortcut::SUPPORTED {
            Knowledge::CargoOnly
        } else {
            Knowledge::Nothing
        };
        Self { package, knowledge: Mutex::new(knowledge) }
    }

    /// Dropping the future stops the build.
    pub async fn compile(&self, progress: impl Fn(Progress)) -> Result<Compiled> {
        let known = self.knowledge().clone();
        let mut next = Knowledge::Built;
        match &known {
            Knowledge::Recipe(recipe) => match recipe.follow(&self.package, &progress).await {
                Ok(Some(compiled)) => return Ok(compiled),
                Ok(None) => {}
                Err(_) => next = Knowledge::CargoOnly,
            },
            Knowledge::CargoOnly => next = Knowledge::CargoOnly,
            Knowledge::Nothing | Knowledge::Built => {}
        }

        let listen = !matches!(known, Knowledge::Nothing) && matches!(next, Knowledge::Built);
        let began = SystemTime::now();
        let mut run = cargo::build(&self.package, listen, &progress).await?;
        if listen && run.failed_itself {
            // Its own errors are unreadable with every command spelt out.
            run = cargo::build(&self.package, false, &progress).await?;
        }
        if run.compiled.executable.is_some() {
            let recipe = Recipe::learn(&self.package, &run, began);
            *self.knowledge() = recipe.map_or(next, |it| Knowledge::Recipe(Arc::new(it)));
        }
        Ok(run.compiled)
    }

    fn knowledge(&self) -> MutexGuard<'_, Knowledge> {
        (self.knowledge.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}
