//! Changing one entry of a TOML file, and nothing else in it.
//!
//! toml_edit gathers dotted keys and spells all headers of a table alike, so it is given only the lines
//! of the entry.

use std::ops::Range;

use anyhow::Result;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toml_edit::{Document, DocumentMut, InlineTable, Item, Table, TableLike};

use super::entry::Entry;
use super::file::Invalid;

pub fn set(
    text: &str,
    key: &str,
    name: &str,
    update: impl FnOnce(&Entry) -> Entry,
) -> Result<Option<String>> {
    edit(text, key, name, |document| {
        let all: Value = ::toml::from_str(&document.to_string())?;
        let old = all[key][name].as_object().cloned().unwrap_or_default();
        let new = update(&old);
        write_entry(document, key, name, &old, &new)?;
        Ok(new != old)
    })
}

pub fn remove(text: &str, key: &str, name: &str) -> Result<Option<String>> {
    edit(text, key, name, |document| match document.get_mut(key) {
        Some(servers) => Ok(table(servers, key)?.remove(name).is_some()),
        None => Ok(false),
    })
}

/// `change` gets a document of the entry's lines, and says whether it changed that.
fn edit(
    text: &str,
    key: &str,
    name: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<bool>,
) -> Result<Option<String>> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let lent_end = if text.is_empty() || text.ends_with('\n') { "" } else { line_end };
    let mut text = format!("{text}{lent_end}");
    let lines = lines_of_entry(&text, key, name)?;
    let old = &text[lines.clone()];
    let mut document = old.parse()?;
    if !change(&mut document)? {
        return Ok(None);
    }
    let gap = if old.is_empty() && !text.is_empty() { "\n" } else { "" };
    let new = with_lines_of(old, &format!("{gap}{document}"), line_end);
    text.replace_range(lines, &new);
    Ok(Some(text.strip_suffix(lent_end).unwrap_or(&text).to_owned()))
}

/// Whole lines that hold the entry and mean the same on their own, with a blank line above them. For an
/// entry that is not there, this is where it would go.
fn lines_of_entry(text: &str, key: &str, name: &str) -> Result<Range<usize>, Invalid> {
    let document = Document::parse(text).map_err(|error| Invalid {
        reason: error.message().trim().to_owned(),
        offset: error.span().map(|span| span.start),
    })?;
    let servers = document.get(key).unwrap_or(&Item::None);
    let spans = match servers.as_table().map(|servers| servers.get(name)) {
        None => spans(servers),
        Some(None) => Vec::new(),
        Some(Some(entry)) if entry.as_table().is_some_and(|it| !it.is_dotted()) => spans(entry),
        // With no header of its own, the entry needs that of the servers.
        Some(Some(entry)) => spans(entry).into_iter().chain(servers.span()).collect(),
    };
    let Some(span) = spans.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else {
        return Ok(text.len()..text.len());
    };
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let blank = text[..start].split_inclusive('\n').next_back().filter(|it| it.trim().is_empty());
    let end = text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1);
    Ok(start - blank.map_or(0, str::len)..end)
}

/// Where an item is written. A table's keys and subtables may be far apart.
fn spans(item: &Item) -> Vec<Range<usize>> {
    let tables = item.as_table().into_iter().chain(item.as_array_of_tables().into_iter().flatten());
    tables.flatten().flat_map(|(_, item)| spans(item)).chain(item.span()).collect()
}

fn write_entry(
    document: &mut DocumentMut,
    key: &str,
    name: &str,
    old: &Entry,
    new: &Entry,
) -> Result<(), Invalid> {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = table(document.entry(key).or_insert(implicit.into()), key)?;
    if !servers.get(name).is_some_and(Item::is_table_like) {
        servers.insert(name, toml_edit::table());
    }
    let entry = table(servers.entry(name).or_insert(Item::None), name)?;
    for stale in old.keys().filter(|key| !new.contains_key(*key)) {
        entry.remove(stale);
    }
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        let mut value = to_toml(value);
        match entry.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(entry.insert(key, value.into())),
        }
    }
    Ok(())
}

fn table<'a>(item: &'a mut Item, key: &str) -> Result<&'a mut dyn TableLike, Invalid> {
    let reason = format!("`{key}` must be a table");
    item.as_table_like_mut().ok_or(Invalid { reason, offset: None })
}

/// An entry that we write holds only strings, in arrays and tables.
fn to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(to_toml).collect(),
        Value::Object(entries) => {
            InlineTable::from_iter(entries.iter().map(|(key, it)| (key, to_toml(it)))).into()
        }
        text => text.as_str().unwrap_or_default().into(),
    }
}

/// `new`, with what toml_edit loses of `old`: its line ends, and the comments in a removed table.
fn with_lines_of(old: &str, new: &str, line_end: &str) -> String {
    let written: Vec<_> = old.split_inclusive('\n').collect();
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut text = String::new();
    for change in TextDiff::from_slices(&old_lines, &new_lines).iter_all_changes() {
        if change.tag() == ChangeTag::Delete && !change.value().trim_start().starts_with('#') {
            continue;
        }
        match change.old_index() {
            Some(index) => text += written[index],
            None => text.extend([change.value(), line_end]),
        }
    }
    text
}
