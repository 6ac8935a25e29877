//! Recording a run of cargo as a recipe. If anything is unexpected there is no recipe, and cargo
//! builds the next edit too.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::Artifact;

use super::Recipe;
use super::invocation::Invocation;
use super::script::{Printed, Script, wrote_files};
use super::stamp::Stamp;
use crate::dev::compile::Compiled;
use crate::dev::compile::cargo::{Run, is_local};
use crate::dev::compile::dep_info::DepInfo;
use crate::dev::compile::settings::read_toml;
use crate::dev::watch::CLOCK_LAG;
use crate::project::cargo::Package;

impl Recipe {
    pub fn record(
        package: &Package,
        run: &Run,
        settings: BTreeSet<PathBuf>,
        began: SystemTime,
    ) -> Option<Self> {
        let workspace: &Path = package.metadata.workspace_root.as_ref();
        let is_ours = |command: &Invocation| {
            command.variable("CARGO_MANIFEST_DIR").map(Path::new) == Some(&package.root)
        };
        let rustc = (run.commands.iter().filter_map(|it| Invocation::parse(it)))
            .find(|it| is_ours(it) && it.variable("CARGO_BIN_NAME") == Some(&package.binary))?;
        // The debug package would stay behind when the executable is moved.
        if rustc.codegen_option("split-debuginfo") == Some("packed") {
            return None;
        }
        let objects = PathBuf::from(rustc.value_of("--out-dir")?);
        let hash = rustc.codegen_option("extra-filename")?;
        let output = objects.join(format!("{}{hash}", rustc.value_of("--crate-name")?));
        let fingerprint = format!("{}{hash}/bin-{}", package.name, package.binary);
        let fingerprint = objects.with_file_name(".fingerprint").join(fingerprint);
        if !output.is_file() || !fingerprint.is_file() || !knows_every_manifest(package, run)? {
            return None;
        }

        let others = || (run.artifacts.iter()).filter(|it| package.executable(it).is_none());
        let mut inputs = Vec::from_iter(settings);
        for artifact in others() {
            inputs.extend(changeable(sources(artifact, workspace)?, artifact));
        }
        let mut script = None;
        for ran in &run.scripts {
            let built = others()
                .find(|it| it.package_id == ran.package_id && it.target.is_custom_build())?;
            let printed = Printed::read(ran, built.manifest_path.parent()?.as_ref())?;
            let program = built.filenames.first()?.as_str();
            let invocation = (run.commands.iter())
                .filter_map(|line| Invocation::of_program(line, program))
                .find(|it| is_ours(it) && it.variable("OUT_DIR") == Some(ran.out_dir.as_str()));
            if let Some(invocation) = invocation.filter(|it| !wrote_files(it)) {
                script = Some(Script { invocation, printed });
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
        guarded.extend(others().flat_map(|it| &it.filenames).map(PathBuf::from));
        // The compiler, after any wrappers.
        let programs = rustc.arguments.iter().take_while(|it| !it.starts_with('-'));
        for program in programs.chain([&rustc.program]) {
            guarded.push(which::which(program).ok()?);
        }

        Some(Self {
            executable: run.compiled.executable.as_ref()?.with_added_extension("dev"),
            lock: objects.with_file_name(".cargo-lock"),
            dep_info: output.with_added_extension("d"),
            output,
            fingerprint,
            stamp: Stamp::of(&guarded)?,
            guarded,
            script,
            rustc,
            base: Compiled {
                executable: None,
                problems: run.other_crates_problems.clone(),
                ..run.compiled.clone()
            },
        })
    }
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
