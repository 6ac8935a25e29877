//! One of cargo's rustc commands, and running it again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Artifact;
use cargo_metadata::diagnostic::Diagnostic;
use futures::StreamExt;

use super::invocation::Invocation;
use crate::dev::Problem;
use crate::dev::compile::dep_info::DepInfo;
use crate::dev::compile::message;
use crate::dev::process::{Group, lines};
use crate::project::cargo::Package;

/// Has the linker's allocator ask for huge pages, since page faults are otherwise a fifth of its time.
/// What it writes is the same.
const TUNABLES: &str = "GLIBC_TUNABLES";
const HUGE_PAGES: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=33554432";

pub struct Rustc {
    pub invocation: Invocation,
    /// The executable or the rlib.
    pub output: PathBuf,
    /// Cargo's record of what `output` was built from.
    pub fingerprint: PathBuf,
    pub dep_info: PathBuf,
}

pub struct Outcome {
    pub problems: Vec<Problem>,
    /// The files that rustc read, or `None` if they have errors.
    pub sources: Option<Vec<PathBuf>>,
}

impl Rustc {
    /// `None` unless `invocation` builds `artifact`, with its files where we expect them.
    pub fn of(invocation: &Invocation, artifact: &Artifact) -> Option<Self> {
        let folder = Path::new(invocation.value_of("--out-dir")?);
        let hash = invocation.codegen_option("extra-filename")?;
        let stem = format!("{}{hash}", invocation.value_of("--crate-name")?);
        let name = &artifact.target.name;
        let (kind, output) = if artifact.target.is_bin() {
            invocation.variable("CARGO_BIN_NAME").filter(|it| it == name)?;
            ("bin", folder.join(&stem))
        } else {
            let output = folder.join(format!("lib{stem}.rlib"));
            let expected = [output.clone(), output.with_extension("rmeta")];
            let is_rlib = artifact.filenames.iter().all(|it| expected.contains(&it.into()));
            is_rlib.then_some(("lib", output))?
        };
        let fingerprint = format!("{}{hash}/{kind}-{name}", invocation.variable("CARGO_PKG_NAME")?);
        let fingerprint = folder.with_file_name(".fingerprint").join(fingerprint);
        let found = invocation.is_for(artifact) && output.is_file() && fingerprint.is_file();
        found.then(|| Self {
            invocation: invocation.clone(),
            dep_info: folder.join(format!("{stem}.d")),
            output,
            fingerprint,
        })
    }

    /// An error means that rustc failed for some reason other than the source, or that the source
    /// read a variable that cargo would not have set so, as one of `added`.
    pub async fn run(&self, package: &Package, added: &[(&str, OsString)]) -> Result<Outcome> {
        let workspace: &Path = package.metadata.workspace_root.as_ref();
        // Cargo empties the fingerprint before it runs rustc too, so that no output of an
        // unfinished build passes for fresh.
        fs::write(&self.fingerprint, "")?;
        // Cargo's executable is a hard link to this file, and some linkers write in place.
        let _ = fs::remove_file(&self.output);
        let mut added = added.to_vec();
        if env::var_os(TUNABLES).is_none() && self.invocation.variable(TUNABLES).is_none() {
            added.push((TUNABLES, HUGE_PAGES.into()));
        }
        let mut command = self.invocation.command(workspace);
        command.envs(added.iter().cloned());
        let (mut group, pipes) = Group::spawn(command)?;
        let (messages, _) = tokio::join!(
            lines(pipes.stderr, usize::MAX).collect::<Vec<_>>(),
            lines(pipes.stdout, usize::MAX).count(),
        );
        let problems: Vec<_> = (messages.iter())
            .filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok())
            .filter(|it| !is_summary(&it.message))
            .filter_map(|it| message::problem(package, &it))
            .collect();
        let succeeded = group.wait().await?.success();

        // rustup adds these to cargo's environment, so they are missing from the recorded command.
        let is_rustups = |name: &str| name.starts_with("RUSTUP_") || name == "CARGO_HOME";
        let list = DepInfo::read(&self.dep_info);
        for (name, is_set) in list.iter().flat_map(DepInfo::variables) {
            let differs =
                if is_set { added.iter().any(|it| it.0 == name) } else { is_rustups(name) };
            ensure!(!differs, "the source reads {name}, which differs under cargo");
        }
        if succeeded {
            let list = list.as_ref().context("no list of sources")?;
            return Ok(Outcome { problems, sources: Some(list.paths(workspace)) });
        }
        let in_source = problems.iter().any(|it| it.is_error() && it.file.is_some());
        ensure!(in_source, "rustc failed, and not over the source");
        Ok(Outcome { problems, sources: None })
    }
}

/// The counts with which rustc ends. Cargo leaves them out too.
fn is_summary(message: &str) -> bool {
    message.starts_with("aborting due to")
        || message.ends_with("warning emitted")
        || message.ends_with("warnings emitted")
}
