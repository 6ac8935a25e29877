//! What the watcher reads from the disk: the folders and files of a scope, and their contents.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Scope;
use crate::files::modified;

/// A file larger than this is judged by its size and time.
const HASHED_BYTES: u64 = 8 << 20;
/// inotify pays for each folder of a tree, `target` included, so there we pick the folders ourselves.
const BY_FOLDER: bool = cfg!(target_os = "linux");

/// The folders to watch, each with whether the watch is deep, and the files in them that matter.
pub fn walk(scope: &Scope) -> (BTreeMap<PathBuf, bool>, BTreeSet<PathBuf>) {
    let mut folders = BTreeMap::new();
    let mut files: BTreeSet<_> = scope.files().collect();
    for path in files.iter().chain(scope.trees().filter(|it| !it.is_dir())) {
        let nearest = path.ancestors().skip(1).find(|folder| folder.is_dir());
        folders.extend(nearest.map(|folder| (folder.to_owned(), false)));
    }
    let outermost = |tree: &&PathBuf| !tree.parent().is_some_and(|parent| scope.covers(parent));
    for tree in scope.trees().filter(outermost).filter(|it| it.is_dir()) {
        folders.insert(tree.clone(), !BY_FOLDER);
        let entries = walkdir::WalkDir::new(tree).into_iter().filter_entry(|it| {
            scope.covers(it.path()) && !(it.file_type().is_dir() && is_cache(it.path()))
        });
        for entry in entries.flatten() {
            if entry.file_type().is_dir() {
                if BY_FOLDER {
                    folders.insert(entry.into_path(), false);
                }
            } else if scope.work(entry.path()).any() {
                files.insert(entry.into_path());
            }
        }
    }
    (folders, files)
}

/// Cargo marks each target folder so, wherever it is.
pub fn is_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists()
}

pub fn hash(file: &Path) -> Option<u64> {
    let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    let mut hasher = DefaultHasher::new();
    if metadata.len() > HASHED_BYTES {
        (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
    } else {
        fs::read(file).ok()?.hash(&mut hasher);
    }
    Some(hasher.finish())
}

/// Cargo goes by time, so it would overlook new contents in a file that was moved in or restored.
pub fn touch_if_old(file: &Path) {
    let age = modified(file).and_then(|time| time.elapsed().ok());
    if age.is_some_and(|age| age > Duration::from_millis(250)) {
        let file = fs::File::options().write(true).open(file);
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }
}
