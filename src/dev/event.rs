//! What the dev server reports, as values.

use std::time::Duration;

use serde::Serialize;

use crate::diagnostic::{Diagnostic, Severity};

#[derive(Debug, PartialEq)]
pub enum Event {
    /// With the name of the program.
    OpeningTunnel(&'static str),
    /// The port is bound and the page is up.
    Listening {
        url: String,
        /// The default port, if it was taken.
        taken: Option<u16>,
        /// The address that other machines can reach, if there is one.
        exposed: Option<String>,
        /// The tunnel's origin.
        public_url: Option<String>,
    },
    /// Files, relative to the project, that a build is about to pick up.
    Changed(Vec<String>),
    /// What is under way, or `None` when nothing is.
    Progress(Option<Progress>),
    /// Errors and warnings that differ from those last reported.
    Problems(Vec<Problem>),
    /// A build ended in errors. `serving` tells whether an earlier one still answers.
    Failed { errors: usize, serving: bool },
    /// A server built from the files as they are now is answering.
    Ready { elapsed: Duration },
    /// Views were bundled anew.
    Bundled { names: Vec<String>, elapsed: Duration },
    /// This many compiled packages came from the build cache.
    Reused(usize),
    /// Something in the project was brought up to date.
    Updated(String),
    /// A line that the server printed.
    Output(String),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Progress {
    pub message: String,
    pub done: usize,
    /// Zero while it is unknown.
    pub total: usize,
}

/// An error or a warning, whether from the generator, the bundler or the compiler.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    /// The whole text, without colours.
    pub rendered: String,
    /// The same with terminal colours.
    #[serde(skip)]
    pub styled: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl Progress {
    pub fn of(message: impl Into<String>) -> Self {
        Self { message: message.into(), done: 0, total: 0 }
    }
}

impl Problem {
    /// From text that another program rendered.
    pub fn foreign(severity: Severity, message: String, styled: &str) -> Self {
        Self {
            severity,
            message,
            rendered: plain(styled).trim_end().to_owned(),
            styled: styled.trim_end().to_owned(),
            file: None,
            line: None,
            column: None,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl From<&Diagnostic> for Problem {
    fn from(diagnostic: &Diagnostic) -> Self {
        let place = diagnostic.labels.first().map(|(place, _)| place);
        let (line, column) = place.map(|place| place.line_and_column()).unzip();
        let file = place.map(|place| &place.source.path);
        Self {
            severity: diagnostic.severity,
            message: diagnostic.message.clone(),
            rendered: diagnostic.to_string(),
            styled: diagnostic.styled(),
            file: file.or(diagnostic.files.first()).cloned(),
            line,
            column,
        }
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self::from(&Diagnostic::from(error))
    }
}

/// `text` without terminal escapes.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
