//! Rebuilds the CLI when a file that it carries is added or removed, which `include_dir!` cannot notice.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_FEATURE_CLI").is_some() {
        for folder in ["client", "devtools", "src/runtime", "templates"] {
            println!("cargo::rerun-if-changed={folder}");
        }
    }
}
