//! A project's copy of the view runtime, which `tsc`, editors and tests of views read.

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::File;

use crate::assets;
use crate::files::Files;
use crate::project::config::{Config, Ui};
use crate::project::manifest::normalize;

/// What only other files import, and what only `dev` bundles.
const INNER_FOLDERS: [&str; 2] = ["core", "dev"];
const FRAMEWORKS: [(&str, Ui); 4] =
    [("hono", Ui::Hono), ("preact", Ui::Preact), ("react", Ui::React), ("solid", Ui::Solid)];

/// Adds the modules that a project's views may import, and all that those import.
pub fn add(config: &Config, folder: &Path, files: &mut Files) {
    let mut queue = assets::files_in(&assets::CLIENT);
    queue.retain(|file| is_entry_point(config, file.path()));
    let mut needed = BTreeMap::new();
    while let Some(file) = queue.pop() {
        if needed.insert(file.path(), file.contents()).is_none() {
            queue.extend(imports(file));
        }
    }
    for (path, contents) in needed {
        files.add(folder.join(path), contents);
    }
    files.add(folder.join("LICENSE"), super::LICENSE);
}

fn is_entry_point(config: &Config, path: &Path) -> bool {
    let name = path.to_string_lossy();
    let is_foreign = |word| FRAMEWORKS.iter().any(|(name, ui)| word == *name && config.ui != *ui);
    // Under Preact, `react` is an alias, so React's hooks work too.
    let is_aliased = config.ui == Ui::Preact && name == "react.ts";
    !INNER_FOLDERS.iter().any(|folder| path.starts_with(folder))
        && (is_aliased || !name.split(['/', '.', '-']).any(is_foreign))
}

/// The files that a relative path in quotes leads to.
fn imports(file: &'static File<'static>) -> impl Iterator<Item = &'static File<'static>> {
    let folder = file.path().parent().unwrap_or(Path::new(""));
    let pieces = file.contents_utf8().unwrap_or_default().split('"');
    let paths = pieces.filter(|it| it.starts_with("./") || it.starts_with("../"));
    paths.filter_map(|path| assets::CLIENT.get_file(normalize(&folder.join(path))))
}
