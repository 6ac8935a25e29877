//! What a client can be asked, and what it answers.

use serde::Deserialize;

use super::{Capabilities, Ctx};

/// What the user did with a form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    /// They filled it in.
    Accepted(T),
    /// They said no.
    Declined,
    /// They closed it without choosing.
    Cancelled,
}

impl<T> Answer<T> {
    /// The form's data, if the user gave any.
    pub fn accepted(self) -> Option<T> {
        match self {
            Self::Accepted(data) => Some(data),
            Self::Declined | Self::Cancelled => None,
        }
    }

    #[cfg(not(without = "questions"))]
    pub(super) fn try_map<U, E>(
        self,
        convert: impl FnOnce(T) -> Result<U, E>,
    ) -> Result<Answer<U>, E> {
        Ok(match self {
            Self::Accepted(data) => Answer::Accepted(convert(data)?),
            Self::Declined => Answer::Declined,
            Self::Cancelled => Answer::Cancelled,
        })
    }
}

/// A folder or file that the client lets the server work in.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Root {
    /// Its `file://` URI.
    pub uri: String,
    /// The name that people see.
    pub name: Option<String>,
}

impl Ctx {
    /// Whether the client can show forms and confirmations.
    pub fn can_elicit(&self) -> bool {
        self.0.caller.capabilities().has(Capabilities::FORM)
    }

    /// Whether the client can send the user to a page.
    pub fn can_elicit_url(&self) -> bool {
        self.0.caller.capabilities().has(Capabilities::URL)
    }

    /// Whether the client can ask its model.
    pub fn can_sample(&self) -> bool {
        self.0.caller.capabilities().has(Capabilities::SAMPLING)
    }

    /// Whether the client can list its roots.
    pub fn can_list_roots(&self) -> bool {
        self.0.caller.capabilities().has(Capabilities::ROOTS)
    }
}
