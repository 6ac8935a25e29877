//! Changes to a user's `chapplin.toml` and `Cargo.toml`, from text to text. Comments, order and line
//! ends stay as they are, and so does a file that needs no change.

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::CONFIG_FILE;
use super::config::LATEST_EDITION;

/// `chapplin.toml` with the latest edition, for a command that writes what only that edition reads.
pub fn with_latest_edition(config: &str) -> Result<String> {
    edit(CONFIG_FILE, config, |document| {
        let mut edition = Value::from(i64::from(LATEST_EDITION));
        if let Some(old) = document.get("edition").and_then(Item::as_value) {
            *edition.decor_mut() = old.decor().clone();
        }
        document["edition"] = edition.into();
        Ok(())
    })
}

/// `Cargo.toml` with `feature` turned on for the dependency `name`, which it must have.
pub fn with_feature(manifest: &str, name: &str, feature: &str) -> Result<String> {
    edit("Cargo.toml", manifest, |document| {
        let entry = (document.get_mut("dependencies").and_then(Item::as_table_like_mut))
            .and_then(|dependencies| dependencies.get_mut(name))
            .with_context(|| format!("`Cargo.toml` has no `{name}` under `[dependencies]`"))?;
        if let Some(version) = entry.as_value_mut().filter(|value| value.is_str()) {
            let mut table = InlineTable::from_iter([("version", version.clone())]);
            table.fmt();
            *table.decor_mut() = version.decor().clone();
            *version = table.into();
        }
        let invalid = || format!("the dependency `{name}` in `Cargo.toml` is not valid");
        let table = entry.as_table_like_mut().with_context(invalid)?;
        let is_new = !table.contains_key("features");
        let features = table.entry("features").or_insert(Array::new().into());
        let features = features.as_array_mut().with_context(invalid)?;
        if !features.iter().any(|it| it.as_str() == Some(feature)) {
            features.push(feature);
        }
        if is_new && let Some(inline) = entry.as_inline_table_mut() {
            inline.fmt();
        }
        Ok(())
    })
}

/// `Cargo.toml` with the dependency `name`, unless it has one. `value` is TOML, such as `"1"` in quotes.
pub fn with_dependency(manifest: &str, name: &str, value: &str) -> Result<String> {
    edit("Cargo.toml", manifest, |document| {
        let dependencies = document.entry("dependencies").or_insert_with(toml_edit::table);
        let dependencies = (dependencies.as_table_like_mut())
            .context("`dependencies` in `Cargo.toml` is not a table")?;
        if !dependencies.contains_key(name) {
            dependencies.insert(name, value.parse::<Value>()?.into());
        }
        Ok(())
    })
}

/// `Cargo.toml` as the root of a workspace, whose members are its path dependencies but the runtime.
pub fn with_workspace(manifest: &str) -> Result<String> {
    edit("Cargo.toml", manifest, |document| {
        let mut workspace = toml_edit::Table::new();
        workspace["exclude"] = Array::from_iter([super::OUTPUT_FOLDER]).into();
        document.entry("workspace").or_insert(workspace.into());
        Ok(())
    })
}

fn edit(
    file: &str,
    old: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<()>,
) -> Result<String> {
    let text = old.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = text
        .replace("\r\n", "\n")
        .parse()
        .with_context(|| format!("`{file}` is not valid TOML"))?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    if after == before {
        return Ok(old.to_owned());
    }
    let byte_order_mark = &old[..old.len() - text.len()];
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(format!("{byte_order_mark}{}", after.replace('\n', line_end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edition_is_added_or_raised() {
        let cases = [
            ("", "edition = 2\n"),
            ("edition = 1 # why\n", "edition = 2 # why\n"),
            (
                "\u{feff}ui = \"none\"\r\n[dev]\r\n",
                "\u{feff}ui = \"none\"\r\nedition = 2\r\n[dev]\r\n",
            ),
            ("edition   = 2", "edition   = 2"),
        ];
        for (old, new) in cases {
            assert_eq!(with_latest_edition(old).unwrap(), new);
        }
    }

    #[test]
    fn a_feature_is_added_to_each_form_of_dependency() {
        let cases = [
            ("a = \"1\" # why", "a = { version = \"1\", features = [\"f\"] } # why"),
            ("a = { path = \"p\" }", "a = { path = \"p\", features = [\"f\"] }"),
            ("a = { features = [\"e\"] }", "a = { features = [\"e\", \"f\"] }"),
            ("a = {features=['f']}", "a = {features=['f']}"),
            ("a.workspace = true", "a.workspace = true\na.features = [\"f\"]"),
            (
                "[dependencies.a]\npath = \"p\"",
                "[dependencies.a]\npath = \"p\"\nfeatures = [\"f\"]",
            ),
        ];
        let manifest = |entry| format!("[dependencies]\n{entry}\n");
        for (old, new) in cases {
            assert_eq!(with_feature(&manifest(old), "a", "f").unwrap(), manifest(new));
        }
        assert!(with_feature("", "a", "f").is_err());
    }

    #[test]
    fn a_dependency_that_is_there_stays() {
        let manifest = with_dependency("", "a", "\"1\"").unwrap();
        assert_eq!(manifest, "[dependencies]\na = \"1\"\n");
        assert_eq!(with_dependency(&manifest, "a", "\"2\"").unwrap(), manifest);
    }
}
