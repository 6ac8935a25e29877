//! What cargo knows of the project. Paths are taken from cargo and never guessed.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::{Artifact, Metadata, MetadataCommand, PackageId, TargetKind};

use super::{CONFIG_FILE, Project};
use crate::diagnostic::Diagnostic;

/// The Cargo package in the project's folder.
#[derive(Debug, Clone)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub id: PackageId,
    /// The binary that is the server.
    pub binary: String,
    pub root: PathBuf,
    /// From `cargo metadata --no-deps`, which needs no network.
    pub metadata: Metadata,
}

impl Package {
    pub fn locate(project: &Project) -> Result<Self> {
        let metadata = metadata(project)?;
        let manifest = project.root.join("Cargo.toml");
        let Some(package) = metadata.packages.iter().find(|it| it.manifest_path == manifest) else {
            bail!(
                Diagnostic::error(format!("there is no Cargo package beside `{CONFIG_FILE}`"))
                    .help(format!("keep `{CONFIG_FILE}` next to the server's own `Cargo.toml`"))
            );
        };
        Ok(Self {
            name: package.name.to_string(),
            version: package.version.to_string(),
            id: package.id.clone(),
            binary: server_binary(package, project.config.bin.as_deref())?,
            root: project.root.clone(),
            metadata,
        })
    }

    /// What its `Cargo.toml` says, with the workspace's values filled in.
    pub fn manifest(&self) -> Result<&cargo_metadata::Package> {
        let found = self.metadata.packages.iter().find(|it| it.id == self.id);
        found.context("cargo does not list the package")
    }

    /// `cargo build` for the server alone. It runs in the project, where `.cargo/config.toml` is found.
    pub fn build_command(&self) -> Command {
        let mut command = Command::new(program());
        command.current_dir(&self.root).stdin(Stdio::null());
        command.args(["build", "--package", &self.id.repr, "--bin", &self.binary]);
        command
    }

    /// The server's executable, if that is what cargo reports in `artifact`.
    pub fn executable(&self, artifact: &Artifact) -> Option<PathBuf> {
        let is_server = artifact.package_id == self.id && artifact.target.name == self.binary;
        Some(artifact.executable.as_ref().filter(|_| is_server)?.into())
    }
}

/// The cargo that started us, if one did.
fn program() -> OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

fn metadata(project: &Project) -> Result<Metadata> {
    let mut command = MetadataCommand::new();
    command.cargo_path(program()).current_dir(&project.root).no_deps();
    match command.exec() {
        Err(cargo_metadata::Error::CargoMetadata { stderr }) => bail!(
            Diagnostic::error("cargo cannot read the project")
                .in_file("Cargo.toml")
                .note(stderr.trim().trim_start_matches("error: "))
        ),
        Err(cargo_metadata::Error::Io(error)) => bail!(
            Diagnostic::error(format!("cannot run cargo: {error}"))
                .help("install Rust from https://rustup.rs, and put `cargo` on the PATH")
        ),
        result => result.context("cannot understand `cargo metadata`"),
    }
}

fn server_binary(package: &cargo_metadata::Package, configured: Option<&str>) -> Result<String> {
    let binaries = package.targets.iter().filter(|target| target.is_kind(TargetKind::Bin));
    let names: Vec<&str> = binaries.map(|target| target.name.as_str()).collect();
    let wanted = match (configured.or(package.default_run.as_deref()), &names[..]) {
        (Some(name), _) | (None, &[name]) => name,
        (None, _) => package.name.as_str(),
    };
    if names.contains(&wanted) {
        return Ok(wanted.to_owned());
    }
    let Some(first) = names.first() else {
        bail!(
            Diagnostic::error(format!("the package `{}` has no binary", package.name))
                .help("add a `src/main.rs` that runs the server")
        );
    };
    let message = match configured {
        Some(name) => format!("the package `{}` has no binary named `{name}`", package.name),
        None => format!("cannot tell which binary of `{}` is the server", package.name),
    };
    bail!(
        Diagnostic::error(message)
            .in_file(CONFIG_FILE)
            .note(format!("its binaries are `{}`", names.join("`, `")))
            .help(format!("name one in `{CONFIG_FILE}`: `bin = \"{first}\"`"))
    )
}
