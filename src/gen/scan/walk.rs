//! The `.rs` and `.tsx` files of one definition folder.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::codegen::support::MAX_PATHS_TO_FOLDER;
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// Relative to the folder, with forward slashes, sorted. A missing folder has none.
pub fn files(project: &Project, folder: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<String> {
    let root = project.path(folder);
    let mut files = Vec::new();
    let mut visits = HashMap::new();
    let walk = WalkDir::new(&root).follow_links(true).min_depth(1);
    for entry in walk.into_iter().filter_entry(|entry| !is_ignored(entry)) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let path = error.path().unwrap_or(&root);
                // A dangling or cyclic link, or a file that an editor has just removed.
                if let Some(cause) = error.io_error()
                    && cause.kind() != ErrorKind::NotFound
                    && !path.is_symlink()
                {
                    let path = project.relative(path);
                    diagnostics.push(Diagnostic::error(format!("cannot read `{path}`: {cause}")));
                }
                continue;
            }
        };
        if entry.file_type().is_dir()
            && let Ok(real) = entry.path().canonicalize()
            && *visits.entry(real).and_modify(|count| *count += 1).or_insert(1)
                > MAX_PATHS_TO_FOLDER
        {
            let rule =
                format!("symlinks can lead to one folder by at most {MAX_PATHS_TO_FOLDER} paths");
            diagnostics.push(Diagnostic::error(rule).in_file(project.relative(entry.path())).help(
                "each path becomes a module: move shared code to `src/`, and remove the links",
            ));
            return Vec::new();
        }
        let extension = entry.path().extension().unwrap_or_default();
        if !entry.file_type().is_file() || extension != "rs" && extension != "tsx" {
            continue;
        }
        let path = crate::project::relative(&root, entry.path());
        let is_text = entry.path().strip_prefix(&root).is_ok_and(|path| path.to_str().is_some());
        if is_text && !path.contains(|it: char| it.is_control() || it == '\\') {
            files.push(path);
        } else {
            diagnostics.push(
                Diagnostic::error(
                    "a file's name must be UTF-8, with no control character or backslash",
                )
                .in_file(format!("{folder}/{}", path.escape_debug()))
                .help("rename it: its name goes into Rust and TypeScript source"),
            );
        }
    }
    files.sort();
    files
}

/// Hidden files, editors' locks (`.#a.rs`, `#a.rs`), npm's packages, and links back up the tree.
fn is_ignored(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    name.starts_with(b".")
        || name.starts_with(b"#")
        || name == b"node_modules"
        || entry.path_is_symlink() && leads_up(entry.path())
}

fn leads_up(link: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    let (target, folder) = (real(link), link.parent().and_then(real));
    target.zip(folder).is_some_and(|(target, folder)| folder.starts_with(target))
}
