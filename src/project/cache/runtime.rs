//! The project's copy of the runtime in the cache. Cargo judges a path dependency by file times,
//! which mean nothing between projects, so the cache compares the contents.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::Artifact;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::snapshot::Sizes;
use super::{hex, units};
use crate::files::modified;
use crate::project::OUTPUT_FOLDER;
use crate::project::cargo::Package;

/// Cargo takes a crate for fresh if no source is newer than this file.
const DEP_INFO: &str = "dep-lib-chapplin";

pub struct Runtime {
    folder: PathBuf,
    /// Of every file's path and contents.
    pub digest: String,
    newest: SystemTime,
}

impl Runtime {
    pub fn of(package: &Package) -> Option<Self> {
        let ours = package.metadata.packages.iter().find(|it| it.id == package.id)?;
        let mut paths = ours.dependencies.iter().filter_map(|it| it.path.as_ref());
        let folder = paths.find(|it| it.ends_with(Path::new(OUTPUT_FOLDER).join("runtime")))?;
        let (mut digest, mut newest) = (Sha256::new(), SystemTime::UNIX_EPOCH);
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry.ok()?.into_path();
            if path.is_file() {
                let time = modified(&path)?;
                let contents = fs::read(&path).ok().filter(|_| modified(&path) == Some(time))?;
                digest.update(format!("{:?}{}:", path.strip_prefix(folder).ok()?, contents.len()));
                digest.update(contents);
                newest = newest.max(time);
            }
        }
        Some(Self { folder: folder.into(), digest: hex(&digest.finalize()), newest })
    }

    /// The files of its build in the profile folder `built`, if they were made from these sources.
    pub fn outputs(&self, artifacts: &[Artifact], built: &Path) -> Option<Sizes> {
        let manifest = self.folder.join("Cargo.toml");
        let own = artifacts.iter().filter(|it| it.manifest_path == manifest);
        let files = units::files(&units::of(own, &[], built), built)?;
        let current = dep_infos(built, &files).any(|it| modified(&it) >= Some(self.newest));
        current.then_some(files)
    }

    /// Tells cargo that the restored `files` are as new as the sources. A later edit is newer still.
    pub fn mark_fresh(&self, built: &Path, files: &Sizes) -> io::Result<()> {
        dep_infos(built, files)
            .try_for_each(|file| File::options().write(true).open(file)?.set_modified(self.newest))
    }
}

fn dep_infos(built: &Path, files: &Sizes) -> impl Iterator<Item = PathBuf> {
    files.keys().filter(|it| it.ends_with(DEP_INFO)).map(|it| built.join(it))
}
