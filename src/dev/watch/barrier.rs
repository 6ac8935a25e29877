//! Makes sure that a request sees every file that was saved before it.
//!
//! The request creates a numbered file in a watched folder. Events arrive in order, so once the
//! supervisor has the event for that file, it has those of every earlier save.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::watch;

/// Only a file system that sends no events makes a request wait this long.
const LIMIT: Duration = Duration::from_secs(2);

pub struct Barrier {
    folder: PathBuf,
    issued: AtomicU64,
    passed: watch::Receiver<u64>,
}

/// The watcher's end.
pub struct Marks {
    pub folder: PathBuf,
    seen: u64,
    passed: watch::Sender<u64>,
}

pub fn barrier(folder: PathBuf) -> (Barrier, Marks) {
    let (sender, receiver) = watch::channel(0);
    let barrier = Barrier { folder: folder.clone(), issued: AtomicU64::new(1), passed: receiver };
    let marks = Marks { folder, seen: 0, passed: sender };
    (barrier, marks)
}

impl Barrier {
    pub async fn pass(&self) {
        let number = self.issued.fetch_add(1, Ordering::SeqCst);
        let file = self.folder.join(number.to_string());
        if fs::File::create(&file).is_err() {
            return;
        }
        let _ = fs::remove_file(&file);
        let mut passed = self.passed.clone();
        let _ = tokio::time::timeout(LIMIT, passed.wait_for(|passed| *passed >= number)).await;
    }
}

impl Marks {
    /// Returns whether `path` is one of the barrier's files.
    pub fn record(&mut self, path: &Path) -> bool {
        let Ok(name) = path.strip_prefix(&self.folder) else {
            return false;
        };
        let number = name.to_str().and_then(|name| name.parse().ok());
        self.seen = self.seen.max(number.unwrap_or(0));
        true
    }

    /// Lets through every request whose file was recorded.
    pub fn release(&self) {
        (self.passed).send_if_modified(|passed| std::mem::replace(passed, self.seen) != self.seen);
    }
}
