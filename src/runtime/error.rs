//! What a handler fails with, and what a server fails to start with.

use std::fmt;

use rmcp::ErrorData;
use serde_json::json;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What a handler returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a handler failed.
///
/// [`Error::msg`], [`Error::invalid`] and [`Error::not_found`] are for the caller, and reach it word
/// for word. `?` makes an internal error from any other error, anyhow's included. That is logged with
/// its causes; a debug build also shows them to the caller, a release build only a log reference.
pub struct Error(Box<Kind>);

enum Kind {
    Message(String),
    Invalid(String),
    NotFound(String),
    /// The request itself cannot be served: a JSON-RPC error, even from a tool.
    Protocol(ErrorData),
    Internal(Cause),
}

impl Error {
    /// A failure that the caller should read.
    pub fn msg(message: impl fmt::Display) -> Self {
        Self(Box::new(Kind::Message(message.to_string())))
    }

    /// The caller's input is wrong. Say what would be right.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self(Box::new(Kind::Invalid(message.to_string())))
    }

    /// What the caller asked for does not exist. From a resource, this is the protocol's own
    /// "resource not found".
    pub fn not_found(message: impl fmt::Display) -> Self {
        Self(Box::new(Kind::NotFound(message.to_string())))
    }

    pub(crate) fn internal(message: String) -> Self {
        message.into()
    }

    pub(crate) fn protocol(error: ErrorData) -> Self {
        Self(Box::new(Kind::Protocol(error)))
    }

    /// Logs an internal error, and leaves what the caller may see of it.
    pub(crate) fn disclose(self, reference: &dyn fmt::Display) -> Self {
        if !matches!(*self.0, Kind::Internal(_)) {
            return self;
        }
        tracing::error!(%reference, "{self}");
        if cfg!(debug_assertions) {
            Self::msg(self)
        } else {
            Self::msg(format_args!("internal error (log reference {reference})"))
        }
    }

    /// The text of a tool's `isError` result, unless this must be a JSON-RPC error.
    pub(crate) fn into_tool_text(self) -> Result<String, ErrorData> {
        match *self.0 {
            Kind::Protocol(error) => Err(error),
            _ => Ok(self.to_string()),
        }
    }

    /// The JSON-RPC error. `uri` is that of the resource being read, if any.
    pub(crate) fn into_protocol(self, uri: Option<&str>) -> ErrorData {
        match (*self.0, uri) {
            (Kind::Protocol(error), _) => error,
            (Kind::NotFound(message), Some(uri)) => {
                ErrorData::resource_not_found(message, Some(json!({ "uri": uri })))
            }
            (Kind::Invalid(message) | Kind::NotFound(message), _) => {
                ErrorData::invalid_params(message, None)
            }
            (Kind::Message(message), _) => ErrorData::internal_error(message, None),
            (Kind::Internal(_), _) => ErrorData::internal_error("internal error", None),
        }
    }
}

impl<E: Into<Cause>> From<E> for Error {
    fn from(error: E) -> Self {
        Self(Box::new(Kind::Internal(error.into())))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Kind::Message(text) | Kind::Invalid(text) | Kind::NotFound(text) => f.write_str(text),
            Kind::Protocol(error) => f.write_str(&error.message),
            Kind::Internal(error) => {
                write!(f, "{error}")?;
                std::iter::successors(error.source(), |cause| cause.source())
                    .try_for_each(|cause| write!(f, ": {cause}"))
            }
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a server could not start or go on, or why it refused a definition.
#[derive(Clone)]
pub struct ServerError(String);

impl ServerError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// A `main` that returns this prints it with `Debug`.
impl fmt::Debug for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ServerError {}
