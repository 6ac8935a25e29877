//! Applies a set of changes to the disk: all of them, or none.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::Change;

/// A temporary file is named by this and six letters or digits.
const TEMPORARY_PREFIX: &str = ".tmp";

/// Changes that are on the disk, and are undone on drop unless [`Self::commit`] was called.
pub struct Transaction<'a> {
    owned: &'a BTreeSet<PathBuf>,
    changes: Vec<Change<'a>>,
    /// Each removed file under a temporary name, with its real one.
    removed: Vec<(TempPath, PathBuf)>,
    /// Indices into `changes`.
    written: Vec<usize>,
    /// Each after the folder that holds it.
    created_folders: Vec<PathBuf>,
    locks: Vec<File>,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(owned: &'a BTreeSet<PathBuf>) -> Self {
        Self {
            owned,
            changes: Vec::new(),
            removed: Vec::new(),
            written: Vec::new(),
            created_folders: Vec::new(),
            locks: Vec::new(),
        }
    }

    /// Waits until no other transaction holds `folder`. False where the system cannot lock a folder.
    pub(super) fn lock(&mut self, folder: &Path) -> Result<bool> {
        self.create_folder(folder)
            .with_context(|| format!("cannot write `{}`", folder.display()))?;
        let lock = File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
        Ok(lock.map(|lock| self.locks.push(lock)).is_ok())
    }

    /// Every new file is written under a temporary name before any is moved in, so that a full disk
    /// leaves nothing to undo.
    pub(super) fn apply(&mut self, changes: Vec<Change<'a>>) -> Result<()> {
        let cannot = |verb: &str, path: &Path| format!("cannot {verb} `{}`", path.display());
        let mut staged = Vec::new();
        for (index, Change { path, new, .. }) in changes.iter().enumerate() {
            let Some(new) = new else { continue };
            let file = self.create_folder(folder_of(path)).and_then(|()| stage(path, new));
            staged.push((index, file.with_context(|| cannot("write", path))?));
        }
        // Removals come first: where the file system ignores case, a renamed file is both.
        for Change { path, .. } in changes.iter().filter(|change| change.new.is_none()) {
            match stage(path, b"").and_then(|aside| fs::rename(path, &aside).map(|()| aside)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                aside => {
                    self.removed
                        .push((aside.with_context(|| cannot("remove", path))?, path.clone()));
                }
            }
        }
        self.changes = changes;
        for (index, file) in staged {
            let path = &self.changes[index].path;
            file.persist(path).map_err(io::Error::from).with_context(|| cannot("replace", path))?;
            self.written.push(index);
        }
        Ok(())
    }

    pub fn commit(mut self) -> Vec<Change<'a>> {
        let is_owned = |folder: &&Path| self.owned.iter().any(|owned| folder.starts_with(owned));
        for (aside, path) in mem::take(&mut self.removed) {
            drop(aside);
            let mut emptied = path.ancestors().skip(1).take_while(is_owned);
            let _ = emptied.try_for_each(fs::remove_dir);
        }
        self.written.clear();
        self.created_folders.clear();
        mem::take(&mut self.changes)
    }

    fn create_folder(&mut self, folder: &Path) -> io::Result<()> {
        let missing = folder.ancestors().take_while(|it| it.symlink_metadata().is_err());
        let missing: Vec<_> = missing.map(Path::to_owned).collect();
        self.created_folders.extend(missing.into_iter().rev());
        fs::create_dir_all(folder)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // The error that led here is the one to show, so failures to undo are ignored.
        for &index in &self.written {
            let Change { path, old, .. } = &self.changes[index];
            let _ = match old {
                Some(old) => stage(path, old).and_then(|file| Ok(file.persist(path)?)),
                None => fs::remove_file(path),
            };
        }
        for (aside, path) in self.removed.drain(..) {
            let _ = aside.persist(path);
        }
        for folder in self.created_folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Removes those of `files` that a killed transaction left.
pub(super) fn remove_temporary_files(files: impl Iterator<Item = PathBuf>) {
    for file in files {
        let random = file.file_name().and_then(|it| it.to_str()?.strip_prefix(TEMPORARY_PREFIX));
        if random.is_some_and(|it| it.len() == 6 && it.bytes().all(|it| it.is_ascii_alphanumeric()))
        {
            let _ = fs::remove_file(file);
        }
    }
}

/// A temporary file beside `path`.
fn stage(path: &Path, contents: &[u8]) -> io::Result<TempPath> {
    // `tempfile`'s own files are private to their owner; these get the usual permissions.
    let mut file = (tempfile::Builder::new().prefix(TEMPORARY_PREFIX))
        .make_in(folder_of(path), |path| File::create_new(path))?;
    file.as_file_mut().write_all(contents)?;
    Ok(file.into_temp_path())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::super::Files;
    use super::*;

    #[test]
    fn a_failure_at_the_last_step_undoes_every_earlier_one() {
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().join(name);
        for name in ["changed", "stale"] {
            fs::write(path(name), "old").unwrap();
        }
        let mut files = Files::default();
        files.own(root.path().to_owned());
        // `last` cannot be both a file and a folder, which shows only when it is moved in.
        for name in ["added/file", "changed", "last", "last/file"] {
            files.add(path(name), "new");
        }
        assert!(files.store().unwrap_err().to_string().starts_with("cannot replace"));
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 2);
        for name in ["changed", "stale"] {
            assert_eq!(fs::read_to_string(path(name)).unwrap(), "old");
        }
    }
}
