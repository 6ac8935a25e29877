//! `register.rs`: the modules of the three folders, and the function that adds their definitions.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use crate::assets;
use crate::codegen::SKILLS_FOLDER;
use crate::codegen::model::{Definition, Kind, Model, Mount, Skill};
use crate::codegen::rust::cfg;
use crate::codegen::scan::mount::identifier;

#[derive(Serialize)]
struct Values {
    is_crate: bool,
    modules: String,
    lists: Vec<List>,
    /// A library's tools whose views the server passes in.
    hosted: Vec<Entry>,
    view_count: usize,
    /// The calls of `needs_state`, then the server's calls of its libraries' `register`.
    calls: Vec<Entry>,
    /// The arguments of each call of `Server::skill`.
    skills: Vec<String>,
}

#[derive(Serialize)]
struct List {
    noun: &'static str,
    plural: &'static str,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    code: String,
    condition: Option<String>,
    has_view: bool,
}

/// The file of a library, or with `None` of the server.
///
/// A library's text depends on that library alone, so servers that share it write the same file.
pub fn render(model: &Model, library: Option<usize>) -> Result<String> {
    let own = model.definitions.iter().filter(|it| it.library == library);
    let (hosted, listed): (Vec<_>, Vec<_>) =
        own.partition(|it| library.is_some() && it.view.is_some());
    let list = |kind: Kind| List {
        noun: kind.noun(),
        plural: kind.plural(),
        entries: (listed.iter().filter(|it| it.kind == kind))
            .flat_map(|it| entries(it, &bundled_view(it)))
            .collect(),
    };
    let (mounts, crates) = match library {
        Some(index) => (&model.libraries[index].mounts, 0..0),
        None => (&model.mounts, 0..model.libraries.len()),
    };
    let modules: Vec<_> = mounts.iter().map(|it| declaration(it, "", "")).collect();
    let values = Values {
        is_crate: library.is_some(),
        modules: modules.join("\n"),
        lists: Kind::ALL.into_iter().map(list).filter(|it| !it.entries.is_empty()).collect(),
        hosted: (hosted.iter().enumerate())
            .flat_map(|(index, it)| entries(it, &format!("views[{index}].clone()")))
            .collect(),
        view_count: hosted.len(),
        calls: (needed_states(model, library).into_iter())
            .chain(crates.map(|index| library_call(model, index)))
            .collect(),
        skills: model.skills.iter().filter(|_| library.is_none()).map(skill).collect(),
    };
    assets::render("gen/register.rs.tera", &values)
}

fn skill(Skill { name, frontmatter, files }: &Skill) -> String {
    let files = files.iter().map(|file| {
        let mime_type = mime_guess::from_path(file).first_raw();
        // The table takes `.ts` for video, which a skill's script is not.
        let mime_type = mime_type.filter(|_| !file.ends_with(".ts")).unwrap_or("text/plain");
        let path = format!("../{SKILLS_FOLDER}/{name}/{file}");
        format!("        ({file:?}, {mime_type:?}, include_bytes!({path:?})),\n")
    });
    format!("{:?}, &[\n{}    ]", frontmatter.to_string(), files.collect::<String>())
}

/// A definition's entries: one, or two under opposite `cfg`s if only some builds have its `app()`.
fn entries(definition: &Definition, view: &str) -> Vec<Entry> {
    let module = &definition.module;
    let entry = |has_app, only_if: Option<String>| Entry {
        code: match (&definition.view, has_app) {
            (None, _) => format!("{module}::{}", definition.kind.noun()),
            (Some(_), true) => format!("{module}::tool().view({view}, {module}::app())"),
            (Some(_), false) => format!("{module}::tool().view({view}, chapplin::define_app())"),
        },
        condition: cfg::join("all", definition.condition.iter().cloned().chain(only_if).collect()),
        has_view: definition.view.is_some(),
    };
    match &definition.app_condition {
        Some(it) => vec![entry(true, Some(it.clone())), entry(false, Some(format!("not({it})")))],
        None => vec![entry(definition.app.is_some(), None)],
    }
}

/// One call for each type, which names the first file that needs it.
fn needed_states(model: &Model, library: Option<usize>) -> Vec<Entry> {
    let folder = library.map(|index| model.libraries[index].dependency.join(""));
    let mut seen = HashSet::new();
    let mut calls = Vec::new();
    for Definition { states, file, condition, .. } in
        model.definitions.iter().filter(|it| it.library == library)
    {
        for name in states.iter().filter(|name| seen.insert((*name, condition))) {
            let file = match folder.as_ref().and_then(|it| file.strip_prefix(it)) {
                Some(file) => {
                    format!("concat!({:?}, env!(\"CARGO_PKG_NAME\"))", format!("{file} of "))
                }
                None => format!("{file:?}"),
            };
            let code = format!("server.needs_state({name:?}, {file})");
            calls.push(Entry { code, condition: condition.clone(), has_view: false });
        }
    }
    calls
}

fn bundled_view(tool: &Definition) -> String {
    format!("chapplin::view!({:?})", tool.path_name)
}

fn library_call(model: &Model, index: usize) -> Entry {
    let dependency = &model.libraries[index].dependency;
    let tools =
        model.definitions.iter().filter(|it| it.library == Some(index) && it.view.is_some());
    let views: String = tools.map(|it| format!("        {},\n", bundled_view(it))).collect();
    let views = if views.is_empty() { views } else { format!(", [\n{views}    ]") };
    let features = dependency.features.iter().map(|it| format!("feature = {it:?}"));
    Entry {
        code: format!("::{}::register(server{views})", identifier(&dependency.name)),
        condition: cfg::join("any", features.collect()),
        has_view: false,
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
