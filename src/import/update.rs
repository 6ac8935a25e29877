//! Importing over an earlier import: a file is replaced only if it is still as it was written.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, mem};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::codegen::fnv1a;
use crate::diagnostic::Diagnostic;
use crate::files::Files;
use crate::project::config::relative_path;

pub const RECORD_FILE: &str = "imported.json";
/// Windows limits the length of a command.
const FILES_PER_RUSTFMT: usize = 100;

/// What the last import wrote into an API's folder.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    pub always_authenticate: bool,
    /// The fingerprint of each file.
    files: BTreeMap<String, String>,
}

/// Paths are within the API's folder.
#[derive(Default)]
pub struct Update {
    pub files: Files,
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// Files that stay as the user has them, and what the document now says of each.
    pub kept: Vec<(String, &'static str)>,
}

impl Record {
    /// `shown` is the folder as messages name it.
    pub fn read(folder: &Path, shown: &str) -> Result<Self> {
        let Some(text) = read(&folder.join(RECORD_FILE))? else { return Ok(Self::default()) };
        let mut record: Self = serde_json::from_str(&text).map_err(|error| {
            Diagnostic::error(format!("the record of the last import cannot be read: {error}"))
                .in_file(format!("{shown}/{RECORD_FILE}"))
                .help("restore it, or delete it: every file that differs then counts as edited")
        })?;
        record.files.retain(|path, _| relative_path(path).is_ok_and(|it| it == *path));
        Ok(record)
    }

    /// Whether the last import wrote this file, and the user still has it.
    pub fn has(&self, folder: &Path, path: &str) -> bool {
        self.files.contains_key(path) && folder.join(path).exists()
    }

    pub fn update(mut self, folder: &Path, new: BTreeMap<String, String>) -> Result<Update> {
        let mut update = Update::default();
        let mut last = mem::take(&mut self.files);
        // The user's files may name types that the document no longer has.
        let mut kept_text = String::new();
        for (path, text) in new {
            let (written, wanted) = (last.remove(&path), fingerprint(&text));
            let old = read(&folder.join(&path))?;
            match old.as_deref().map(fingerprint) {
                None => update.added.push(path.clone()),
                Some(found) if found == wanted => {
                    self.files.insert(path, wanted);
                    continue;
                }
                found if found == written => update.changed.push(path.clone()),
                Some(_) => {
                    let reason = match &written {
                        None => "no import wrote it",
                        Some(it) if *it == wanted => {
                            "you edited it; the document has no change for it"
                        }
                        Some(_) => "you edited it, and the document has changed it too",
                    };
                    kept_text += &old.unwrap_or_default();
                    update.kept.push((path.clone(), reason));
                    self.files.extend(written.map(|it| (path, it)));
                    continue;
                }
            }
            update.files.add(folder.join(&path), text);
            self.files.insert(path, wanted);
        }

        let mut stale = Vec::new();
        for (path, written) in last {
            let Some(text) = read(&folder.join(&path))? else { continue };
            stale.push((fingerprint(&text) != written, path, written, text));
        }
        let is_named = |path: &str, text: &str| {
            let module = path.strip_prefix("types/").and_then(|it| it.strip_suffix(".rs"));
            module.is_some_and(|module| text.contains(&format!("::{module}::")))
        };
        while let Some(index) = stale.iter().position(|it| it.0 || is_named(&it.1, &kept_text)) {
            let (is_edited, path, written, text) = stale.remove(index);
            kept_text += &text;
            if is_edited {
                update
                    .kept
                    .push((path.clone(), "you edited it, and the document no longer has it"));
            }
            self.files.insert(path, written);
        }
        for (_, path, ..) in stale {
            update.files.remove(folder.join(&path));
            update.removed.push(path);
        }
        update.files.add(folder.join(RECORD_FILE), serde_json::to_string_pretty(&self)? + "\n");
        Ok(update)
    }
}

/// Lays the files out as the project's own `cargo fmt` would. Without rustfmt they stay as they are.
pub fn format(project: &Path, files: &mut BTreeMap<String, String>) -> Result<()> {
    // Inside the project, so that rustfmt finds its configuration.
    let folder = tempfile::tempdir_in(project).context("cannot write in the project's folder")?;
    let names: Vec<_> = (0..files.len()).map(|index| format!("{index}.rs")).collect();
    for (name, text) in names.iter().zip(files.values()) {
        fs::write(folder.path().join(name), text)?;
    }
    let start = |names: &[String]| {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.args(["--edition", "2024"]).args(names).current_dir(folder.path());
        rustfmt.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()
    };
    if names.chunks(FILES_PER_RUSTFMT).all(|names| start(names).is_ok_and(|it| it.success())) {
        for (name, text) in names.iter().zip(files.values_mut()) {
            *text = fs::read_to_string(folder.path().join(name))?;
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read(path) {
        Ok(bytes) => {
            Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read `{}`", path.display())),
    }
}

/// A hash that ignores line ends and what rustfmt changes: spaces between tokens, and trailing commas.
fn fingerprint(source: &str) -> String {
    let mut kept = String::new();
    let mut characters = source.chars().filter(|it| *it != '\r').peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                kept.push('"');
                while let Some(inner) = characters.next() {
                    kept.push(inner);
                    match inner {
                        '\\' => kept.extend(characters.next()),
                        '"' => break,
                        _ => {}
                    }
                }
            }
            '/' if characters.peek() == Some(&'/') => {
                kept.extend(characters.by_ref().take_while(|it| *it != '\n'));
                kept.push('\n');
            }
            ')' | ']' | '}' | '>' => {
                kept.truncate(kept.trim_end_matches(',').len());
                kept.push(character);
            }
            _ if character.is_whitespace() => {}
            _ => kept.push(character),
        }
    }
    format!("{:016x}", fnv1a(kept.as_bytes()))
}
