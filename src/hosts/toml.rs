//! Changing one entry of a TOML file, and nothing else in it.

use anyhow::Result;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use super::entry::Entry;
use super::file::Invalid;

pub fn set(
    text: &str,
    key: &str,
    name: &str,
    update: impl FnOnce(&Entry) -> Entry,
) -> Result<Option<String>> {
    let mut document = parse(text)?;
    let old = ::toml::from_str::<Value>(text)?[key][name].as_object().cloned().unwrap_or_default();
    let new = update(&old);
    if new == old {
        return Ok(None);
    }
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
    Ok(Some(with_lines_of(text, &document.to_string())))
}

pub fn remove(text: &str, key: &str, name: &str) -> Result<Option<String>> {
    let mut document = parse(text)?;
    let Some(servers) = document.get_mut(key) else { return Ok(None) };
    let removed = table(servers, key)?.remove(name);
    Ok(removed.map(|_| with_lines_of(text, &document.to_string())))
}

fn parse(text: &str) -> Result<DocumentMut, Invalid> {
    text.parse().map_err(|error: toml_edit::TomlError| Invalid {
        reason: error.message().trim().to_owned(),
        offset: error.span().map(|span| span.start),
    })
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

/// `new`, with what toml_edit loses of `old`: its line ends, and the comments above a removed table.
fn with_lines_of(old: &str, new: &str) -> String {
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let written: Vec<_> = old.split_inclusive('\n').collect();
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut text = String::new();
    for change in TextDiff::from_slices(&old_lines, &new_lines).iter_all_changes() {
        if change.tag() == ChangeTag::Delete && !change.value().trim_start().starts_with('#') {
            continue;
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text += line_end;
        }
        match change.old_index() {
            Some(index) => text += written[index],
            None => text.extend([change.value(), line_end]),
        }
    }
    text
}
