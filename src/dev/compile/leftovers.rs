//! The object files that rustc leaves behind when it is killed. Cargo never removes them.

use std::fs::{self, File};
use std::path::Path;

use crate::project::cargo::Package;

/// Clears the build folder that `executable` came from, unless another cargo is at work there.
pub fn remove(package: &Package, executable: &Path) -> Option<()> {
    // On macOS the debug information stays in these files.
    if cfg!(target_os = "macos") {
        return None;
    }
    let target = &package.metadata.target_directory;
    let profile = executable.parent()?.strip_prefix(target).ok()?;
    let build = package.metadata.build_directory.as_ref().unwrap_or(target);
    let folder = build.as_std_path().join(profile);
    let lock = File::open(folder.join(".cargo-lock")).ok()?;
    lock.try_lock().ok()?;
    for entry in fs::read_dir(folder.join("deps")).ok()?.flatten() {
        if entry.file_name().to_string_lossy().ends_with(".rcgu.o") {
            let _ = fs::remove_file(entry.path());
        }
    }
    Some(())
}
