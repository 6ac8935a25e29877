//! Takes out of a runtime source file what a project never compiles: test code, and the code of the
//! features and the optional parts that are off. Comments and layout stay.
//!
//! Parsing the whole runtime would double the time of a `gen`, so only what is under a `cfg` is parsed.
//! What this cannot delimit stays in the file under `#[cfg(false)]`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use syn::parse::Parser;

use crate::codegen::rust::cfg::{self, Presence};

pub struct Pruned {
    pub text: String,
    /// The modules whose `mod name;` was taken out, so that their files are not needed.
    pub dropped_modules: Vec<String>,
}

pub fn prune(source: &str, features_off: &BTreeSet<String>, parts_off: &BTreeSet<&str>) -> Pruned {
    let lines = source.lines().filter_map(|line| resolve_part(line, parts_off));
    let lines: Vec<String> = lines.map(|line| switch_off(&line, features_off)).collect();
    let mut kept: Vec<&str> = Vec::new();
    let mut dropped_modules = Vec::new();
    let mut rest = &lines[..];
    while let [line, after @ ..] = rest {
        let start = is_never_compiled(line).then(|| start_of_item(&kept)).flatten();
        let Some((start, (item, length))) = start.and_then(|it| Some((it, first_item(rest)?)))
        else {
            kept.push(line);
            rest = after;
            continue;
        };
        if let Some(syn::Stmt::Item(syn::Item::Mod(module))) = item
            && module.content.is_none()
            && indentation(line) == 0
        {
            dropped_modules.push(module.ident.to_string());
        }
        kept.truncate(start);
        rest = &rest[length..];
        let follows_gap = kept.last().is_none_or(|it| it.is_empty() || it.ends_with('{'));
        if follows_gap && rest.first().is_some_and(String::is_empty) {
            rest = &rest[1..];
        }
    }
    // proc-macro2 keeps all text that a thread has parsed until it is told otherwise.
    proc_macro2::extra::invalidate_current_thread_spans();
    let text = kept.join("\n").trim_end().to_owned() + "\n";
    dropped_modules.retain(|name| !text.contains(&format!("mod {name};")));
    Pruned { text, dropped_modules }
}

/// Decides a `cfg(without = "part")` or its negation. One that holds is dropped.
fn resolve_part<'a>(line: &'a str, parts_off: &BTreeSet<&str>) -> Option<Cow<'a, str>> {
    let (indent, attribute) = line.split_at(indentation(line));
    let part = |start| attribute.strip_prefix(start)?.split('"').next();
    let holds = match (part("#[cfg(without = \""), part("#[cfg(not(without = \"")) {
        (Some(name), _) => parts_off.contains(name),
        (_, Some(name)) => !parts_off.contains(name),
        _ => return Some(line.into()),
    };
    (!holds).then(|| format!("{indent}#[cfg(false)]").into())
}

fn switch_off(line: &str, features_off: &BTreeSet<String>) -> String {
    if !line.contains("feature = \"") || line.trim_start().starts_with("//") {
        return line.to_owned();
    }
    let replace = |line: String, name| line.replace(&format!("feature = \"{name}\""), "false");
    features_off.iter().fold(line.to_owned(), replace)
}

fn is_never_compiled(line: &str) -> bool {
    line.trim_start().starts_with("#[cfg(")
        && (syn::Attribute::parse_outer.parse_str(line))
            .is_ok_and(|attributes| cfg::presence(&attributes, &BTreeSet::new()) == Presence::Never)
}

/// Where the comments and attributes at the end of `before` begin, if something complete precedes them.
fn start_of_item(before: &[&str]) -> Option<usize> {
    let belongs = |line: &&&str| {
        let line = line.trim_start();
        line.starts_with("#[") && line.ends_with(']')
            || line.starts_with("//") && !line.starts_with("//!")
    };
    let start = before.len() - before.iter().rev().take_while(belongs).count();
    let previous = before[..start].last().map_or("", |line| line.trim_start());
    (previous.is_empty() || previous.starts_with("//!") || previous.ends_with([';', ',', '{', '}']))
        .then_some(start)
}

/// How many lines the first item, statement, field, variant or arm of `lines` takes, and for the first two
/// their syntax. In rustfmt's layout each ends before a line that is indented no deeper than its first.
fn first_item(lines: &[String]) -> Option<(Option<syn::Stmt>, usize)> {
    let depth = indentation(&lines[0]);
    let is_deeper = |line: &String| indentation(line) > depth;
    let ends_entry = |line: &String| line.ends_with(',') && !is_deeper(line);
    let last = (0..lines.len()).find(|&index| {
        (lines[index].ends_with([';', '}']) || ends_entry(&lines[index]))
            && !lines[index + 1..].iter().find(|line| !line.is_empty()).is_some_and(is_deeper)
            && (lines[..=index].join("\n").parse::<proc_macro2::TokenStream>()).is_ok()
    })?;
    let text = lines[..=last].join("\n");
    let statement = syn::parse_str(&text).ok();
    (statement.is_some() || ends_entry(&lines[last]) || syn::parse_str::<syn::Arm>(&text).is_ok())
        .then_some((statement, last + 1))
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r##"//! The file.

#[cfg(feature = "off")]
mod gone;
#[cfg(any(feature = "off", feature = "on"))]
mod shared;
#[cfg(without = "unused")]
use stand_in::Unused;
#[cfg(not(without = "used"))]
mod used;
#[cfg(without = "used")]
use stand_in::Used;
#[cfg(not(without = "unused"))]
mod unused;

/// Goes with its item.
#[derive(Debug)]
#[cfg(feature = "off")]
pub struct Gone {
    field: u8,
}

struct Stays {
    first: u8,
    #[cfg(feature = "off")]
    pub field: gone::Type,
}

impl Stays {
    #[cfg(all(unix, feature = "off"))]
    fn gone<T>(&self)
    where
        T: Clone,
    {
        let _ = 1;
    }

    // A comment about `feature = "off"`.
    #[cfg(not(feature = "off"))]
    fn stays(&self) {
        #[cfg(feature = "off")]
        let _ = 2;
        match 3 {
            #[cfg(feature = "off")]
            gone::THREE => {
                gone::call();
            }
            _ => {}
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!("page.md")]
struct Page;

#[cfg(test)]
mod tests {
    const TEXT: &str = r#"
}
"#;
}
"##;

    const PRUNED: &str = r#"//! The file.

#[cfg(any(false, feature = "on"))]
mod shared;
use stand_in::Unused;
mod used;

struct Stays {
    first: u8,
}

impl Stays {
    // A comment about `feature = "off"`.
    #[cfg(not(false))]
    fn stays(&self) {
        match 3 {
            _ => {}
        }
    }
}
"#;

    #[test]
    fn only_what_is_never_compiled_goes() {
        for source in [SOURCE.to_owned(), SOURCE.replace('\n', "\r\n")] {
            let pruned =
                prune(&source, &BTreeSet::from(["off".to_owned()]), &BTreeSet::from(["unused"]));
            assert_eq!(pruned.text, PRUNED);
            assert_eq!(pruned.dropped_modules, ["gone", "unused"]);
        }
    }
}
