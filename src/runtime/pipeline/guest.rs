//! What a caller who has not signed in may do.

use super::{Definition, DefinitionKind};
use crate::auth::{Directions, Guest};
use crate::call::refusal_error;
use crate::{Ctx, Error, Identity, Result};

impl Ctx {
    /// The caller, or else an error that has the host sign its user in and call again. It is for a
    /// handler that [allows anonymous callers](crate::Tool::allow_anonymous), but not for all that it does.
    ///
    /// Call it before sending progress or a log message, which fix the response's status. A
    /// long-running tool that already runs as a task has no response left to ask with, and only fails.
    pub fn signed_in(&self) -> Result<&Identity> {
        self.identity().ok_or_else(|| match self.extension::<Guest>() {
            Some(guest) => refusal_error(guest.ask_to_sign_in(&[])),
            None => Error::forbidden("nobody is signed in"),
        })
    }

    /// Refuses a guest whatever is not public, including a name that is unknown or hidden.
    pub(crate) fn check_guest(&self, definition: Option<&Definition>) -> Result<()> {
        let Some(guest) = self.extension::<Guest>() else { return Ok(()) };
        // A view is the same for everyone, and a host may fetch it before its user signs in. The
        // built-in tools give nothing but the caller's own tasks, and what `tools/list` would.
        let is_open =
            |it: &Definition| it.anonymous || it.unfiltered || it.kind == DefinitionKind::View;
        if definition.is_some_and(is_open) {
            return Ok(());
        }
        Err(refusal_error(guest.ask_to_sign_in(definition.map_or(&[], Definition::scopes))))
    }

    /// How this caller gets a token, if the verifier is one of OAuth.
    pub(crate) fn directions(&self) -> Option<&Directions> {
        match self.identity() {
            Some(identity) => identity.directions(),
            None => self.extension::<Guest>()?.directions(),
        }
    }
}
