//! A local library that the shortcut compiles again when it is stale, by cargo's own rule: a source
//! is newer than its last build, or a crate that it uses was rebuilt.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use cargo_metadata::{Artifact, PackageId};

use super::rustc::{Outcome, Rustc};
use super::stamp::Stamp;
use crate::dev::Problem;
use crate::dev::compile::dep_info::DepInfo;
use crate::files::modified;
use crate::project::cargo::Package;

pub struct Library {
    pub package: PackageId,
    pub rustc: Rustc,
    /// `None` if the last build failed or was cut short, or if the build script has run since.
    pub built: Option<Build>,
    /// Its own rlib, and those of the crates that it uses.
    rlibs: Vec<PathBuf>,
}

pub struct Build {
    pub warnings: Vec<Problem>,
    pub sources: Vec<PathBuf>,
    /// By the file system's clock.
    began: Option<SystemTime>,
    rlibs: Option<Stamp>,
}

impl Library {
    /// As cargo has just built it.
    pub fn new(
        rustc: Rustc,
        artifact: &Artifact,
        warnings: Vec<Problem>,
        workspace: &Path,
    ) -> Option<Self> {
        let used = (rustc.invocation.values_of("--extern"))
            .filter_map(|it| Some(Path::new(it.split_once('=')?.1).with_extension("rlib")));
        let rlibs: Vec<_> = used.chain([rustc.output.clone()]).collect();
        let built = Build {
            warnings,
            sources: DepInfo::read(&rustc.dep_info)?.paths(workspace),
            began: modified(&rustc.fingerprint.with_file_name("invoked.timestamp")),
            rlibs: Stamp::of(&rlibs),
        };
        Some(Self { package: artifact.package_id.clone(), rustc, built: Some(built), rlibs })
    }

    pub fn is_stale(&self) -> bool {
        self.built.as_ref().is_none_or(|built| {
            let changed = |file: &PathBuf| modified(file).is_none_or(|it| Some(it) >= built.began);
            built.sources.iter().any(changed) || Stamp::of(&self.rlibs) != built.rlibs
        })
    }

    pub fn uses(&self, other: &Self) -> bool {
        self.rlibs.contains(&other.rustc.output)
    }

    /// Returns the problems if one of them is an error.
    pub async fn compile(&mut self, package: &Package) -> Result<Option<Vec<Problem>>> {
        self.built = None;
        let Outcome { problems, sources } = self.rustc.run(package, &[]).await?;
        let Some(sources) = sources else { return Ok(Some(problems)) };
        self.built = Some(Build {
            warnings: problems,
            sources,
            // `run` emptied this file as it began.
            began: modified(&self.rustc.fingerprint),
            rlibs: Stamp::of(&self.rlibs),
        });
        Ok(None)
    }
}
