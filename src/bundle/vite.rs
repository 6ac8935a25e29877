//! Habits from Vite that build, but would fail in the frame. `node/suffixes.mjs` and
//! `esbuild::defines` make the others work.

use crate::diagnostic::{Diagnostic, Place};

/// esbuild's name for its warning at each `import.meta`.
pub const IMPORT_META: &str = "empty-import-meta";
/// How esbuild names the messages of `node/suffixes.mjs`, and the files that it loads.
pub const SUFFIX_PLUGIN: &str = "plugin suffixes";
pub const SUFFIX_NAMESPACE: &str = "suffixed:";

const SUFFIXES: [&str; 7] = ["raw", "url", "inline", "worker", "sharedworker", "react", "init"];

/// Whether a metafile or a log names an import that only the plugin understands.
pub fn has_suffix(text: &str) -> bool {
    let word = |rest: &'_ str| rest.split(['"', '&', ' ', '\n']).next().map(str::to_owned);
    text.split('?').skip(1).filter_map(word).any(|word| SUFFIXES.contains(&word.as_str()))
}

/// The warning for the `import.meta` at `place`. In a package, only a file's URL gets one: packages
/// test for the rest before they use it.
pub fn import_meta(mut place: Place, in_package: bool) -> Option<Diagnostic> {
    let (before, rest) = place.source.text.split_at(place.range.start);
    let is_name = |c: char| c.is_alphanumeric() || "._$".contains(c);
    let name = rest.split(|c| !is_name(c)).next().unwrap_or_default();
    let statement = before.rsplit(';').next().unwrap_or_default();
    let (message, help) = match name.split('.').nth(2) {
        Some("url") if statement.contains("Worker(") => (
            "a view cannot start a worker from one of its files",
            "hosts block workers from `data:` and `blob:` URLs: import the code and call it, \
             or do the work in a tool",
        ),
        Some("url") if !in_package || statement.contains("new URL(") => (
            "a view is one inline script, so `import.meta.url` leads to no file",
            "import the file to get its `data:` URL: `import url from \"./image.svg\"`",
        ),
        _ if in_package => return None,
        Some("env") => (
            "`import.meta.env` has only `DEV`, `PROD`, `MODE`, `SSR` and `BASE_URL`, each read by name",
            "a view is bundled without environment variables: send a setting in the tool's result",
        ),
        Some("glob") => (
            "`import.meta.glob` is Vite's own",
            "import each file, or use a pattern: ``import(`./pages/${name}.tsx`)``",
        ),
        _ => ("`import.meta` is empty in a view", "a view is one inline script, not a module file"),
    };
    place.range.end = place.range.start + name.len();
    Some(Diagnostic::warning(message).at(place, "").help(help))
}
