//! `.chapplin/types/`: a file beside each definition, and the `chapplin:*` modules that list them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::names;
use super::typescript::{self, Printer, comment, key, quote};
use crate::assets::{self, Template};
use crate::codegen::model::{Definition, Kind, Model};
use crate::codegen::shape::Shape;
use crate::files::Files;
use crate::project::crates::Crate;

#[derive(Serialize)]
struct DefinitionFile {
    types: Vec<String>,
    noun: &'static str,
    docs: String,
    /// Each is `key: type`.
    members: Vec<String>,
}

#[derive(Serialize)]
struct Index {
    noun: &'static str,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    docs: String,
    key: String,
    module: String,
}

pub fn render(model: &Model, folder: &Path, files: &mut Files) -> Result<()> {
    let template = Template::load("gen/definition.d.ts.tera")?;
    for definition in &model.definitions {
        let path = folder.join(format!("{}.d.ts", mirror(&definition.file)));
        files.add(path, template.render(&definition_file(model, definition))?);
    }
    let template = Template::load("gen/index.d.ts.tera")?;
    for kind in Kind::ALL {
        let entries = model.definitions.iter().filter(|it| it.kind == kind).map(|it| Entry {
            docs: comment(docs(it), "    "),
            key: key(&it.mcp_name),
            module: quote(&format!("./{}", mirror(&it.file))),
        });
        let index = Index { noun: kind.noun(), entries: entries.collect() };
        files.add(folder.join(format!("{}.d.ts", kind.plural())), template.render(&index)?);
    }
    let register = assets::render("gen/register.d.ts.tera", &serde_json::json!({}))?;
    files.add(folder.join("register.d.ts"), register);
    files.own(folder.to_owned());
    Ok(())
}

/// Where in `types/` a file has its declarations. `../../a` is outside the project, and gets `up-2/a`.
fn mirror(file: &str) -> String {
    match levels_up(file) {
        0 => file.to_owned(),
        levels => format!("up-{levels}/{}", file.trim_start_matches("../")),
    }
}

fn levels_up(path: &str) -> usize {
    path.split('/').take_while(|it| *it == "..").count()
}

/// The `rootDirs` through which a view finds the declarations of the Rust file beside it, from `.chapplin`.
pub fn type_roots<'a>(crates: impl Iterator<Item = &'a Crate>) -> Vec<String> {
    let levels: BTreeSet<_> = crates.map(|it| levels_up(&it.folder)).chain([0]).collect();
    let pair = |levels: usize| {
        let types = if levels == 0 { "./types".into() } else { format!("./types/up-{levels}") };
        [format!("..{}", "/..".repeat(levels)), types]
    };
    levels.into_iter().flat_map(pair).collect()
}

fn definition_file(model: &Model, definition: &Definition) -> DefinitionFile {
    let signature = &definition.signature;
    let roots: Vec<_> =
        [&signature.input].into_iter().chain(&signature.output).chain(&signature.meta).collect();
    let used = names::assign(&model.types, &roots, &definition.file);
    let names = used.iter().cloned().collect();
    let printer = Printer { names: &names };
    let member = |key: &str, shape: Option<&Shape>| match shape {
        Some(shape) => format!("{key}:{}", printer.after_colon(shape, "  ")),
        None => format!("{key}: undefined"),
    };

    let mut members = vec![format!("name: {}", quote(&definition.mcp_name))];
    members
        .extend(definition.uri.iter().map(|uri| format!("uri: {}", typescript::uri(&uri.value))));
    match definition.kind {
        Kind::Tool => members.extend([
            member("input", Some(&signature.input)),
            member("output", signature.output.as_ref()),
            member("meta", signature.meta.as_ref()),
        ]),
        // A resource whose URI has no variables is just `{ uri }`.
        Kind::Resource if signature.input == Shape::EMPTY => {}
        Kind::Resource => members.push(member("variables", Some(&signature.input))),
        Kind::Prompt => members.push(member("args", Some(&signature.input))),
    }
    members.extend(definition.is_read_only.then(|| "readOnly: true".to_owned()));
    let declare = |(id, name): &(usize, String)| {
        printer.declaration(name, &model.types[*id].docs, &model.types[*id].shape)
    };
    DefinitionFile {
        types: used.iter().map(declare).collect(),
        noun: definition.kind.noun(),
        docs: comment(docs(definition), ""),
        members,
    }
}

fn docs(definition: &Definition) -> &str {
    definition.description.as_deref().unwrap_or_default().trim()
}
