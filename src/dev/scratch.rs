//! A temporary folder of one run of `dev`. A run that is killed cannot remove its folders, so the
//! next run does.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = "chapplin-dev-";
/// Locked for as long as the folder's owner lives.
const LOCK: &str = "lock";

pub struct Scratch {
    /// With no symbolic link in it, as the paths of file events are.
    pub path: PathBuf,
    _lock: File,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        // Servers keep their tasks' arguments and results here.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir()?;
        let path = dunce::canonicalize(folder.path())?;
        // The lock gets its name only once it is held, so no other run can take this one for dead.
        let lock = File::create(path.join("unlocked"))?;
        if lock.try_lock().is_ok() {
            fs::rename(path.join("unlocked"), path.join(LOCK))?;
        }
        std::thread::spawn(|| remove_abandoned(&std::env::temp_dir()));
        Ok(Self { path, _lock: lock, _folder: folder })
    }
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
