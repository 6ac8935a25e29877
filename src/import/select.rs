//! Which operations to import.

use std::collections::BTreeMap;

use super::operation::Operation;
use crate::diagnostic::Diagnostic;

/// Models choose badly among more tools than this, and some hosts take no more.
pub const MAX_UNASKED: usize = 40;

#[derive(Default)]
pub struct Selection {
    pub tags: Vec<String>,
    pub only: Vec<String>,
    pub except: Vec<String>,
    pub all: bool,
}

/// An operation, with the names that its tool would have.
pub struct Candidate<'a> {
    pub operation: Operation<'a>,
    pub module: String,
    pub tool_name: String,
    /// Whether an earlier import wrote its file.
    pub is_imported: bool,
}

impl Candidate<'_> {
    fn names(&self) -> impl Iterator<Item = String> {
        let id = self.operation.id().map(str::to_owned);
        id.into_iter().chain([self.module.clone(), self.tool_name.clone(), self.operation.route()])
    }

    fn is_among(&self, names: &[String]) -> bool {
        !names.is_empty() && self.names().any(|it| names.contains(&it))
    }

    fn has_tag(&self, tag: &str) -> bool {
        self.operation.tags().iter().any(|it| it.eq_ignore_ascii_case(tag))
    }
}

impl Selection {
    /// For each candidate, whether it is wanted. What was imported before always is.
    pub fn apply(&self, candidates: &[Candidate]) -> anyhow::Result<Vec<bool>> {
        if let Some(tag) = self.tags.iter().find(|tag| !candidates.iter().any(|it| it.has_tag(tag)))
        {
            let error = Diagnostic::error(format!("no operation has the tag `{tag}`"));
            return Err(error.note(tags(candidates)).help("choose one of these").into());
        }
        let names: Vec<_> = candidates.iter().flat_map(Candidate::names).collect();
        if let Some(name) = self.only.iter().chain(&self.except).find(|it| !names.contains(it)) {
            let nearest = names.iter().min_by_key(|it| strsim::levenshtein(it, name));
            let error = Diagnostic::error(format!("the document has no operation `{name}`"))
                .note("an operation goes by its `operationId`, or by its route, as in `GET /pets`")
                .help(format!("the nearest is `{}`", nearest.map_or("", |it| it).escape_debug()));
            return Err(error.into());
        }
        let is_open = self.tags.is_empty() && self.only.is_empty();
        let count = candidates.iter().filter(|it| !it.is_among(&self.except)).count();
        let takes_all = self.all || is_open && count <= MAX_UNASKED;
        if is_open && !takes_all && !candidates.iter().any(|it| it.is_imported) {
            let rule = format!(
                "the document has {count} operations, and a model chooses badly among more than {MAX_UNASKED} tools"
            );
            let help = "choose with `--tag TAG` or `--only OPERATION`, each as often as you like, or take `--all`";
            return Err(Diagnostic::error(rule).note(tags(candidates)).help(help).into());
        }
        let is_asked = |it: &Candidate| {
            takes_all || it.is_among(&self.only) || self.tags.iter().any(|tag| it.has_tag(tag))
        };
        let is_wanted = |it| (is_asked(it) || it.is_imported) && !it.is_among(&self.except);
        Ok(candidates.iter().map(is_wanted).collect())
    }
}

fn tags(candidates: &[Candidate]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for tag in candidates.iter().flat_map(|it| it.operation.tags()) {
        *counts.entry(tag).or_default() += 1;
    }
    let lines = counts.iter().map(|(tag, count)| format!("\n{count:>4}  {}", tag.escape_debug()));
    format!("its tags, each after its number of operations:{}", lines.collect::<String>())
}
