//! Finding the place in a project's source that a finding is about.

use std::fs;
use std::ops::Range;
use std::sync::Arc;

use regex_lite::{Regex, escape};

use super::schema::Side;
use super::{Finding, Release, Subject};
use crate::bundle;
use crate::codegen::model::{Definition, Kind, Model};
use crate::diagnostic::{Diagnostic, Place, Source};
use crate::project::Project;

/// The kinds of a view's files that hold code or styles.
const CODE: [&str; 8] = ["tsx", "ts", "mts", "jsx", "js", "mjs", "css", "html"];

/// The default one has no project, and so knows only the places in a [`Release`].
#[derive(Default)]
pub struct Locator(Option<(Project, Model)>);

impl Locator {
    pub fn new(project: Project, model: Model) -> Self {
        Self(Some((project, model)))
    }

    pub(super) fn locate(&self, finding: Finding, release: Option<&Release>) -> Diagnostic {
        let place = match &finding.subject {
            Subject::Tool(name) => {
                self.definition(Kind::Tool, name).map(|it| it.name_place.clone())
            }
            Subject::Prompt(name) => {
                self.definition(Kind::Prompt, name).map(|it| it.name_place.clone())
            }
            Subject::Field(tool, side, name) => {
                self.definition(Kind::Tool, tool).map(|it| field(it, *side, name))
            }
            Subject::App(tool, text) => {
                self.definition(Kind::Tool, tool).map(|it| in_app(it, text))
            }
            Subject::Removed(key, value) => release.and_then(|it| it.place(key, value)),
        };
        match place {
            Some(place) => finding.diagnostic.at(place, ""),
            None => finding.diagnostic,
        }
    }

    /// The project's own files that the view of `tool` was bundled from.
    pub(super) fn view_sources(&self, tool: &str) -> Option<Vec<Arc<Source>>> {
        let (project, _) = self.0.as_ref()?;
        let definition = self.definition(Kind::Tool, tool).filter(|it| it.view.is_some())?;
        let files = bundle::own_inputs(project, &definition.path_name).into_iter();
        let code = files.filter(|file| CODE.iter().any(|it| file.extension() == Some(it.as_ref())));
        let texts = code.filter_map(|file| Some((fs::read_to_string(&file).ok()?, file)));
        Some(texts.map(|(text, file)| Source::new(project.relative(&file), &text)).collect())
    }

    /// There is none for what the server adds at run time.
    fn definition(&self, kind: Kind, name: &str) -> Option<&Definition> {
        let (_, model) = self.0.as_ref()?;
        model.definitions.iter().find(|it| it.kind == kind && it.mcp_name == name)
    }
}

/// The field that travels as `name`, if just one in the tool's file could. Otherwise the tool.
fn field(tool: &Definition, side: Side, name: &str) -> Place {
    let source = &tool.name_place.source;
    let snake_case = name.chars().fold(String::new(), |mut snake, c| {
        snake.extend(c.is_ascii_uppercase().then_some('_'));
        snake.push(if c == '-' { '_' } else { c.to_ascii_lowercase() });
        snake
    });
    let renamed = format!(r#"rename\s*=\s*("{}")"#, escape(name));
    let declared = format!(
        r"(?m)^\s*(?:pub(?:\(\w+\))?\s+)?(?:r#)?({})\s*:\s*(?:[A-Z(\[&]|[uif]\d|[ui]size|bool|char|\w+::\w+[<,:])",
        escape(&snake_case)
    );
    // An input and an output often share a field's name. The name of the struct then decides.
    let is_on_side = |range: &Range<usize>| {
        let (_, declaration) =
            source.text[..range.start].rsplit_once("struct ").unwrap_or_default();
        declaration.lines().next().unwrap_or_default().contains(side.choose("Input", "Output"))
    };
    let only = |pattern: String| {
        let mut found = matches(&pattern, &source.text);
        if found.len() > 1 {
            found.retain(is_on_side);
        }
        let [range] = found.try_into().ok().filter(|_| !name.is_empty())?;
        Some(Place::new(source, range))
    };
    only(renamed).or_else(|| only(declared)).unwrap_or_else(|| tool.name_place.clone())
}

fn in_app(tool: &Definition, text: &str) -> Place {
    let Some(app) = &tool.app else { return tool.name_place.clone() };
    match app.source.text[app.range.start..].find(text).filter(|_| !text.is_empty()) {
        Some(at) => {
            Place::new(&app.source, app.range.start + at..app.range.start + at + text.len())
        }
        None => app.clone(),
    }
}

/// Where the first group of `pattern` is, in each match.
pub(super) fn matches(pattern: &str, text: &str) -> Vec<Range<usize>> {
    let Ok(pattern) = Regex::new(pattern) else { return Vec::new() };
    pattern.captures_iter(text).filter_map(|found| Some(found.get(1)?.range())).collect()
}
