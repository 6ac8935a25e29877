//! Telling whether files have changed, by time and size, as cargo does.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::SystemTime;

use walkdir::WalkDir;

/// With more files than this, checking them would cost what the shortcut saves.
const MAX_FILES: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stamp {
    hash: u64,
    pub newest: Option<SystemTime>,
}

impl Stamp {
    /// Covers all below a folder, and a path's absence too.
    pub fn of(paths: &[PathBuf]) -> Option<Self> {
        let (mut hasher, mut newest) = (DefaultHasher::new(), None);
        paths.hash(&mut hasher);
        let entries = (paths.iter()).flat_map(|path| WalkDir::new(path).follow_links(true));
        for (count, entry) in entries.enumerate() {
            if count == MAX_FILES {
                return None;
            }
            let metadata = entry.and_then(|it| it.metadata()).ok();
            let seen = metadata.map(|it| (it.modified().ok(), it.len()));
            seen.hash(&mut hasher);
            newest = newest.max(seen.and_then(|(modified, _)| modified));
        }
        Some(Self { hash: hasher.finish(), newest })
    }
}

/// Paths that must stay as they are now.
pub struct Guarded {
    paths: Vec<PathBuf>,
    stamp: Stamp,
}

impl Guarded {
    pub fn new(paths: Vec<PathBuf>) -> Option<Self> {
        Some(Self { stamp: Stamp::of(&paths)?, paths })
    }

    pub fn holds(&self) -> bool {
        Stamp::of(&self.paths) == Some(self.stamp)
    }
}
