//! What a server discloses and whom it trusts. Only this file asks which kind of build it is in.

/// The choices in which a debug build differs from a release build.
///
/// The default follows the build. To test what a release build does, give
/// [`Server::policy`](crate::Server::policy) the value [`Policy::RELEASE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    /// What a caller sees of an internal error.
    pub internal_errors: Disclosure,
    /// Checks each output against its schema, and warns of what hosts may refuse or cut short.
    pub check_outputs: bool,
    /// Under `chapplin dev`, lets a verifier take the server's address from the `Host` header.
    pub trust_dev_host: bool,
    /// Checks no scopes for a stdio caller that has no identity, since it started the process.
    pub trust_stdio: bool,
}

/// What a caller sees of an internal error. The server's log always has all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disclosure {
    /// Its text and its causes.
    Full,
    /// The same, with a note that a release build hides them.
    Marked,
    /// Only a reference to the log.
    Masked,
}

impl Policy {
    /// The default of a release build.
    pub const RELEASE: Self = Self {
        internal_errors: Disclosure::Masked,
        check_outputs: false,
        trust_dev_host: false,
        trust_stdio: true,
    };

    /// The default of a debug build.
    pub const DEBUG: Self = Self {
        internal_errors: Disclosure::Marked,
        check_outputs: true,
        trust_dev_host: true,
        trust_stdio: true,
    };
}

impl Default for Policy {
    fn default() -> Self {
        if cfg!(debug_assertions) { Self::DEBUG } else { Self::RELEASE }
    }
}
