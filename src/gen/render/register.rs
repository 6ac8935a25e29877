//! `register.rs`: the modules of the three folders, and the function that adds their definitions.

use anyhow::Result;
use serde::Serialize;

use crate::assets;
use crate::codegen::model::{Definition, Kind, Model, Mount};
use crate::codegen::rust::cfg;
use crate::codegen::scan::mount::identifier;

#[derive(Serialize)]
struct Values<'a> {
    modules: String,
    lists: Vec<List<'a>>,
}

#[derive(Serialize)]
struct List<'a> {
    noun: &'static str,
    plural: &'static str,
    entries: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    module: &'a str,
    condition: Option<String>,
    /// The path name as a Rust literal.
    view: Option<String>,
    has_app: bool,
}

pub fn render(model: &Model) -> Result<String> {
    let list = |kind: Kind| List {
        noun: kind.noun(),
        plural: kind.plural(),
        entries: model.definitions.iter().filter(|it| it.kind == kind).flat_map(entries).collect(),
    };
    let modules: Vec<_> = model.mounts.iter().map(|it| declaration(it, "", "")).collect();
    let lists = Kind::ALL.into_iter().map(list).filter(|it| !it.entries.is_empty());
    let values = Values { modules: modules.join("\n"), lists: lists.collect() };
    assets::render("gen/register.rs.tera", &values)
}

/// A definition's entries: one, or two under opposite `cfg`s if only some builds have its `app()`.
fn entries(definition: &Definition) -> Vec<Entry<'_>> {
    let entry = |has_app, only_if: Option<String>| Entry {
        module: &definition.module,
        condition: cfg::join("all", definition.condition.iter().cloned().chain(only_if).collect()),
        view: definition.view.as_ref().map(|_| format!("{:?}", definition.path_name)),
        has_app,
    };
    match &definition.app_condition {
        Some(it) => vec![entry(true, Some(it.clone())), entry(false, Some(format!("not({it})")))],
        None => vec![entry(definition.app.is_some(), None)],
    }
}

/// rustfmt cannot be told to skip these, as it would then skip the user's files too.
fn declaration(mount: &Mount, parent: &str, indent: &str) -> String {
    let Mount { name, path, children } = mount;
    let mut text = String::new();
    if name.contains(char::is_uppercase) || name.trim_matches('_').contains("__") {
        text += &format!("{indent}#[allow(non_snake_case)]\n");
    }
    if name == parent {
        text += &format!("{indent}#[allow(clippy::module_inception)]\n");
    }
    if let Some(path) = path {
        text += &format!("{indent}#[path = {path:?}]\n");
    }
    text += &format!("{indent}pub mod {}", identifier(name));
    let Some(children) = children else {
        return text + ";\n";
    };
    if children.is_empty() {
        return text + " {}\n";
    }
    // rustfmt sorts neighbouring `mod` lines, and its editions disagree on all names but the plainest.
    // So those share a paragraph, and every other module has its own.
    let is_plain = |it: &&Mount| {
        it.children.is_none()
            && identifier(&it.name).bytes().all(|it| matches!(it, b'a'..=b'z' | b'_'))
    };
    let (plain, others): (Vec<_>, Vec<_>) = children.iter().partition(is_plain);
    let child = |it| declaration(it, name, &format!("{indent}    "));
    let first: String = plain.into_iter().map(child).collect();
    let paragraphs =
        Some(first).filter(|it| !it.is_empty()).into_iter().chain(others.into_iter().map(child));
    format!("{text} {{\n{}{indent}}}\n", paragraphs.collect::<Vec<_>>().join("\n"))
}
