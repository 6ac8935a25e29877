//! The optional parts of the runtime that need no Cargo feature, and which of them a project uses.
//!
//! The runtime marks a part with `cfg(not(without = "name"))`, and has its stand-in in `left_out.rs`.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use walkdir::{DirEntry, WalkDir};

use super::SKILLS_FOLDER;
use crate::project::{CONFIG_FILE, Project};

struct Part {
    name: &'static str,
    /// Text in a Rust file that asks for the part: a word, and a pattern if the word alone is too common.
    signs: &'static [(&'static str, Option<&'static str>)],
    needs: &'static [&'static str],
}

const QUESTIONS: &str = "questions";

const PARTS: [Part; 7] = [
    Part {
        name: "tasks",
        signs: &[
            ("long_running", None),
            ("task_only", None),
            ("asks_first", None),
            ("start_task", None),
            ("TestTask", None),
            ("task_id", Some(r"\.task_id\(\)|Ctx::task_id")),
        ],
        needs: &["store", QUESTIONS],
    },
    Part {
        name: QUESTIONS,
        signs: &[
            ("elicit", Some(r"[.:]\s*elicit")),
            ("confirm", Some(r"[.:]\s*confirm\b")),
            ("sample", Some(r"[.:]\s*sample\b")),
            ("roots", Some(r"[.:]\s*roots\b")),
            ("Sampl", Some(r"\bSampl(ed|ing)\b")),
        ],
        needs: &[],
    },
    Part {
        name: "store",
        signs: &[("store", Some(r"\.store\(\)|Ctx::store|chapplin::(\*|(\{[^;]*)?\bstore\b)"))],
        needs: &[],
    },
    Part { name: "rate_limit", signs: &[("RateLimit", None)], needs: &["store"] },
    Part { name: "api_keys", signs: &[("ApiKeys", None)], needs: &[] },
    Part { name: "search", signs: &[("search_tools", None)], needs: &[] },
    // A package asks for this one by having the folder.
    Part { name: SKILLS_FOLDER, signs: &[], needs: &[] },
];

/// The parts that no Rust file of these packages names. Comments count: to copy too much is harmless.
pub fn unused(packages: &[PathBuf]) -> BTreeSet<&'static str> {
    let mut signs: Vec<_> = (PARTS.iter())
        .flat_map(|part| part.signs.iter().map(move |&(word, pattern)| (part, word, pattern)))
        .map(|(part, word, pattern)| {
            let pattern = pattern.map(|it| Regex::new(it).expect("the patterns are valid"));
            (part, memchr::memmem::Finder::new(word), pattern)
        })
        .collect();
    let mut unused: BTreeSet<_> = PARTS.iter().map(|it| it.name).collect();
    if packages.iter().any(|it| it.join(SKILLS_FOLDER).is_dir()) {
        unused.remove(SKILLS_FOLDER);
    }
    // Questions are older than edition 2, and such a project may ask in code that is not searched.
    let is_old = |it: &PathBuf| {
        it.join(CONFIG_FILE).exists() && !Project::open(it).is_ok_and(|it| it.config.is_strict())
    };
    if packages.iter().any(is_old) {
        unused.remove(QUESTIONS);
    }
    for file in packages.iter().flat_map(|folder| rust_files(folder)) {
        let bytes = fs::read(file).unwrap_or_default();
        for (part, word, pattern) in &signs {
            let matches = |it: &Regex| it.is_match(&String::from_utf8_lossy(&bytes));
            if word.find(&bytes).is_some() && pattern.as_ref().is_none_or(matches) {
                unused.retain(|it| *it != part.name && !part.needs.contains(it));
            }
        }
        signs.retain(|(part, ..)| unused.contains(part.name));
    }
    unused
}

/// Without hidden folders, build output, and other packages.
fn rust_files(package: &Path) -> impl Iterator<Item = PathBuf> {
    let mut linked = HashSet::new();
    let is_source = move |entry: &DirEntry| {
        let (name, path) = (entry.file_name().as_encoded_bytes(), entry.path());
        if name.starts_with(b".") || name == b"node_modules" {
            return false;
        }
        !entry.file_type().is_dir()
            || !["Cargo.toml", "CACHEDIR.TAG"].iter().any(|it| path.join(it).exists())
                && (entry.depth() > 1 || name != b"target")
                && (!entry.path_is_symlink() || linked.insert(path.canonicalize().ok()))
    };
    let entries = WalkDir::new(package).min_depth(1).follow_links(true).into_iter();
    let files = entries.filter_entry(is_source).flatten().filter(|it| it.file_type().is_file());
    files.map(DirEntry::into_path).filter(|it| it.extension().is_some_and(|it| it == "rs"))
}
