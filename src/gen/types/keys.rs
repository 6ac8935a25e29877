//! Warnings about the keys of objects: those that clash, and those that hosts refuse.

use std::collections::{HashMap, HashSet};

use super::Types;
use super::flatten::{level, properties_of};
use crate::codegen::check::{MAX_HOST_NAME, fits_tool_name};
use crate::codegen::model::{Definition, Kind};
use crate::codegen::shape::{Origin, Property, Shape};
use crate::diagnostic::{Diagnostic, Place};

impl Types<'_, '_> {
    /// Works on shapes that are not flattened yet.
    pub fn key_warnings(&self, definitions: &[Definition]) -> Vec<Diagnostic> {
        let tools = definitions.iter().filter(|it| it.kind == Kind::Tool);
        let mut warnings: Vec<_> = tools.flat_map(|tool| self.refused_arguments(tool)).collect();
        let mut stack: Vec<_> = self.named.iter().map(|it| &it.shape).collect();
        while let Some(shape) = stack.pop() {
            if let Shape::Merged(parts) = shape {
                warnings.extend(self.clashes(parts));
            }
            stack.extend(shape.children());
        }
        warnings
    }

    fn refused_arguments(&self, tool: &Definition) -> Vec<Diagnostic> {
        let is_refused = |it: &&Property| {
            !(1..=MAX_HOST_NAME).contains(&it.name.len()) || !it.name.chars().all(fits_tool_name)
        };
        let warning = |key: &Property| {
            Diagnostic::warning(format!(
                "some hosts refuse the argument `{}` of the tool `{}`",
                key.name.escape_debug(),
                tool.mcp_name
            ))
            .at(self.place_of(key).unwrap_or_else(|| tool.name_place.clone()), "")
            .help(format!(
                "name it with 1 to {MAX_HOST_NAME} of `A-Z`, `a-z`, `0-9`, `_`, `.` and `-`; \
                 `#[serde(alias)]` keeps the old name working"
            ))
        };
        self.keys(&tool.signature.input).into_iter().filter(is_refused).map(warning).collect()
    }

    fn clashes(&self, parts: &[Shape]) -> Vec<Diagnostic> {
        let mut seen = HashMap::new();
        let mut warnings = Vec::new();
        for key in parts.iter().flat_map(|part| self.keys(part)) {
            let Some(first) = seen.insert(&key.name, key) else { continue };
            let labels = match (self.place_of(first), self.place_of(key)) {
                (Some(a), Some(b)) if a == b => vec![(a, "flattened in twice")],
                (Some(a), Some(b)) => vec![(a, "first here"), (b, "and again here")],
                (Some(field), None) | (None, Some(field)) => {
                    vec![(field, "also a tag or a variant's name")]
                }
                (None, None) => continue,
            };
            let warning = Diagnostic::warning(format!(
                "one JSON object has the key `{}` twice",
                key.name.escape_debug()
            ))
            .note("a result keeps only the last value, and an argument reaches only one field")
            .help("rename one of them, or do not flatten it");
            warnings.push(labels.into_iter().fold(warning, |it, (at, label)| it.at(at, label)));
        }
        warnings
    }

    /// The keys that a value of this shape can have, each once, without aliases.
    fn keys<'a>(&'a self, shape: &'a Shape) -> Vec<&'a Property> {
        let mut seen = HashSet::new();
        let all = level(&self.named, shape).into_iter().flat_map(properties_of);
        all.filter(|it| !matches!(it.origin, Origin::Alias) && it.shape != Shape::NEVER)
            .filter(|it| seen.insert(&it.name))
            .collect()
    }

    fn place_of(&self, key: &Property) -> Option<Place> {
        let Origin::Field(index) = key.origin else {
            return None;
        };
        let (module, span) = self.field_names[index];
        Some(self.program.place(module, span))
    }
}
