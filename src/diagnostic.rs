//! Problems in a user's project: the rule, the places and the next step, shown as rustc shows them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

/// A file's text, shared by every place that points into it.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// Relative to the project, with forward slashes.
    pub path: String,
    pub text: String,
}

impl Source {
    /// Drops a byte order mark and turns CRLF into LF, so that all later steps see one form.
    pub fn new(path: impl Into<String>, text: &str) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Arc::new(Self { path: path.into(), text })
    }
}

/// A range of bytes in a [`Source`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Place {
    /// A range that ends outside the text or inside a character is moved to the nearest one that fits.
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(range.start);
        let end = source.text.ceil_char_boundary(range.end).max(start);
        Self { source: Arc::clone(source), range: start..end }
    }

    /// Both count from 1; the column counts characters.
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = &self.source.text[..self.range.start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// Places, each with its label. The first is the main one.
    pub labels: Vec<(Place, String)>,
    /// Files that are involved as a whole.
    pub files: Vec<String>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            labels: Vec::new(),
            files: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn at(mut self, place: Place, label: impl Into<String>) -> Self {
        self.labels.push((place, label.into()));
        self
    }

    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.files.push(path.into());
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The key that puts diagnostics in source order.
    pub fn position(&self) -> (&str, usize) {
        match self.labels.first() {
            Some((place, _)) => (&place.source.path, place.range.start),
            None => (self.files.first().map_or("", String::as_str), 0),
        }
    }

    /// The text with terminal colours. `Display` gives it without.
    pub fn styled(&self) -> String {
        Renderer::styled().render(&[self.group()])
    }

    fn group(&self) -> Group<'_> {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        for labels in self.labels.chunk_by(|(a, _), (b, _)| a.source.path == b.source.path) {
            let source = &labels[0].0.source;
            let marks = labels.iter().map(|(place, label)| {
                let label = Some(label.as_str()).filter(|label| !label.is_empty());
                AnnotationKind::Primary.span(place.range.clone()).label(label)
            });
            group =
                group.element(Snippet::source(&source.text).path(&source.path).annotations(marks));
        }
        group
            .elements(self.files.iter().map(Origin::path))
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Renderer::plain().render(&[self.group()]))
    }
}

/// A diagnostic travels through `anyhow` whole: `bail!(Diagnostic::error(..).help(..))`.
impl std::error::Error for Diagnostic {}

impl From<anyhow::Error> for Diagnostic {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::error(format!("{error:#}")))
    }
}

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}
