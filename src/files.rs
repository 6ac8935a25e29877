//! Files as values, and the one writer that stores them or compares them with the disk.

mod transaction;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::project::OUTPUT_FOLDER;
pub use transaction::Transaction;

/// What some part of the disk should hold. All paths are absolute.
#[derive(Debug, Default)]
pub struct Files {
    contents: HashMap<PathBuf, Vec<u8>>,
    owned: BTreeSet<PathBuf>,
    removed: BTreeSet<PathBuf>,
}

/// A file that is not as it should be.
#[derive(Debug)]
pub struct Change<'a> {
    pub path: PathBuf,
    /// What the disk holds, unless the file is missing.
    pub old: Option<Vec<u8>>,
    /// What it should hold, unless the file should be deleted.
    pub new: Option<&'a [u8]>,
}

impl Files {
    pub fn add(&mut self, path: PathBuf, contents: impl Into<Vec<u8>>) {
        self.contents.insert(path, contents.into());
    }

    /// Has one file removed, in a folder that is not ours.
    pub fn remove(&mut self, path: PathBuf) {
        self.removed.insert(path);
    }

    /// Claims a whole folder: any file below it that was not added is left over, and is removed.
    pub fn own(&mut self, folder: PathBuf) {
        self.owned.insert(folder);
    }

    pub fn extend(&mut self, other: Files) {
        self.contents.extend(other.contents);
        self.owned.extend(other.owned);
        self.removed.extend(other.removed);
    }

    /// Forgets all that is outside `folder`.
    pub fn keep_only(&mut self, folder: &Path) {
        self.contents.retain(|path, _| path.starts_with(folder));
        self.owned.retain(|path| path.starts_with(folder));
    }

    /// Compares with the disk and writes nothing.
    pub fn changes(&self) -> Result<Vec<Change<'_>>> {
        Ok(self.compare()?.0)
    }

    /// Makes the disk match, and leaves files that already do untouched. A failure changes nothing, and
    /// a reader never sees half a file.
    pub fn store(&self) -> Result<Vec<Change<'_>>> {
        Ok(self.begin()?.commit())
    }

    /// As [`Self::store`], but the changes are undone unless the result is committed. Until then, other
    /// writers of the same `.chapplin` wait.
    pub fn begin(&self) -> Result<Transaction<'_>> {
        let parents = self.owned.iter().filter_map(|folder| folder.parent());
        let outputs: BTreeSet<_> = parents.filter(|it| it.ends_with(OUTPUT_FOLDER)).collect();
        let mut transaction = Transaction::new(&self.owned);
        let mut is_only_writer = !outputs.is_empty();
        for folder in &outputs {
            is_only_writer &= transaction.lock(folder)?;
        }
        let (changes, hidden) = self.compare()?;
        if is_only_writer {
            let beside = outputs.iter().flat_map(fs::read_dir).flatten().flatten();
            transaction::remove_temporary_files(beside.map(|entry| entry.path()).chain(hidden));
        }
        transaction.apply(changes)?;
        Ok(transaction)
    }

    /// The changes, and the hidden files in the owned folders.
    fn compare(&self) -> Result<(Vec<Change<'_>>, Vec<PathBuf>)> {
        let mut changes = Vec::new();
        for (path, new) in &self.contents {
            let old = read(path)?;
            if !old.as_ref().is_some_and(|old| equivalent(path, old, new)) {
                changes.push(Change { path: path.clone(), old, new: Some(new) });
            }
        }
        for path in &self.removed {
            if let Some(old) = read(path)? {
                changes.push(Change { path: path.clone(), old: Some(old), new: None });
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let mut hidden = Vec::new();
        // The target of a symbolic link is not ours to clear out.
        let is_real = |folder: &&PathBuf| folder.is_dir() && !folder.is_symlink();
        for folder in self.owned.iter().filter(is_real) {
            for entry in WalkDir::new(folder).sort_by_file_name() {
                let entry = entry?;
                if !entry.file_type().is_file() || self.contents.contains_key(entry.path()) {
                    continue;
                }
                // Finder and editors leave hidden files about, which are not stale output.
                if entry.file_name().as_encoded_bytes().starts_with(b".") {
                    hidden.push(entry.into_path());
                } else {
                    let old = read(entry.path())?;
                    changes.push(Change { old, path: entry.into_path(), new: None });
                }
            }
        }
        Ok((changes, hidden))
    }
}

pub fn modified(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|it| it.modified()).ok()
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read `{}`", path.display())),
    }
}

/// Whether two contents differ only by git's line endings or the user's rustfmt.
pub fn equivalent(path: &Path, old: &[u8], new: &[u8]) -> bool {
    if old == new {
        return true;
    }
    let (Ok(old), Ok(new)) = (str::from_utf8(old), str::from_utf8(new)) else {
        return false;
    };
    let old = old.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if old == new.replace("\r\n", "\n") {
        return true;
    }
    let canonical =
        |text: &str| syn::parse_file(text).ok().map(|file| prettyplease::unparse(&file));
    path.ends_with("register.rs") && canonical(&old).is_some_and(|old| Some(old) == canonical(new))
}
