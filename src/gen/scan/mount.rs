//! From the files of a folder to the modules that `register.rs` declares for them.

use std::collections::BTreeMap;

use super::Folder;
use crate::codegen::model::Mount;
use crate::codegen::rust::{Location, ModuleId, Program, is_keyword};
use crate::diagnostic::Diagnostic;

/// Mounts the folder of one kind. `files` are its Rust files, relative to it.
pub fn folder(program: &mut Program, folder: &Folder, files: &[&str]) -> (ModuleId, Mount) {
    let entry = Entry { has_file: false, below: files.to_vec() };
    let path = format!("../{}", folder.name);
    mount(program, folder.register, folder.kind.plural().to_owned(), &folder.path, &path, entry)
}

/// A name in a folder: `name.rs`, the folder `name/`, or both.
#[derive(Default)]
struct Entry<'a> {
    has_file: bool,
    /// The files in the folder, relative to it.
    below: Vec<&'a str>,
}

/// `at` leads to the entry from the project, and `stem` from the module around it.
fn mount(
    program: &mut Program,
    parent: ModuleId,
    name: String,
    at: &str,
    stem: &str,
    entry: Entry,
) -> (ModuleId, Mount) {
    let project = program.project;
    // rustc finds a file by the module's name only if that is ASCII.
    let is_found = name == stem && name.is_ascii();
    let has_mod_rs = entry.below.contains(&"mod.rs");
    let (path, location) = if entry.has_file {
        let locate = if is_found { Location::below } else { Location::beside };
        (format!("{stem}.rs"), locate(project.path(&format!("{at}.rs"))))
    } else if has_mod_rs {
        (format!("{stem}/mod.rs"), Location::beside(project.path(at).join("mod.rs")))
    } else {
        (stem.to_owned(), Location { file: None, folder: project.path(at) })
    };
    if entry.has_file && has_mod_rs {
        program.diagnostics.push(same_module(&name, format!("{at}.rs"), format!("{at}/mod.rs")));
    }
    let is_generated = location.file.is_none();
    let id = program.mount(parent, &name, location);
    let children = is_generated.then(|| children(program, id, at, &entry.below));
    let is_empty = children.as_ref().is_some_and(Vec::is_empty);
    (id, Mount { name, path: (!is_found && !is_empty).then_some(path), children })
}

fn children(program: &mut Program, parent: ModuleId, at: &str, files: &[&str]) -> Vec<Mount> {
    let mut entries = BTreeMap::<&str, Entry>::new();
    for file in files {
        match file.split_once('/') {
            Some((folder, rest)) => entries.entry(folder).or_default().below.push(rest),
            None => entries.entry(&file[..file.len() - ".rs".len()]).or_default().has_file = true,
        }
    }
    let mut mounts = BTreeMap::<String, (String, Mount)>::new();
    for (stem, entry) in entries {
        let name = module_name(stem);
        let at = format!("{at}/{stem}");
        let shown = format!("{at}{}", if entry.has_file { ".rs" } else { "/" });
        if let Some((first, _)) = mounts.get(&name) {
            program.diagnostics.push(same_module(&name, first.clone(), shown.clone()));
        }
        let (_, mount) = mount(program, parent, name.clone(), &at, stem, entry);
        mounts.insert(name, (shown, mount));
    }
    mounts.into_values().map(|(_, mount)| mount).collect()
}

/// The identifier for a file or folder, without the `r#` that a keyword needs.
pub fn module_name(stem: &str) -> String {
    let fit = |character| {
        if unicode_ident::is_xid_continue(character) { character } else { '_' }
    };
    let mut name: String = stem.chars().map(fit).collect();
    if !name.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        name.insert(0, '_');
    }
    // These cannot be raw identifiers.
    if matches!(name.as_str(), "_" | "crate" | "self" | "Self" | "super") {
        name.push('_');
    }
    name
}

/// A module's name as source code has it.
pub fn identifier(name: &str) -> String {
    format!("{}{name}", if is_keyword(name) { "r#" } else { "" })
}

fn same_module(name: &str, first: String, second: String) -> Diagnostic {
    Diagnostic::error(format!("`{first}` and `{second}` would both be the module `{name}`"))
        .in_file(first)
        .in_file(second)
        .help("rename one of them")
}
