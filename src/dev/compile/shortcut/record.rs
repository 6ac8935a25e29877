//! Recording a run of cargo as a recipe. If anything is unexpected there is no recipe, and cargo
//! builds the next edit too.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::Artifact;

use super::Recipe;
#[cfg(unix)]
use super::early_link::EarlyLink;
use super::invocation::Invocation;
use super::library::Library;
use super::rustc::Rustc;
use super::script::{Printed, Script};
use super::stamp::{Guarded, Stamp};
use crate::dev::compile::Compiled;
use crate::dev::compile::cargo::{Run, is_local};
use crate::dev::compile::dep_info::DepInfo;
use crate::dev::watch::CLOCK_LAG;
use crate::project::cargo::Package;
use crate::project::manifest::read_toml;

impl Recipe {
    pub fn record(
        package: &Package,
        run: &Run,
        settings: BTreeSet<PathBuf>,
        began: SystemTime,
    ) -> Option<Self> {
        let workspace: &Path = package.metadata.workspace_root.as_ref();
        let commands: Vec<_> = run.commands.iter().filter_map(|it| Invocation::parse(it)).collect();
        let binary = run.artifacts.iter().find(|it| package.executable(it).is_some())?;
        let server = commands.iter().find_map(|it| Rustc::of(it, binary))?;
        // The debug package would stay behind when the executable is moved.
        if server.invocation.codegen_option("split-debuginfo") == Some("packed")
            || !knows_every_manifest(package, run)?
        {
            return None;
        }
        let (replayed, mut libraries): (Vec<_>, Vec<_>) =
            libraries(run, &commands, binary, workspace).unwrap_or_default().into_iter().unzip();
        let others: Vec<_> =
            run.artifacts.iter().filter(|it| *it != binary && !replayed.contains(it)).collect();

        let mut inputs = Vec::from_iter(settings);
        for artifact in &others {
            inputs.extend(changeable(sources(artifact, workspace)?, artifact));
        }
        let mut scripts = Vec::new();
        for ran in &run.scripts {
            let mut of_package = others.iter().filter(|it| it.package_id == ran.package_id);
            let built = of_package.clone().find(|it| it.target.is_custom_build())?;
            let printed = Printed::read(ran, built.manifest_path.parent()?.as_ref())?;
            // Cargo compiles a package's crates again after its script, so we must be able to.
            if of_package.all(|it| it.target.is_custom_build())
                && let Some(script) = Script::find(&run.commands, built, ran, &printed)
            {
                scripts.push(script);
                continue;
            }
            let watched = changeable(printed.watched, built);
            // While a path that it watches is missing, cargo runs a script for every build.
            if !watched.iter().all(|path| path.exists()) {
                return None;
            }
            inputs.extend(watched);
        }
        // Cargo may have read such a file before it changed.
        if Stamp::of(&inputs)?.newest >= began.checked_sub(CLOCK_LAG) {
            return None;
        }
        let mut guarded = inputs;
        guarded.extend(others.iter().flat_map(|it| &it.filenames).map(PathBuf::from));
        // The compiler, after any wrappers.
        let rustc = &server.invocation;
        let programs = rustc.arguments.iter().take_while(|it| !it.starts_with('-'));
        for program in programs.chain([&rustc.program]) {
            guarded.push(which::which(program).ok()?);
        }

        let own_script = scripts.extract_if(.., |it| it.package == binary.package_id).next();
        let own_library = libraries.extract_if(.., |it| it.package == binary.package_id).next();
        Some(Self {
            executable: run.compiled.executable.as_ref()?.with_added_extension("dev"),
            lock: server.output.parent()?.with_file_name(".cargo-lock"),
            guarded: Guarded::new(guarded)?,
            #[cfg(unix)]
            early_link: (!replayed.is_empty()).then(|| EarlyLink::new(rustc)).flatten(),
            own_script,
            own_library,
            scripts,
            libraries,
            server,
            base: Compiled {
                executable: None,
                problems: others.iter().flat_map(|it| run.problems_of(it)).collect(),
                ..run.compiled.clone()
            },
        })
    }
}

/// The libraries that the run compiled, in cargo's order. `None` if it also compiled a build script,
/// a macro or a downloaded crate: that may use one of them, and would be left stale by a replay.
fn libraries<'a>(
    run: &'a Run,
    commands: &[Invocation],
    binary: &Artifact,
    workspace: &Path,
) -> Option<Vec<(&'a Artifact, Library)>> {
    let mut found = Vec::new();
    for artifact in run.artifacts.iter().filter(|it| !it.fresh && *it != binary) {
        let (order, rustc) = (commands.iter().enumerate())
            .find_map(|(order, it)| Some((order, Rustc::of(it, artifact)?)))
            .filter(|_| is_local(&artifact.package_id) && !artifact.target.is_bin())?;
        let library = Library::new(rustc, artifact, run.problems_of(artifact), workspace)?;
        found.push((order, (artifact, library)));
    }
    found.sort_by_key(|(order, _)| *order);
    Some(found.into_iter().map(|(_, library)| library).collect())
}

/// A path dependency that is not built still takes part in resolving versions, and cargo does not
/// report where its manifest is.
fn knows_every_manifest(package: &Package, run: &Run) -> Option<bool> {
    let lock = read_toml(package.metadata.workspace_root.join("Cargo.lock").as_ref())?;
    let locked = lock.get("package")?.as_array()?.iter().filter(|it| it.get("source").is_none());
    let members = package.metadata.packages.iter().map(|it| &it.id);
    let built = run.artifacts.iter().map(|it| &it.package_id).filter(|id| is_local(id));
    Some(members.chain(built).collect::<BTreeSet<_>>().len() == locked.count())
}

/// Cargo takes the files of a downloaded package never to change, but not those outside it.
fn changeable(mut paths: Vec<PathBuf>, artifact: &Artifact) -> Vec<PathBuf> {
    if let Some(folder) =
        artifact.manifest_path.parent().filter(|_| !is_local(&artifact.package_id))
    {
        paths.retain(|path| !path.starts_with(folder));
    }
    paths
}

/// The source files of a crate, from the list that rustc left beside it.
fn sources(artifact: &Artifact, workspace: &Path) -> Option<Vec<PathBuf>> {
    let list = if artifact.target.is_custom_build() {
        let beside = fs::read_dir(artifact.filenames.first()?.parent()?).ok()?;
        (beside.flatten().map(|it| it.path())).find(|it| it.extension() == Some("d".as_ref()))
    } else {
        artifact.filenames.iter().find_map(|file| {
            let name = format!("{}.d", file.file_stem()?.strip_prefix("lib")?);
            Some(PathBuf::from(file.with_file_name(name))).filter(|it| it.is_file())
        })
    };
    Some(DepInfo::read(&list?)?.paths(workspace))
}
