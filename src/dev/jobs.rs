//! The supervisor's slow steps, each from values to values: generating, compiling and bundling.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use futures::StreamExt;
use futures::future::maybe_done;

use super::compile::{Compiled, Compiler};
use super::process::Group;
use super::state::Shared;
use super::{Event, Problem, Progress};
use crate::bundle::Bundler;
use crate::codegen::{self, Plan};
use crate::diagnostic::{Diagnostic, has_errors};
use crate::project::cache::BuildCache;
use crate::project::cargo::Package;
use crate::project::{OUTPUT_FOLDER, Project, npm};

#[derive(Default)]
pub struct Built {
    pub compiler: Option<Arc<Compiler>>,
    /// With the scan's problems and inputs added.
    pub compiled: Compiled,
}

#[derive(Default)]
pub struct Bundled {
    pub problems: Vec<Problem>,
    /// The path names of the views whose HTML changed.
    pub changed: Vec<String>,
    pub inputs: BTreeSet<PathBuf>,
}

/// Generates and compiles. `scanned` gets the plan as soon as it is stored, and `compiler` saves
/// asking cargo again where no manifest has changed.
///
/// Most edits leave the generated Rust as it is, so cargo does not wait for the scan: it starts at
/// once, and starts again in the few cases where the scan wrote something that it reads.
pub async fn build(
    project: Project,
    compiler: Option<Arc<Compiler>>,
    shared: Arc<Shared>,
    scanned: impl FnOnce(Arc<Plan>),
) -> Result<Built> {
    let start = || maybe_done(compile(project.clone(), compiler.clone(), &shared));
    let mut compiling = pin!(start());
    let mut generating = pin!(generate(project.clone()));
    let (plan, wrote_rust) = tokio::select! {
        biased;
        () = &mut compiling => generating.await?,
        generated = &mut generating => generated?,
    };
    let problems: Vec<_> = plan.diagnostics.iter().map(Problem::from).collect();
    let inputs = plan.inputs.clone();
    // A link may lead from the three folders to one elsewhere.
    let folders: BTreeSet<_> = (plan.model.definitions.iter())
        .filter_map(|it| Some(project.path(&it.file).parent()?.to_owned()))
        .collect();
    let mut built = Built::default();
    if !has_errors(&plan.diagnostics) {
        scanned(Arc::new(plan));
        if wrote_rust {
            compiling.set(start());
        }
        (&mut compiling).await;
        built = compiling.take_output().context("cargo was not run")??;
    }
    built.compiled.problems.splice(..0, problems);
    built.compiled.inputs.extend(inputs);
    built.compiled.source_folders.extend(folders);
    Ok(built)
}

/// Scans, and stores the result unless it has errors. Also tells whether cargo's inputs changed.
async fn generate(project: Project) -> Result<(Plan, bool)> {
    let plan = on_thread(move || codegen::plan(&project)).await?;
    // Stored here and not on the thread, so that a scan that was dropped writes nothing.
    let wrote_rust = !has_errors(&plan.diagnostics)
        && plan.files.store()?.iter().any(|change| {
            let extension = change.path.extension().unwrap_or_default();
            !["ts", "tsx", "js", "json"].iter().any(|it| extension == *it)
        });
    Ok((plan, wrote_rust))
}

async fn compile(
    project: Project,
    compiler: Option<Arc<Compiler>>,
    shared: &Arc<Shared>,
) -> Result<Built> {
    let compiler = match compiler {
        Some(compiler) => compiler,
        None => {
            let always_cargo = project.config.dev.always_cargo;
            let shared = Arc::clone(shared);
            let package = on_thread(move || {
                let package = Package::locate(&project)?;
                let cache = BuildCache::open(&package);
                if let Some(packages) = cache.and_then(|it| it.restore(&package.build_command())) {
                    shared.report(Event::Reused(packages));
                }
                Ok(package)
            })
            .await?;
            Arc::new(Compiler::new(package, always_cargo))
        }
    };
    shared.state.send_modify(|state| {
        state.name.clone_from(&compiler.package.name);
        state.version.clone_from(&compiler.package.version);
    });
    let compiled = compiler.compile(|step| shared.progress(Some(step))).await?;
    Ok(Built { compiler: Some(compiler), compiled })
}

/// `in_use` names the views that the running server offers: their HTML stays, even if their source went.
pub async fn bundle(
    bundler: Arc<Mutex<Bundler>>,
    project: Project,
    plan: Arc<Plan>,
    in_use: Vec<String>,
    shared: Arc<Shared>,
) -> Result<Bundled> {
    if (plan.model.definitions.iter()).any(|it| it.view.is_some()) {
        install(&project, &shared).await?;
    }
    on_thread(move || {
        let mut bundler = bundler.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bundle = bundler.bundle(&project, &plan)?;
        let html = |name: &str| view_file(&project.root, name);
        let mut changed = Vec::new();
        if !has_errors(&bundle.diagnostics) {
            let gone = |name: &&String| !bundle.views.iter().any(|it| it.path_name == **name);
            for path in in_use.iter().filter(gone).map(|name| html(name)) {
                if let Ok(contents) = std::fs::read(&path) {
                    bundle.files.add(path, contents);
                }
            }
            let changes = bundle.files.store()?;
            changed.extend(bundle.views.into_iter().map(|view| view.path_name));
            changed.retain(|name| changes.iter().any(|change| change.path == html(name)));
        }
        Ok(Bundled {
            problems: bundle.diagnostics.iter().chain(&bundle.advice).map(Problem::from).collect(),
            changed,
            inputs: bundle.inputs,
        })
    })
    .await
}

pub fn view_file(root: &Path, path_name: &str) -> PathBuf {
    root.join(format!("{OUTPUT_FOLDER}/apps/{path_name}.html"))
}

async fn install(project: &Project, shared: &Shared) -> Result<()> {
    if npm::missing(project)?.is_empty() {
        return Ok(());
    }
    let manager = npm::Manager::detect(&project.root);
    let name = manager.name();
    shared.progress(Some(Progress::of(format!("Running `{name} install`"))));
    let (mut group, pipes) = Group::spawn(manager.install_command(&project.root)?)
        .with_context(|| format!("cannot run `{name} install`"))?;
    let output: Vec<String> = pipes.lines(4096).collect().await;
    anyhow::ensure!(
        group.wait().await?.success(),
        Diagnostic::error(format!("`{name} install` failed"))
            .note(output.join("\n"))
            .help(format!("fix that, then run `{name} install`"))
    );
    shared.report(Event::Updated(format!("the npm packages, with {name}")));
    Ok(())
}

/// Runs `work` on a thread of its own. A pool would not do: the parser keeps every source text that
/// it has seen in a thread-local table, which only the end of the thread frees.
async fn on_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().stack_size(16 << 20).spawn(move || sender.send(work()).is_ok())?;
    receiver.await.context("chapplin itself panicked")?
}
