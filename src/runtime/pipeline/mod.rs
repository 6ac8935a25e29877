//! Middleware: code that runs around every tool call, resource read, subscription and prompt.
//!
//! ```
//! use chapplin::pipeline::{Call, Next, Outcome, RateLimit};
//! use chapplin::prelude::*;
//!
//! async fn closed_for_guests(call: Call, next: Next) -> Result<Outcome> {
//!     if call.cx().identity().is_none() {
//!         return Err(Error::forbidden(format!("sign in to use {}", call.name())));
//!     }
//!     next.run(call).await
//! }
//!
//! let server = chapplin::Server::new("shop", "1.0.0")
//!     .around(closed_for_guests)
//!     .around(RateLimit::per_minute(60));
//! ```
//!
//! Middleware runs after authentication, and before scopes and arguments are checked. The server's
//! comes first, then the definition's own, each in the order added.

mod call;
mod chain;
mod definition;
#[cfg(feature = "oauth")]
mod guest;
mod outcome;
#[cfg(not(without = "rate_limit"))]
mod rate_limit;
mod result_limit;

use std::sync::Arc;

use futures::future::BoxFuture;

#[cfg(without = "rate_limit")]
pub use crate::left_out::RateLimit;
pub use call::{Call, Method};
pub(crate) use chain::Chain;
pub use chain::Next;
pub use definition::{Definition, DefinitionKind};
pub use outcome::{Outcome, outcome_name};
#[cfg(not(without = "rate_limit"))]
pub use rate_limit::RateLimit;
pub use result_limit::ResultLimit;

use crate::Result;

/// Code that runs around a call. Any `async fn(Call, Next) -> Result<Outcome>` is middleware.
pub trait Middleware: Send + Sync + 'static {
    /// Passes the call on with `next.run(call)`, or answers it.
    fn handle(&self, call: Call, next: Next) -> impl Future<Output = Result<Outcome>> + Send;
}

impl<F, Fut> Middleware for F
where
    F: Fn(Call, Next) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<Outcome>> + Send,
{
    fn handle(&self, call: Call, next: Next) -> impl Future<Output = Result<Outcome>> + Send {
        self(call, next)
    }
}

/// [`Middleware`] without its type.
pub(crate) type Layer = Arc<dyn BoxedMiddleware>;

pub(crate) trait BoxedMiddleware: Send + Sync {
    fn boxed(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Outcome>>;
}

impl<M: Middleware> BoxedMiddleware for M {
    fn boxed(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(self.handle(call, next))
    }
}
