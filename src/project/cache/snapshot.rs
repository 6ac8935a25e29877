//! Snapshots on disk. One appears whole, by a rename, and never changes, so readers need no lock.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::files::modified;

/// Its time is that of the snapshot's last use.
const INDEX: &str = "index.json";
/// A folder that has had no index for this long was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

/// Files, by their paths in a profile folder.
pub type Sizes = BTreeMap<PathBuf, u64>;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    pub toolchain: String,
    pub declared: BTreeSet<String>,
    /// The checksums in `Cargo.lock`.
    pub locked: BTreeSet<String>,
    pub packages: usize,
    pub files: Sizes,
    pub runtime_files: Sizes,
}

pub struct Snapshot {
    folder: PathBuf,
    pub index: Index,
    pub last_used: SystemTime,
}

impl Index {
    pub fn bytes(&self) -> u64 {
        self.files.values().chain(self.runtime_files.values()).sum()
    }
}

impl Snapshot {
    pub fn all(cache: &Path) -> Vec<Self> {
        folders(cache).filter_map(|it| Self::read(&it)).collect()
    }

    pub fn read(folder: &Path) -> Option<Self> {
        let index = serde_json::from_slice(&fs::read(folder.join(INDEX)).ok()?).ok()?;
        Some(Self { folder: folder.to_owned(), index, last_used: modified(&folder.join(INDEX))? })
    }

    /// Copies the files of `index` from the profile folder `built`.
    pub fn write(folder: &Path, index: &Index, built: &Path) -> io::Result<()> {
        let cache = folder.parent().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(cache)?;
        let staged = tempfile::tempdir_in(cache)?;
        let new = staged.path().join("new");
        copy(built, &new, &index.files)?;
        copy(built, &new, &index.runtime_files)?;
        fs::write(new.join(INDEX), serde_json::to_vec(index)?)?;
        // What is left of a snapshot that someone has partly deleted.
        if Self::read(folder).is_none() {
            let _ = fs::remove_dir_all(folder);
        }
        fs::rename(new, folder)
    }

    /// A damaged snapshot is removed, so that the next build replaces it.
    pub fn copy_to(&self, destination: &Path, files: &Sizes) -> io::Result<()> {
        let intact = |(name, size): (&PathBuf, &u64)| {
            fs::metadata(self.folder.join(name)).is_ok_and(|it| it.len() == *size)
        };
        if !files.iter().all(intact) {
            self.remove();
        }
        copy(&self.folder, destination, files)
    }

    pub fn mark_used(&self) {
        let index = File::options().write(true).open(self.folder.join(INDEX));
        let _ = index.and_then(|it| it.set_modified(SystemTime::now()));
    }

    fn remove(&self) {
        let _ = fs::remove_file(self.folder.join(INDEX));
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Removes the snapshots that were used longest ago, until the rest have at most `bytes`.
pub fn evict(cache: &Path, bytes: u64) {
    let mut snapshots = Snapshot::all(cache);
    snapshots.sort_by_key(|it| Reverse(it.last_used));
    let mut total = 0;
    for snapshot in snapshots {
        total += snapshot.index.bytes();
        if total > bytes {
            snapshot.remove();
        }
    }
    for folder in folders(cache).filter(|it| Snapshot::read(it).is_none()) {
        if modified(&folder).and_then(|it| it.elapsed().ok()) > Some(ABANDONED) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

fn folders(cache: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(cache).into_iter().flatten().flatten().map(|it| it.path())
}

/// Keeps the file times, by which cargo tells what was built after what. A hard link would not do,
/// since cargo rewrites some files in place; where the file system can, `fs::copy` shares the blocks.
fn copy(from: &Path, to: &Path, files: &Sizes) -> io::Result<()> {
    for (name, size) in files {
        let (source, copy) = (from.join(name), to.join(name));
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        if fs::copy(&source, &copy)? != *size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // Unix lets the owner set the time of a file that is read-only; Windows wants it open to write.
        let file = File::options().read(true).write(cfg!(windows)).open(&copy)?;
        file.set_modified(fs::metadata(&source)?.modified()?)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: SystemTime = SystemTime::UNIX_EPOCH;

    /// A snapshot of one file of ten bytes.
    fn snapshot(cache: &Path, name: &str) -> Snapshot {
        let built = tempfile::tempdir().unwrap();
        fs::write(built.path().join("a.rlib"), [0; 10]).unwrap();
        set_time(&built.path().join("a.rlib"), OLD);
        let index = Index { files: [("a.rlib".into(), 10)].into(), ..Index::default() };
        Snapshot::write(&cache.join(name), &index, built.path()).unwrap();
        set_time(&cache.join(name).join(INDEX), OLD);
        Snapshot::read(&cache.join(name)).unwrap()
    }

    fn set_time(file: &Path, time: SystemTime) {
        File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
    }

    #[test]
    fn the_snapshots_used_longest_ago_make_room() {
        let cache = tempfile::tempdir().unwrap();
        let [a, _, c] = ["a", "b", "c"].map(|name| snapshot(cache.path(), name));
        a.mark_used();
        c.mark_used();
        evict(cache.path(), 29);
        assert_eq!(folders(cache.path()).collect::<BTreeSet<_>>(), [a.folder, c.folder].into());
    }

    #[test]
    fn a_copy_keeps_the_times_and_a_damaged_snapshot_gives_none() {
        let (cache, target) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let snapshot = snapshot(cache.path(), "a");
        snapshot.copy_to(target.path(), &snapshot.index.files).unwrap();
        assert_eq!(modified(&target.path().join("a.rlib")), Some(OLD));
        fs::write(snapshot.folder.join("a.rlib"), "cut").unwrap();
        snapshot.copy_to(target.path(), &snapshot.index.files).unwrap_err();
        assert_eq!(folders(cache.path()).count(), 0);
    }
}
