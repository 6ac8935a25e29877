//! Turns the system's events into changes of content.
//!
//! Folders are watched, never files, so that a file may be replaced. An event is only a reason to
//! look: what counts is a hash that differs.

mod barrier;
mod disk;
mod scope;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, mem};

use anyhow::{Context, Result};
use notify::event::ModifyKind;
use notify::{EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::files::modified;
pub use barrier::Barrier;
use disk::{hash, is_cache, touch_if_old, walk};
pub use scope::{Scope, Work};

/// File times come from a clock that lags by some milliseconds.
pub const CLOCK_LAG: Duration = Duration::from_millis(10);
/// The pause that ends a save.
const QUIET: Duration = Duration::from_millis(2);
/// How long a file may be missing or empty and still be in the middle of a save.
const SAVING: Duration = Duration::from_millis(60);

#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub work: Work,
    /// Whether the file was created or removed.
    pub created_or_removed: bool,
}

pub struct Watcher {
    system: RecommendedWatcher,
    events: mpsc::UnboundedReceiver<notify::Result<notify::Event>>,
    marks: barrier::Marks,
    scope: Scope,
    /// Each watched folder, and whether the watch takes in all below it.
    folders: BTreeMap<PathBuf, bool>,
    hashes: BTreeMap<PathBuf, u64>,
    pending: Option<Pending>,
    /// Why a folder could not be watched.
    pub failure: Option<String>,
}

/// Events that wait for a pause.
struct Pending {
    files: BTreeSet<PathBuf>,
    /// A folder came or went, or events were lost.
    rescan: bool,
    first: Instant,
    last: Instant,
}

impl Watcher {
    pub fn new(scratch: &Path) -> Result<(Self, Barrier)> {
        let (sender, events) = mpsc::unbounded_channel();
        // Without the mask, the build's own reads would be reported.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let (barrier, marks) = barrier::barrier(scratch.join("marks"));
        fs::create_dir(&marks.folder)?;
        let system = RecommendedWatcher::new(move |event| drop(sender.send(event)), config)
            .and_then(|mut system| {
                system.watch(&marks.folder, RecursiveMode::NonRecursive)?;
                Ok(system)
            })
            .context("cannot watch for changes")?;
        let watcher = Self {
            system,
            events,
            marks,
            scope: Scope::default(),
            folders: BTreeMap::new(),
            hashes: BTreeMap::new(),
            pending: None,
            failure: None,
        };
        Ok((watcher, barrier))
    }

    /// Waits for files to change. Cancel safe.
    ///
    /// This releases the requests that wait at the barrier, so the caller must first have published
    /// the work that the last changes call for.
    pub async fn changes(&mut self) -> Vec<Change> {
        loop {
            let event = match &self.pending {
                None => {
                    self.marks.release();
                    self.events.recv().await
                }
                Some(pending) => match timeout_at(pending.due(), self.events.recv()).await {
                    Ok(event) => event,
                    Err(_) if pending.due() > Instant::now() => continue,
                    Err(_) => match self.flush() {
                        changes if changes.is_empty() => continue,
                        changes => return changes,
                    },
                },
            };
            match event {
                Some(event) => self.record(event),
                None => return std::future::pending().await,
            }
        }
    }

    /// Widens or narrows the watch. A file that is new to it has changed if it was written after `since`.
    pub fn set_scope(&mut self, scope: &Scope, since: Option<SystemTime>) -> Vec<Change> {
        if *scope == self.scope {
            return Vec::new();
        }
        let before = mem::replace(&mut self.scope, scope.clone());
        let first = before == Scope::default();
        self.hashes.retain(|path, _| scope.work(path).any());
        let mut changes = Vec::new();
        // A file that already mattered is left to its own events.
        for path in self.watch_folders().into_iter().filter(|it| first || !before.work(it).any()) {
            let Some(hash) = hash(&path) else { continue };
            self.hashes.insert(path.clone(), hash);
            let written = modified(&path).map(|time| time + CLOCK_LAG);
            if since.is_some() && written >= since && !scope.is_generated(&path) {
                changes.push(Change { work: scope.work(&path), path, created_or_removed: false });
            }
        }
        changes
    }

    fn record(&mut self, event: notify::Result<notify::Event>) {
        let lost = event.as_ref().map_or(true, |event| event.need_rescan());
        if lost {
            self.pending().rescan = true;
        }
        let Ok(event) = event else { return };
        // Windows reports a folder as modified whenever a file in it is.
        let moved = match event.kind {
            EventKind::Modify(kind) => matches!(kind, ModifyKind::Name(_)),
            _ => true,
        };
        for path in event.paths {
            if self.marks.record(&path) {
                continue;
            }
            if moved && self.is_folder(&path) {
                // A folder of the same name may have taken its place, and needs a watch of its own.
                let below = self.folders.extract_if(.., |it, _| it.starts_with(&path));
                for (folder, _) in below {
                    let _ = self.system.unwatch(&folder);
                }
                self.pending().rescan = true;
            } else if self.scope.work(&path).any() {
                self.pending().files.insert(path);
            }
        }
    }

    /// Whether `path` is, or was, a folder with something that matters in it.
    fn is_folder(&self, path: &Path) -> bool {
        let above = |it: &PathBuf| it != path && it.starts_with(path);
        let next_known = self.hashes.range(path.to_owned()..).take(2);
        self.folders.contains_key(path)
            || next_known.map(|(file, _)| file).any(above)
            || path.is_dir()
                && (self.scope.covers(path) && !is_cache(path)
                    || self.scope.trees().any(above)
                    || self.scope.files().any(|it| above(&it)))
    }

    fn pending(&mut self) -> &mut Pending {
        let now = Instant::now();
        let pending = self.pending.get_or_insert(Pending {
            files: BTreeSet::new(),
            rescan: false,
            first: now,
            last: now,
        });
        pending.last = now;
        pending
    }

    fn flush(&mut self) -> Vec<Change> {
        let Some(mut pending) = self.pending.take() else {
            return Vec::new();
        };
        if pending.rescan {
            pending.files.extend(self.watch_folders());
            pending.files.extend(self.hashes.keys().cloned());
        }
        (pending.files.into_iter()).filter_map(|path| self.compare(path)).collect()
    }

    fn compare(&mut self, path: PathBuf) -> Option<Change> {
        let new = hash(&path);
        let old = match new {
            Some(hash) => self.hashes.insert(path.clone(), hash),
            None => self.hashes.remove(&path),
        };
        // `dev` writes the generated files itself, so only their removal is a change.
        if old == new || new.is_some() && self.scope.is_generated(&path) {
            return None;
        }
        let created_or_removed = old.is_none() || new.is_none();
        let mut work = self.scope.work(&path);
        if work.server {
            touch_if_old(&path);
        }
        work.server |= created_or_removed && self.scope.is_view_of_a_tool(&path);
        Some(Change { path, work, created_or_removed })
    }

    /// Watches every folder of the scope, and lists the files that matter.
    fn watch_folders(&mut self) -> BTreeSet<PathBuf> {
        // What is created before its folder's watch begins is found by walking once more.
        loop {
            let (folders, files) = walk(&self.scope);
            let gone = (self.folders.keys()).filter(|it| !folders.contains_key(*it));
            let mut steps: Vec<_> = gone.map(PathOp::unwatch).collect();
            for (folder, deep) in &folders {
                match self.folders.get(folder) {
                    Some(known) if known == deep => {}
                    _ if *deep => steps.push(PathOp::watch_recursive(folder)),
                    _ => steps.push(PathOp::watch_non_recursive(folder)),
                }
            }
            if steps.is_empty() {
                return files;
            }
            self.folders = folders;
            while let Err(error) = self.system.update_paths(steps) {
                if matches!(error.source.kind, notify::ErrorKind::MaxFilesWatch) {
                    self.failure = Some(error.source.to_string());
                }
                steps = error.remaining;
                if steps.is_empty() {
                    break;
                }
            }
        }
    }
}

impl Pending {
    fn due(&self) -> Instant {
        let latest = self.first + SAVING;
        let unfinished = |file: &PathBuf| fs::metadata(file).map_or(true, |it| it.len() == 0);
        if self.rescan || self.files.len() > 8 || self.files.iter().any(unfinished) {
            latest
        } else {
            latest.min(self.last + QUIET)
        }
    }
}
