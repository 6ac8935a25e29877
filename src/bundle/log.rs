//! esbuild's messages as our diagnostics. Its command line has them only as text:
//!
//! ```text
//! ✘ [ERROR] Could not resolve "x"
//!
//!     tools/a.tsx:1:7:
//!       1 │ import "x";
//!         ╵        ~~~
//!
//!   A note, which may have a location of its own.
//! ```

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::paths::{is_installed, resolve};
use super::stage::Stage;
use super::view::View;
use super::vite;
use crate::diagnostic::{Diagnostic, Place, Severity, Source};
use crate::project::Project;

#[derive(Debug, Default, PartialEq)]
struct Message {
    is_error: bool,
    text: String,
    /// Of the check or the plugin.
    name: String,
    location: Option<Location>,
    notes: Vec<(String, Option<Location>)>,
}

#[derive(Debug, PartialEq)]
struct Location {
    file: String,
    /// From 1, or 0 for the file as a whole.
    line: usize,
    /// In bytes, from 0.
    column: usize,
    /// In characters.
    width: usize,
}

/// Also gives the advice: warnings that never fail a command.
pub fn diagnostics(
    log: &str,
    project: &Project,
    stage: &Stage,
    views: &[&View],
) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
    let messages = parse(log);
    let file_of = |message: &Message| {
        let location = message.location.as_ref()?;
        Some(resolve(&project.root, &location.file))
    };

    // The runtime imports only packages that the project must have. Without them, the rest is noise.
    let in_runtime = |it: &&Message| file_of(it).is_some_and(|it| it.starts_with(stage.client()));
    let unresolved = messages.iter().filter(in_runtime);
    let missing: BTreeSet<_> = unresolved.filter_map(unresolved_package).collect();
    if !missing.is_empty() {
        return (missing.iter().map(|it| missing_package(it)).collect(), Vec::new());
    }

    let (mut diagnostics, mut advice) = (Vec::new(), Vec::new());
    for message in messages {
        let file = file_of(&message);
        if let Some(index) = stage.entries.iter().position(|entry| Some(entry) == file.as_ref()) {
            diagnostics.push(in_entry(&message, views[index]));
        } else if ![vite::IMPORT_META, vite::SUFFIX_PLUGIN].contains(&message.name.as_str())
            || message.is_error
        {
            diagnostics.push(convert(message, project, stage));
        } else {
            let in_package = file.is_some_and(|it| is_installed(project.relative(&it).as_ref()));
            let warning = unsupported(message, in_package, project, stage);
            if in_package || !project.config.is_strict() {
                advice.extend(warning);
            } else {
                diagnostics
                    .extend(warning.map(|it| Diagnostic { severity: Severity::Error, ..it }));
            }
        }
    }
    (diagnostics, advice)
}

/// The warning for something of Vite's that a view cannot use.
fn unsupported(
    message: Message,
    in_package: bool,
    project: &Project,
    stage: &Stage,
) -> Option<Diagnostic> {
    let is_import_meta = message.name == vite::IMPORT_META;
    let mut warning = convert(message, project, stage);
    if is_import_meta {
        let (mut place, _) = warning.labels.into_iter().next()?;
        // Solid's compiler keeps each line, but not its columns.
        let text = &place.source.text;
        if !text[place.range.start..].starts_with("import.meta") {
            let line_start = text[..place.range.start].rfind('\n').unwrap_or(0);
            place.range.start = line_start + text[line_start..].find("import.meta")?;
        }
        return vite::import_meta(place, in_package);
    }
    warning.help = warning.notes.pop();
    Some(warning)
}

/// An entry asks only two things of a view: that it can be read, and that it exports `app`.
fn in_entry(message: &Message, view: &View) -> Diagnostic {
    if !message.text.contains("\"app\"") {
        return Diagnostic::error(&message.text).in_file(view.file);
    }
    Diagnostic::error("a view must export `app`")
        .in_file(view.file)
        .note("a `.tsx` file is the view of the tool whose name it shares")
        .help(
            "add `export const app = defineApp<typeof tool>({ ui: … })`, \
             or rename the file if it is only a component",
        )
}

fn missing_package(package: &str) -> Diagnostic {
    Diagnostic::error(format!("the views need the npm package `{package}`, which is not installed"))
        .help(format!(
            "run `npm install`, or `npm install {package}` if `package.json` does not list it"
        ))
}

fn unresolved_package(message: &Message) -> Option<String> {
    let path = unresolved(&message.text)?;
    let parts = if path.starts_with('@') { 2 } else { 1 };
    Some(path.split('/').take(parts).collect::<Vec<_>>().join("/"))
}

fn unresolved(text: &str) -> Option<&str> {
    text.strip_prefix("Could not resolve \"")?.split('"').next()
}

fn convert(message: Message, project: &Project, stage: &Stage) -> Diagnostic {
    let mut diagnostic = match message.is_error {
        true => Diagnostic::error(&message.text),
        false => Diagnostic::warning(&message.text),
    };
    let place = |location: &Location| {
        let file = resolve(&project.root, &location.file);
        let name = project.relative(&stage.original(project, file.clone())?);
        locate(location, &file, name)
    };
    if let Some(location) = &message.location {
        diagnostic = match place(location) {
            Some(place) => diagnostic.at(place, ""),
            None => diagnostic.in_file(&location.file),
        };
    }
    // esbuild's own advice for these is to change its options, which a project cannot do.
    if let Some(path) = unresolved(&message.text) {
        return diagnostic.help(match path {
            "tailwindcss" => "list `tailwindcss` in `package.json`, which turns Tailwind on",
            _ if path.starts_with(['.', '/']) => "check the path, from the importing file",
            _ => "install the package, or map the name under `paths` in `tsconfig.json`",
        });
    }
    if message.text.starts_with("No loader") && message.text.contains("\".rs\"") {
        return diagnostic.help("a view can take only types from Rust: write `import type`");
    }
    for (text, location) in message.notes {
        if text.starts_with("The plugin ") {
            continue;
        }
        diagnostic = match location.as_ref().and_then(place) {
            Some(place) => diagnostic.at(place, text.trim_end_matches(':')),
            None => diagnostic.note(text),
        };
    }
    diagnostic
}

fn locate(location: &Location, file: &Path, name: String) -> Option<Place> {
    let text = fs::read_to_string(file).ok()?;
    let source = Source::new(name, &text);
    // esbuild counts a byte order mark, which a `Source` has not.
    let mark = if location.line == 1 && text.starts_with('\u{feff}') { 3 } else { 0 };
    let mut lines = source.text.split_inclusive('\n');
    let before = lines.by_ref().take(location.line.checked_sub(1)?);
    let line_start: usize = before.map(str::len).sum();
    let line = lines.next().unwrap_or_default().trim_end_matches('\n');
    let column = line.floor_char_boundary(location.column.saturating_sub(mark));
    let marked = line[column..].chars().take(location.width);
    let start = line_start + column;
    let end = start + marked.map(char::len_utf8).sum::<usize>();
    Some(Place::new(&source, start..end))
}

fn parse(log: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in log.lines() {
        if let Some(message) = heading(line) {
            messages.push(message);
            continue;
        }
        let Some(message) = messages.last_mut() else {
            continue;
        };
        let location = match message.notes.last_mut() {
            Some((_, location)) => location,
            None => &mut message.location,
        };
        if let Some(indented) = line.strip_prefix("    ") {
            match location {
                None => *location = position(indented),
                Some(location) if indented.trim_start().starts_with(['╵', '│']) => {
                    location.width = location.width.max(indented.matches('~').count());
                }
                Some(_) => {}
            }
        } else if let Some(note) = line.strip_prefix("  ") {
            message.notes.push((note.to_owned(), None));
        }
    }
    messages
}

fn heading(line: &str) -> Option<Message> {
    // The sign in front differs between terminals.
    let (sign, rest) = line.split_once(" [")?;
    let (kind, text) = rest.split_once("] ")?;
    if sign.chars().count() != 1 || !["ERROR", "WARNING"].contains(&kind) {
        return None;
    }
    // It may end in the name of the check or plugin: ` [duplicate-case]`.
    let named = text.strip_suffix(']').and_then(|it| it.rsplit_once(" ["));
    Some(Message {
        is_error: kind == "ERROR",
        text: named.map_or(text, |(text, _)| text).to_owned(),
        name: named.map_or("", |(_, name)| name).to_owned(),
        ..Message::default()
    })
}

fn position(line: &str) -> Option<Location> {
    let mut parts = line.strip_suffix(':')?.rsplitn(3, ':');
    Some(Location {
        column: parts.next()?.parse().ok()?,
        line: parts.next()?.parse().ok()?,
        file: parts.next()?.to_owned(),
        width: 1,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_messages_with_their_locations_and_notes() {
        let log = "\
▲ [WARNING] Duplicate key \"a\" in object literal [duplicate-object-key]

    C:/my app/a.tsx:2:12:
      2 │ x = { abc: ~1, abc: 2 }
        ╵                ~~~

  The original key \"a\" is here:

    C:/my app/a.tsx:2:6:
      2 │ x = { abc: ~1, abc: 2 }
        ╵       ^

X [ERROR] No place

1 warning and 1 error
";
        let at = |column, width| {
            let file = "C:/my app/a.tsx".into();
            Some(Location { file, line: 2, column, width })
        };
        let warning = Message {
            is_error: false,
            text: "Duplicate key \"a\" in object literal".into(),
            name: "duplicate-object-key".into(),
            location: at(12, 3),
            notes: vec![("The original key \"a\" is here:".into(), at(6, 1))],
        };
        let error = Message { is_error: true, text: "No place".into(), ..Message::default() };
        assert_eq!(parse(log), [warning, error]);
    }
}
