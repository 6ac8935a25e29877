//! Lists the manual's pages for `chapplin docs`, and rebuilds the CLI when a file that it carries is
//! added or removed, which `include_dir!` cannot detect.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return Ok(());
    }
    for folder in ["client", "devtools", "docs", "src/runtime", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let out = env::var_os("OUT_DIR").unwrap_or_default();
    fs::write(Path::new(&out).join("pages.rs"), pages()?)
}

/// The source of an array with one `page!("name")` for each page. `include_dir!` would also take in
/// the screenshots.
fn pages() -> io::Result<String> {
    let mut calls = Vec::new();
    for entry in fs::read_dir("docs")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let name = file.strip_suffix(".md").filter(|name| !name.starts_with('.'));
        calls.extend(name.map(|name| format!("page!({name:?})")));
    }
    calls.sort();
    Ok(format!("[{}]", calls.join(", ")))
}
