//! What a handler fails with, and what a server fails to start with.

use std::fmt;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode};
use serde_json::{Value, json};

use crate::{Disclosure, Object};

type Cause = dyn std::error::Error + Send + Sync;

/// Gives the error that callers should see in place of an internal one, if it knows the cause's type.
pub(crate) type Expose = Box<dyn Fn(&Error) -> Option<Error> + Send + Sync>;

/// The key of an error's code and data, in a result's `_meta` or a JSON-RPC error's `data`.
pub(crate) const DETAILS_KEY: &str = "chapplin/error";

/// What a handler returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a handler failed.
///
/// [`Error::msg`], [`Error::invalid`] and [`Error::not_found`] are for the caller, and reach it word
/// for word. `?` makes an internal error from any other error, anyhow's included. That is logged with
/// its causes; a debug build also shows them to the caller, a release build only a log reference.
/// [`Server::expose`](crate::Server::expose) names the types whose text callers may always read.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    /// `None` for an internal error, whose text is that of `cause`.
    message: Option<String>,
    cause: Option<Arc<Cause>>,
    /// `code` and `data`, where they are set.
    details: Object,
    /// Set if the request itself cannot be served: a JSON-RPC error, even from a tool.
    protocol: Option<ErrorData>,
}

/// The kinds of failure, for middleware to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// [`Error::msg`], or an exposed error.
    Failed,
    /// [`Error::invalid`], or arguments that do not fit the schema.
    Invalid,
    /// [`Error::not_found`].
    NotFound,
    /// No tool, prompt or resource that this caller can see has that name.
    Unknown,
    /// [`Error::forbidden`], or a missing scope.
    Forbidden,
    /// A [`RateLimit`](crate::pipeline::RateLimit) refused the call.
    RateLimited,
    /// The server is at one of its limits, or shutting down.
    Busy,
    /// The call waits to be repeated with a confirmation token.
    Unconfirmed,
    /// The call reached its time limit.
    TimedOut,
    /// The client cancelled the call.
    Cancelled,
    /// The request broke a rule of the protocol.
    Protocol,
    /// Any other error under `?`, or a panic.
    Internal,
}

impl ErrorKind {
    /// The name in the call log and in metrics, such as `rate_limited`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Invalid => "invalid",
            Self::NotFound => "not_found",
            Self::Unknown => "unknown",
            Self::Forbidden => "forbidden",
            Self::RateLimited => "rate_limited",
            Self::Busy => "busy",
            Self::Unconfirmed => "unconfirmed",
            Self::TimedOut => "timed_out",
            Self::Cancelled => "cancelled",
            Self::Protocol => "protocol",
            Self::Internal => "internal",
        }
    }
}

impl Error {
    /// A failure that the caller should read.
    pub fn msg(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// The caller's input is wrong. Say what would be right.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// What the caller asked for does not exist. From a resource, this is the protocol's own
    /// "resource not found".
    pub fn not_found(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// The caller may not do this.
    pub fn forbidden(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Forbidden, message)
    }

    /// A JSON-RPC error, even from a tool. It ends a task as `failed`. The model may never see it, so
    /// prefer [`Error::msg`].
    pub fn rpc(code: i32, message: impl fmt::Display) -> Self {
        Self::answered_as(
            ErrorKind::Failed,
            ErrorData::new(ErrorCode(code), message.to_string(), None),
        )
    }

    /// The reason may name hosts and users, so only the log has it.
    #[cfg(not(without = "store"))]
    pub(crate) fn store(error: crate::store::StoreError) -> Self {
        tracing::warn!("{error}");
        Self::new(ErrorKind::Busy, "the server's store is unavailable: try again shortly")
            .code("store_unavailable")
    }

    /// A failure of any kind, as middleware may need to make.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::from_parts(kind, Some(message.to_string()), None)
    }

    fn from_parts(kind: ErrorKind, message: Option<String>, cause: Option<Arc<Cause>>) -> Self {
        Self(Box::new(Inner { kind, message, cause, details: Object::new(), protocol: None }))
    }

    /// Adds a name for programs to match on. The model gets it in the text, and a view in
    /// `_meta["chapplin/error"]`.
    #[must_use]
    pub fn code(mut self, code: impl Into<String>) -> Self {
        self.0.details.insert("code".into(), code.into().into());
        self
    }

    /// Adds facts about the failure. They travel as the [code](Error::code) does.
    #[must_use]
    pub fn data(mut self, data: impl Into<Value>) -> Self {
        self.0.details.insert("data".into(), data.into());
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What [`Error::code`] set.
    pub fn get_code(&self) -> Option<&str> {
        self.0.details.get("code")?.as_str()
    }

    /// What [`Error::data`] set.
    pub fn get_data(&self) -> Option<&Value> {
        self.0.details.get("data")
    }

    /// The error that `?` made this one from, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.cause.as_ref()?.downcast_ref()
    }

    pub(crate) fn internal(message: String) -> Self {
        message.into()
    }

    pub(crate) fn protocol(error: ErrorData) -> Self {
        Self::answered_as(ErrorKind::Protocol, error)
    }

    /// A failure that reaches the client as this JSON-RPC error.
    pub(crate) fn answered_as(kind: ErrorKind, error: ErrorData) -> Self {
        let mut this = Self::new(kind, &error.message);
        this.0.protocol = Some(error);
        this
    }

    /// Lets middleware still [downcast](Error::downcast_ref) to what `original` was made from.
    pub(crate) fn replacing(mut self, original: Self) -> Self {
        self.0.cause = self.0.cause.or(original.0.cause);
        self.0.details.extend(original.0.details);
        self
    }

    pub(crate) fn exposed_by(self, exposed: &[Expose]) -> Self {
        let internal = self.kind() == ErrorKind::Internal;
        match exposed.iter().filter(|_| internal).find_map(|expose| expose(&self)) {
            Some(exposed) => exposed.replacing(self),
            None => self,
        }
    }

    /// Logs an internal error, and leaves what the caller may see of it.
    pub(crate) fn disclose(mut self, disclosure: Disclosure, reference: &dyn fmt::Display) -> Self {
        if self.kind() != ErrorKind::Internal {
            return self;
        }
        tracing::error!(%reference, "{self}");
        self.0.message = Some(match disclosure {
            Disclosure::Full => self.to_string(),
            Disclosure::Marked => {
                format!("{self}\n(A release build hides this text: see `Server::expose`.)")
            }
            Disclosure::Masked => format!("internal error (log reference {reference})"),
        });
        self
    }

    /// A tool's `isError` result, unless this must be a JSON-RPC error.
    pub(crate) fn into_tool_result(self) -> Result<CallToolResult, ErrorData> {
        if let Some(error) = self.0.protocol {
            return Err(error);
        }
        let (text, details) = self.into_text_and_details();
        let result = CallToolResult::error(vec![ContentBlock::text(text)]);
        Ok(result.with_meta((!details.is_empty()).then(|| details.into())))
    }

    /// The JSON-RPC error. `uri` is that of the resource being read, if any.
    pub(crate) fn into_protocol(self, uri: Option<&str>) -> ErrorData {
        if let Some(error) = self.0.protocol {
            return error;
        }
        let kind = self.kind();
        let (text, mut data) = self.into_text_and_details();
        let code = match (kind, uri) {
            (ErrorKind::NotFound | ErrorKind::Unknown, Some(uri)) => {
                data.insert("uri".into(), json!(uri));
                ErrorCode::RESOURCE_NOT_FOUND
            }
            (ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::Unknown, _) => {
                ErrorCode::INVALID_PARAMS
            }
            (ErrorKind::Forbidden | ErrorKind::Protocol, _) => ErrorCode::INVALID_REQUEST,
            _ => ErrorCode::INTERNAL_ERROR,
        };
        ErrorData::new(code, text, (!data.is_empty()).then(|| data.into()))
    }

    /// The details are in the text too, because hosts do not show `_meta` to the model.
    fn into_text_and_details(self) -> (String, Object) {
        let Inner { message, details, .. } = *self.0;
        let text = message.unwrap_or_else(|| "internal error".into());
        if details.is_empty() {
            return (text, details);
        }
        let details = Value::Object(details);
        (format!("{text}\n{details}"), Object::from_iter([(DETAILS_KEY.to_owned(), details)]))
    }
}

impl<E: Into<Box<Cause>>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::from_parts(ErrorKind::Internal, None, Some(error.into().into()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.message, &self.0.cause) {
            (None, Some(error)) => {
                write!(f, "{error}")?;
                std::iter::successors(error.source(), |cause| cause.source())
                    .try_for_each(|cause| write!(f, ": {cause}"))
            }
            (message, _) => f.write_str(message.as_deref().unwrap_or_default()),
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
    /// An error with this text, as a verifier may need to make.
    pub fn new(message: impl Into<String>) -> Self {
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
