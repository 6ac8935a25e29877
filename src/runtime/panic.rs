//! Containing a panic in a user's code.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures::FutureExt;

use crate::{Error, Result};

/// Turns a panic of `work` into an internal error.
pub(crate) fn catch_panic<T>(
    work: impl Future<Output = Result<T>>,
) -> impl Future<Output = Result<T>> {
    AssertUnwindSafe(work)
        .catch_unwind()
        .map(|caught| caught.unwrap_or_else(|it| Err(panicked(&*it))))
}

fn panicked(panic: &(dyn Any + Send)) -> Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    Error::internal(format!("the handler panicked: {}", message.unwrap_or("no message")))
}
