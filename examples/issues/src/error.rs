//! The tracker's own errors. Handlers pass them on with `?`, and `explain` says what a caller sees.

use std::fmt;

use chapplin::Error;
use serde_json::json;

#[derive(Debug)]
pub enum TrackerError {
    /// It does not exist, or is another team's. A caller cannot tell which.
    NoSuchIssue(u32),
    CannotConfirm,
}

impl TrackerError {
    pub fn explain(&self) -> Error {
        match self {
            Self::NoSuchIssue(number) => Error::not_found(self)
                .code("no_such_issue")
                .data(json!({ "number": number })),
            Self::CannotConfirm => Error::msg(self).code("cannot_confirm"),
        }
    }
}

impl fmt::Display for TrackerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchIssue(number) => write!(f, "there is no issue #{number}: see list_issues"),
            Self::CannotConfirm => f.write_str(
                "deleting needs a confirmation, which this host cannot show: close the issue instead",
            ),
        }
    }
}

impl std::error::Error for TrackerError {}
