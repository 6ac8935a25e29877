//! The problems that stand at present, each reported once.

use super::state::Shared;
use super::{Event, Problem};

/// Each part's problems stay until that part runs again.
#[derive(Debug, Clone, Copy)]
pub enum Part {
    Build,
    Views,
    Server,
}

#[derive(Default)]
pub struct Problems([Vec<Problem>; 3]);

impl Problems {
    /// Replaces a part's problems.
    pub fn set(&mut self, part: Part, problems: Vec<Problem>, shared: &Shared) {
        let errors = problems.iter().filter(|it| it.is_error()).count();
        let known = &mut self.0[part as usize];
        // A server's second crash is news, however like the first it is.
        if !problems.is_empty() && (problems != *known || matches!(part, Part::Server)) {
            shared.report(Event::Problems(problems.clone()));
        }
        *known = problems;
        let mut all = self.0.concat();
        all.sort_by_key(|it| !it.is_error());
        shared.state.send_modify(|state| state.problems = all);
        if errors > 0 {
            let serving = shared.state.borrow().server.is_some();
            shared.report(Event::Failed { errors, serving });
        }
    }
}

/// The text of the errors among `problems`.
pub fn error_text(problems: &[Problem]) -> String {
    let errors = problems.iter().filter(|it| it.is_error());
    errors.flat_map(|it| [&it.rendered, "\n"]).collect()
}
