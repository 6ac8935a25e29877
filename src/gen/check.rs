//! The rules that definitions must keep, alone and among each other.

use std::collections::BTreeMap;

use super::model::{Definition, Kind, Model};
use crate::diagnostic::{Diagnostic, Place};
use crate::project::Config;

pub const MAX_TOOL_NAME: usize = 128;
/// The longest name of a tool or an argument that every host takes.
pub const MAX_HOST_NAME: usize = 64;

pub fn check(model: &Model, config: &Config) -> Vec<Diagnostic> {
    let rules = [name, app, description];
    let alone = model.definitions.iter().flat_map(|it| rules.iter().filter_map(|rule| rule(it)));
    let mut diagnostics: Vec<_> = alone.collect();
    if config.is_strict() {
        diagnostics.extend(model.definitions.iter().filter_map(name_for_hosts));
    }

    let mut names = BTreeMap::new();
    let mut uris = BTreeMap::<&str, &Place>::new();
    for definition in &model.definitions {
        let Definition { kind, mcp_name, name_place, .. } = definition;
        if let Some(first) = names.insert((kind, mcp_name), name_place) {
            let rule = format!("two {} are named `{mcp_name}`", kind.plural());
            let help =
                format!("a client tells {} apart by name, so rename one of them", kind.plural());
            diagnostics.push(twice(rule, first, name_place).help(help));
        }
        if let Some(uri) = &definition.uri
            && let Some(first) = uris.insert(&uri.value, &uri.place)
        {
            let rule = format!("two resources have the URI `{}`", uri.value);
            diagnostics.push(
                twice(rule, first, &uri.place)
                    .help("a client reads a resource by its URI, so change one of them"),
            );
        }
    }
    diagnostics
}

fn twice(rule: String, first: &Place, second: &Place) -> Diagnostic {
    Diagnostic::error(rule).at(first.clone(), "first here").at(second.clone(), "and again here")
}

pub fn fits_tool_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.-".contains(character)
}

fn name(definition: &Definition) -> Option<Diagnostic> {
    let name = &definition.mcp_name;
    let (rule, label, help) = if name.is_empty() {
        (
            format!("a {}'s name cannot be empty", definition.kind.noun()),
            String::new(),
            "give it a name",
        )
    } else if definition.kind != Kind::Tool {
        return None;
    } else if let Some(character) = name.chars().find(|&it| !fits_tool_name(it)) {
        let rule = "a tool's name can hold only `A-Z`, `a-z`, `0-9`, `_`, `.` and `-`";
        (
            rule.into(),
            format!("holds {character:?}"),
            "rename it; `.title(…)` takes any text for people to read",
        )
    } else if name.len() > MAX_TOOL_NAME {
        let rule = format!("a tool's name can have at most {MAX_TOOL_NAME} characters");
        (rule, format!("has {}", name.len()), "shorten it, and say the rest in `.description(…)`")
    } else {
        return None;
    };
    Some(Diagnostic::error(rule).at(definition.name_place.clone(), label).help(help))
}

/// A name that MCP allows, and some hosts do not.
fn name_for_hosts(tool: &Definition) -> Option<Diagnostic> {
    let label = match &tool.mcp_name {
        _ if tool.kind != Kind::Tool || name(tool).is_some() => return None,
        name if name.contains('.') => "holds a dot".to_owned(),
        name if name.len() > MAX_HOST_NAME => format!("has {} characters", name.len()),
        _ => return None,
    };
    Some(
        Diagnostic::warning(format!("some hosts refuse the tool name `{}`", tool.mcp_name))
            .at(tool.name_place.clone(), label)
            .help(format!("use at most {MAX_HOST_NAME} of `A-Z`, `a-z`, `0-9`, `_` and `-`")),
    )
}

fn app(definition: &Definition) -> Option<Diagnostic> {
    let place = definition.app.clone().filter(|_| definition.view.is_none())?;
    let stem = definition.file.strip_suffix(".rs")?;
    Some(
        Diagnostic::error("`app()` describes a view, but this tool has none")
            .at(place, "")
            .help(format!("write the view in `{stem}.tsx`, or remove `app()`")),
    )
}

fn description(definition: &Definition) -> Option<Diagnostic> {
    let Definition { kind, mcp_name, .. } = definition;
    let reader = match kind {
        Kind::Tool => "a model chooses a tool by it",
        Kind::Resource | Kind::Prompt => "clients show it in their lists",
    };
    (!definition.is_described).then(|| {
        Diagnostic::warning(format!("the {} `{mcp_name}` has no description", kind.noun()))
            .at(definition.name_place.clone(), "")
            .help(format!("add `.description(\"…\")`: {reader}"))
    })
}
