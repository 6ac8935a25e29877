//! The current errors and warnings, each reported once.

use crate::dev::{Event, Problem};

/// A stage's problems stay until that stage runs again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    Build,
    Views,
    Server,
}

#[derive(Debug, Default)]
pub struct Problems([Vec<Problem>; 3]);

impl Problems {
    /// Replaces a stage's problems, and returns what to report.
    pub fn set(&mut self, stage: Stage, problems: Vec<Problem>, serving: bool) -> Vec<Event> {
        let mut events = Vec::new();
        let errors = problems.iter().filter(|it| it.is_error()).count();
        let known = &mut self.0[stage as usize];
        // Every crash is reported, even if it looks like the one before.
        if !problems.is_empty() && (problems != *known || stage == Stage::Server) {
            events.push(Event::Problems(problems.clone()));
        }
        *known = problems;
        if errors > 0 {
            events.push(Event::Failed { errors, serving });
        }
        events
    }

    pub fn bundle_failed(&self) -> bool {
        self.0[Stage::Views as usize].iter().any(Problem::is_error)
    }

    /// Errors first.
    pub fn all(&self) -> Vec<Problem> {
        let mut all = self.0.concat();
        all.sort_by_key(|it| !it.is_error());
        all
    }
}
