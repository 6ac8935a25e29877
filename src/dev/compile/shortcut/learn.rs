//! Making a recipe of a run of cargo. Whatever is not as expected means that there is none.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::Artifact;

use super::Recipe;
use super::invocation::Invocation;
use super::link::Linker;
use super::script::{Printed, Script, wrote_files};
use super::stamp::Stamp;
use crate::dev::compile::Compiled;
use crate::dev::compile::cargo::{Run, is_local};
use crate::dev::compile::dep_info::DepInfo;
use crate::dev::watch::CLOCK_LAG;
use crate::project::cargo::Package;

impl Recipe {
    pub fn learn(package: &Package, run: &Run, began: SystemTime) -> Option<Self> {
        let workspace: &Path = package.metadata.workspace_root.as_ref();
        let is_ours = |command: &Invocation| {
            command.variable("CARGO_MANIFEST_DIR").map(Path::new) == Some(&package.root)
        };
        let rustc = (run.commands.iter().filter_map(|it| Invocation::parse(it)))
            .find(|it| is_ours(it) && it.variable("CARGO_BIN_NAME") == Some(&package.binary))?;
        // rustc would rewrite the debug package beside cargo's executable.
        if rustc.codegen_option("split-debuginfo") == Some("packed") {
            return None;
        }
        let objects = PathBuf::from(rustc.value_of("--out-dir")?);
        let stem = [
            rustc.value_of("--crate-name")?,
            rustc.codegen_option("extra-filename").unwrap_or_default(),
        ];

        let others = || (run.artifacts.iter()).filter(|it| package.executable(it).is_none());
        let mut inputs = settings(package);
        for artifact in others().filter(|it| is_local(&it.package_id)) {
            inputs.push(artifact.manifest_path.clone().into());
            inputs.extend(sources(artifact, workspace)?);
        }
        let mut script = None;
        for ran in run.scripts.iter().filter(|it| is_local(&it.package_id)) {
            let built = others()
                .find(|it| it.package_id == ran.package_id && it.target.is_custom_build())?;
            let printed = Printed::read(ran, built.manifest_path.parent()?.as_ref())?;
            let program = built.filenames.first()?.as_str();
            let invocation = (run.commands.iter())
                .filter_map(|line| Invocation::of_program(line, program))
                .find(|it| is_ours(it) && it.variable("OUT_DIR") == Some(ran.out_dir.as_str()));
            match invocation.filter(|it| !wrote_files(it)) {
                Some(invocation) => script = Some(Script::new(invocation, printed)),
                None => inputs.extend(printed.watched),
            }
        }
        // Cargo may have read such a file before it changed.
        if Stamp::of(&inputs)?.newest >= began.checked_sub(CLOCK_LAG) {
            return None;
        }
        let mut guarded = inputs;
        guarded.extend(others().flat_map(|it| &it.filenames).map(PathBuf::from));
        guarded.push(which::which(&rustc.program).ok()?);

        Some(Self {
            linker: Linker::prepare(run.compiled.executable.as_ref()?, &rustc).ok()?,
            lock: objects.with_file_name(".cargo-lock"),
            dep_info: objects.join(stem.concat() + ".d"),
            stamp: Stamp::of(&guarded)?,
            guarded,
            script,
            rustc,
            base: Compiled {
                executable: None,
                problems: run.others_problems.clone(),
                ..run.compiled.clone()
            },
        })
    }
}

/// Where cargo and rustup look for what decides the commands, whether or not a file is there.
fn settings(package: &Package) -> Vec<PathBuf> {
    let workspace: &Path = package.metadata.workspace_root.as_ref();
    let homes = [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")];
    let [cargo, rustup] = homes.map(|(variable, usual)| {
        let usual = || std::env::home_dir().unwrap_or_default().join(usual);
        std::env::var_os(variable).map_or_else(usual, PathBuf::from)
    });
    let mut files = vec![
        package.root.join("Cargo.toml"),
        workspace.join("Cargo.toml"),
        workspace.join("Cargo.lock"),
        cargo.join("config.toml"),
        cargo.join("config"),
        rustup.join("settings.toml"),
    ];
    let names = [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];
    for folder in package.root.ancestors() {
        files.extend(names.map(|name| folder.join(name)));
    }
    files
}

/// The files of a local crate, from the list that rustc left beside it.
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
