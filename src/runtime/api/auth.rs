//! An API's credentials, which come from the environment.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::variable;

/// One way in which an API takes a credential, and the environment variable that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Auth {
    pub(super) location: Location,
    pub(super) name: &'static str,
    pub(super) variable: &'static str,
    format: Format,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    Header,
    Query,
    Cookie,
    Field,
}

#[derive(Clone, Copy, Debug)]
enum Format {
    Plain,
    Scheme(&'static str),
    Basic { password_variable: &'static str },
}

/// What was read for an [`Auth`].
pub(super) struct Credential {
    /// What is sent.
    pub value: String,
    /// The parts that must not show in an error.
    pub secrets: Vec<String>,
}

impl Auth {
    /// `Authorization: Bearer TOKEN`, as for OAuth.
    pub const fn bearer(variable: &'static str) -> Self {
        Self::scheme("Bearer", variable)
    }

    /// `Authorization: SCHEME TOKEN`.
    pub const fn scheme(scheme: &'static str, variable: &'static str) -> Self {
        Self { format: Format::Scheme(scheme), ..Self::header("Authorization", variable) }
    }

    /// HTTP's basic authentication. The password may be unset.
    pub const fn basic(username_variable: &'static str, password_variable: &'static str) -> Self {
        let format = Format::Basic { password_variable };
        Self { format, ..Self::header("Authorization", username_variable) }
    }

    /// A key as the whole value of the header `name`.
    pub const fn header(name: &'static str, variable: &'static str) -> Self {
        Self { location: Location::Header, name, variable, format: Format::Plain }
    }

    /// A key in the query.
    pub const fn query(name: &'static str, variable: &'static str) -> Self {
        Self { location: Location::Query, ..Self::header(name, variable) }
    }

    /// A key in a cookie.
    pub const fn cookie(name: &'static str, variable: &'static str) -> Self {
        Self { location: Location::Cookie, ..Self::header(name, variable) }
    }

    /// A key in a field of the body.
    pub const fn field(name: &'static str, variable: &'static str) -> Self {
        Self { location: Location::Field, ..Self::header(name, variable) }
    }

    pub(super) fn read(&self) -> Option<Credential> {
        // A token that was read from a file often ends in a line break.
        let token = variable(self.variable)?.trim().to_owned();
        let (value, secrets) = match self.format {
            Format::Plain => (token.clone(), vec![token]),
            Format::Scheme(scheme) => (format!("{scheme} {token}"), vec![token]),
            Format::Basic { password_variable } => {
                let password = variable(password_variable);
                let pair = format!("{token}:{}", password.as_deref().unwrap_or_default());
                let encoded = BASE64.encode(pair);
                // With no password, the user name is the key.
                (format!("Basic {encoded}"), vec![encoded, password.unwrap_or(token)])
            }
        };
        Some(Credential { value, secrets })
    }
}
