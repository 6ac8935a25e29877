//! The build cache, through which a new project starts with the dependencies that another has compiled.
//!
//! A snapshot is the dependencies' part of one successful build. It is copied only into a profile
//! folder that does not exist yet, with its file times. To cargo that is a target folder that was
//! moved, so cargo's own fingerprints decide what is still fresh. Every failure here is a cache miss.

mod runtime;
mod snapshot;
mod units;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Artifact, BuildScript};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use self::runtime::Runtime;
use self::snapshot::{Index, Snapshot};
use super::cargo::Package;
use super::manifest::read_toml;

const MAX_BYTES: u64 = 4 << 30;
/// Cargo writes this only into a target folder that it has created itself.
const CACHEDIR_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

pub struct BuildCache {
    folder: PathBuf,
    package: Package,
}

impl BuildCache {
    /// `None` if the cache is turned off, or if the user has chosen where cargo builds.
    pub fn open(package: &Package) -> Option<Self> {
        let metadata = &package.metadata;
        let default = metadata.workspace_root.join("target");
        let mut folders = metadata.build_directory.iter().chain([&metadata.target_directory]);
        if folders.any(|folder| *folder != default) {
            return None;
        }
        let folder = match std::env::var_os("CHAPPLIN_CACHE").filter(|it| !it.is_empty()) {
            Some(value) if value == "off" => return None,
            Some(folder) => std::path::absolute(folder).ok()?,
            None => {
                etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("chapplin")
            }
        };
        Some(Self { folder: folder.join("builds-v1"), package: package.clone() })
    }

    /// Fills the folder that `cargo` is about to build in from the closest snapshot, and returns the
    /// number of packages in that.
    pub fn restore(&self, cargo: &Command) -> Option<usize> {
        let profile = &profile_folder(cargo)?;
        let destination = self.target().join(profile);
        if destination.exists() {
            return None;
        }
        let runtime = Runtime::of(&self.package);
        let (toolchain, declared) = (self.toolchain(profile)?, self.declared(runtime.as_ref()));
        let locked = self.locked();
        let snapshots = Snapshot::all(&self.folder);
        let usable = snapshots.iter().filter(|it| it.index.toolchain == toolchain);
        let closest = usable.max_by_key(|it| {
            let differences = it.index.declared.symmetric_difference(&declared).count();
            (Reverse(differences), it.index.locked.intersection(&locked).count(), it.last_used)
        })?;

        if fs::create_dir(self.target()).is_ok() {
            fs::write(self.target().join("CACHEDIR.TAG"), CACHEDIR_TAG).ok()?;
        }
        let staged = tempfile::Builder::new().prefix(".restore-").tempdir_in(self.target()).ok()?;
        let filled = staged.path().join(profile);
        closest.copy_to(&filled, &closest.index.files).ok()?;
        if let Some(runtime) = runtime.filter(|it| closest.index.declared.contains(&it.digest)) {
            closest.copy_to(&filled, &closest.index.runtime_files).ok()?;
            runtime.mark_fresh(&filled, &closest.index.runtime_files).ok()?;
        }
        // This fails if a cargo has begun to build there meanwhile.
        fs::rename(filled, destination).ok()?;
        closest.mark_used();
        Some(closest.index.packages)
    }

    /// Keeps the dependencies of the build that made `executable`, unless a snapshot has them.
    pub fn save(
        &self,
        executable: &Path,
        artifacts: &[Artifact],
        scripts: &[BuildScript],
    ) -> Option<()> {
        // A build for another `--target` lies in two profile folders, and is not kept.
        let built = executable.parent().filter(|it| it.parent() == Some(self.target()))?;
        let profile = built.file_name()?.to_str()?;
        let runtime = Runtime::of(&self.package);
        let downloaded = || artifacts.iter().filter(|it| !it.package_id.repr.starts_with("path+"));
        let mut units = units::of(downloaded(), scripts, built);
        let mut id = Sha256::new();
        units.iter().chain(runtime.as_ref().map(|it| &it.digest)).for_each(|it| id.update(it));
        let folder = self.folder.join(hex(&id.finalize()[..16]));
        if units.is_empty() || Snapshot::read(&folder).inspect(Snapshot::mark_used).is_some() {
            return None;
        }

        // No cargo may write while the files are copied.
        let lock = File::open(built.join(".cargo-lock")).ok()?;
        lock.try_lock().ok()?;
        for script in scripts.iter().filter(|it| !units::is_relocatable(it, built)) {
            units.remove(&units::hash_in(script.out_dir.as_ref(), built)?);
        }
        let runtime_files = runtime.as_ref().and_then(|it| it.outputs(artifacts, built));
        let index = Index {
            toolchain: self.toolchain(profile)?,
            declared: self.declared(runtime.as_ref()),
            locked: self.locked(),
            packages: downloaded().map(|it| &it.package_id).collect::<BTreeSet<_>>().len(),
            files: units::files(&units, built)?,
            runtime_files: runtime_files.unwrap_or_default(),
        };
        let room = MAX_BYTES.checked_sub(index.bytes())?;
        snapshot::evict(&self.folder, room);
        Snapshot::write(&folder, &index, built).ok()
    }

    fn target(&self) -> &Path {
        self.package.metadata.target_directory.as_ref()
    }

    /// Under another compiler, profile or flags, cargo would reuse nothing of a snapshot.
    fn toolchain(&self, profile: &str) -> Option<String> {
        let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let output =
            Command::new(rustc).arg("-vV").current_dir(&self.package.root).output().ok()?;
        let version = String::from_utf8_lossy(&output.stdout);
        let flags = ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"].map(|it| std::env::var(it).ok());
        Some(format!("{version}{profile} {flags:?}"))
    }

    /// What the project asks for. A new project has no lock file yet, so snapshots are compared by this.
    fn declared(&self, runtime: Option<&Runtime>) -> BTreeSet<String> {
        let metadata = &self.package.metadata;
        let dependencies = metadata.packages.iter().flat_map(|it| &it.dependencies);
        let manifest = read_toml(metadata.workspace_root.join("Cargo.toml").as_ref());
        let profiles = manifest.and_then(|it| Some(it.get("profile")?.to_string()));
        (dependencies.map(|it| format!("{} {} {:?}", it.name, it.req, it.features)))
            .chain(profiles)
            .chain(runtime.map(|it| it.digest.clone()))
            .collect()
    }

    fn locked(&self) -> BTreeSet<String> {
        let file = self.package.metadata.workspace_root.join("Cargo.lock");
        let lock = read_toml(file.as_ref()).unwrap_or_default();
        let packages = lock.get("package").and_then(|it| it.as_array()).into_iter().flatten();
        packages.filter_map(|it| Some(it.get("checksum")?.as_str()?.to_owned())).collect()
    }
}

/// `None` if the command builds somewhere else than in `target/PROFILE`.
fn profile_folder(cargo: &Command) -> Option<String> {
    let words = cargo.get_args().filter_map(|it| it.to_str());
    let mut words = words.flat_map(|it| it.splitn(2, '='));
    let mut profile = "dev";
    while let Some(word) = words.next() {
        match word {
            "--release" | "-r" => profile = "release",
            "--profile" => profile = words.next()?,
            "--target" | "--target-dir" => return None,
            _ => {}
        }
    }
    Some(if profile == "dev" { "debug" } else { profile }.to_owned())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
