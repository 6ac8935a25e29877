//! Which names a new project's package may have.

use unicode_ident::{is_xid_continue, is_xid_start};

use crate::diagnostic::Diagnostic;

/// Folders that cargo keeps beside a binary.
const BUILD_FOLDERS: [&str; 4] = ["build", "deps", "examples", "incremental"];
/// Crates that a project cannot do without.
const CRATES: [&str; 6] = ["alloc", "chapplin", "core", "proc_macro", "std", "test"];

/// Refuses what `cargo new` refuses on any platform.
pub fn check(name: &str) -> Result<(), Box<Diagnostic>> {
    let Some(reason) = why_invalid(name) else {
        return Ok(());
    };
    let words = name.split(|c| !is_xid_continue(c)).filter(|word| !word.is_empty());
    let plain = words.collect::<Vec<_>>().join("-");
    let better = [plain.clone(), format!("{plain}-server"), format!("mcp-{plain}")]
        .into_iter()
        .find(|name| !plain.is_empty() && why_invalid(name).is_none());
    let help =
        format!("pick another, such as `--name {}`", better.as_deref().unwrap_or("my-server"));
    Err(Diagnostic::error(format!(
        "`{}` cannot name a Cargo package: {reason}",
        name.escape_debug()
    ))
    .help(help)
    .into())
}

pub(super) fn why_invalid(name: &str) -> Option<String> {
    let crate_name = name.replace('-', "_");
    if let Some(wrong) = name.chars().find(|c| !is_xid_continue(*c) && *c != '-') {
        return Some(format!("{wrong:?} is not a letter, a digit, `-` or `_`"));
    }
    let reason = if !name.starts_with(|c| is_xid_start(c) || c == '_') {
        "it must start with a letter"
    } else if name == "gen" || syn::parse_str::<syn::Ident>(&crate_name).is_err() {
        "it is a Rust keyword"
    } else if BUILD_FOLDERS.contains(&name) {
        "cargo keeps a folder of that name beside the binary"
    } else if CRATES.contains(&crate_name.as_str()) {
        "the project needs the crate of that name"
    } else if is_windows_device(&name.to_ascii_lowercase()) {
        "Windows reserves it"
    } else {
        return None;
    };
    Some(reason.to_owned())
}

fn is_windows_device(name: &str) -> bool {
    let number = name.strip_prefix("com").or(name.strip_prefix("lpt")).map(str::as_bytes);
    matches!(name, "aux" | "con" | "nul" | "prn") || matches!(number, Some([b'1'..=b'9']))
}
