//! Changing one entry of a JSON file that may have comments, and nothing else in it.

mod document;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::Host;
use super::entry::Entry;
use super::file::Invalid;
use document::Document;

pub fn set(
    text: &str,
    host: Host,
    name: &str,
    update: impl FnOnce(&Entry) -> Entry,
) -> Result<Option<String>> {
    let key = host.servers_key();
    let document = parse(text, host)?;
    let Some(Value::Object(old)) = document.value(&[key, name]) else {
        let entry = Value::from(update(&Entry::new()));
        return Ok(Some(match (document.is_object(&[]), document.is_object(&[key])) {
            (None, _) => document.start(&json!({ key: { name: entry } })),
            (_, None) => document.set(&[], key, &json!({ name: entry })),
            _ => document.set(&[key], name, &entry),
        }));
    };
    let new = update(&old);
    if new == old {
        return Ok(None);
    }
    // Key by key, so that the comments inside the entry stay too.
    let mut text = text.to_owned();
    for (field, value) in new.iter().filter(|(field, value)| old.get(*field) != Some(value)) {
        text = parse(&text, host)?.set(&[key, name], field, value);
    }
    for stale in old.keys().filter(|field| !new.contains_key(*field)) {
        text = remove_all(&text, host, &[key, name], stale)?.unwrap_or(text);
    }
    Ok(Some(text))
}

pub fn remove(text: &str, host: Host, name: &str) -> Result<Option<String>> {
    remove_all(text, host, &[host.servers_key()], name)
}

/// JSON lets a name be repeated, and an earlier property would take the place of the removed one.
fn remove_all(text: &str, host: Host, path: &[&str], name: &str) -> Result<Option<String>> {
    let mut changed: Option<String> = None;
    loop {
        let shorter = parse(changed.as_deref().unwrap_or(text), host)?.remove(path, name);
        match shorter {
            Some(shorter) => changed = Some(shorter),
            None => return Ok(changed),
        }
    }
}

fn parse(text: &str, host: Host) -> Result<Document<'_>> {
    let trailing_commas = matches!(host, Host::VsCode | Host::Cursor | Host::Opencode);
    let document = Document::parse(text, trailing_commas).map_err(|error| Invalid {
        reason: error.kind().to_string(),
        offset: Some(error.range().start),
    })?;
    let key = host.servers_key();
    let reason = match (document.is_object(&[]), document.is_object(&[key])) {
        (Some(false), _) => "it must hold a JSON object".to_owned(),
        (_, Some(false)) => format!("`{key}` must be an object"),
        _ => return Ok(document),
    };
    bail!(Invalid { reason, offset: None })
}
