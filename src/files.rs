//! Files as values, and the one writer that stores them or compares them with the disk.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::{Context, Result};

/// What some part of the disk should hold. All paths are absolute.
#[derive(Debug, Default)]
pub struct Files {
    contents: HashMap<PathBuf, Vec<u8>>,
    owned: BTreeSet<PathBuf>,
}

/// A file that is not as it should be.
#[derive(Debug)]
pub struct Change<'a> {
    pub path: PathBuf,
    /// What the disk holds, unless the file is missing.
    pub old: Option<Vec<u8>>,
    /// What it should hold, unless the file should go.
    pub new: Option<&'a [u8]>,
}

impl Files {
    pub fn add(&mut self, path: PathBuf, contents: impl Into<Vec<u8>>) {
        self.contents.insert(path, contents.into());
    }

    /// Claims a whole folder: any file below it that was not added is left over, and is removed.
    pub fn own(&mut self, folder: PathBuf) {
        self.owned.insert(folder);
    }

    pub fn extend(&mut self, other: Files) {
        self.contents.extend(other.contents);
        self.owned.extend(other.owned);
    }

    /// Compares with the disk and writes nothing.
    pub fn changes(&self) -> Result<Vec<Change<'_>>> {
        let mut changes = Vec::new();
        for (path, new) in &self.contents {
            let old = read(path)?;
            if !old.as_ref().is_some_and(|old| equivalent(path, old, new)) {
                changes.push(Change { path: path.clone(), old, new: Some(new) });
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        // What a link leads to is not ours to clear out.
        let is_real = |folder: &&PathBuf| folder.is_dir() && !folder.is_symlink();
        for folder in self.owned.iter().filter(is_real) {
            for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
                let entry = entry?;
                // Finder and editors leave hidden files about, which are nobody's output.
                let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                if entry.file_type().is_file()
                    && !hidden
                    && !self.contents.contains_key(entry.path())
                {
                    changes.push(Change {
                        old: read(entry.path())?,
                        path: entry.into_path(),
                        new: None,
                    });
                }
            }
        }
        Ok(changes)
    }

    /// Makes the disk match, and leaves files that already do untouched.
    ///
    /// Every new file is written beside its place before any is moved in, so a full disk or a missing
    /// permission changes nothing, and a reader never sees half a file.
    pub fn store(&self) -> Result<Vec<Change<'_>>> {
        let changes = self.changes()?;
        let mut staged = Vec::new();
        for change in &changes {
            let Some(new) = change.new else { continue };
            let file = stage(&change.path, new)
                .with_context(|| format!("cannot write `{}`", change.path.display()))?;
            staged.push((file, &change.path));
        }
        // Removals come first: where the file system ignores case, a renamed file is both.
        for change in changes.iter().filter(|change| change.new.is_none()) {
            self.remove(&change.path)
                .with_context(|| format!("cannot remove `{}`", change.path.display()))?;
        }
        for (file, path) in staged {
            file.persist(path).with_context(|| format!("cannot replace `{}`", path.display()))?;
        }
        Ok(changes)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)?;
        let owned = |folder: &&Path| self.owned.iter().any(|owned| folder.starts_with(owned));
        for folder in path.ancestors().skip(1).take_while(owned) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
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

fn stage(path: &Path, contents: &[u8]) -> io::Result<tempfile::TempPath> {
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    // `tempfile`'s own files are private to their owner; these get the usual permissions.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    io::Write::write_all(file.as_file_mut(), contents)?;
    Ok(file.into_temp_path())
}

/// Whether a file says the same, after what git (line ends) and the user's rustfmt may have done to it.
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
