//! Handlers without their types.
//!
//! What is generic here is compiled and linked once for each of a user's definitions, at every edit.
//! So it is few functions, and those that only forward are inlined even in a debug build.

use std::pin::Pin;
use std::task::{Context, Poll};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::schema::{Decoder, ValidationError};
use crate::{Ctx, Error, Result};

/// It starts the work, unless the input does not decode.
pub(super) type Handler<T> =
    Box<dyn Fn(Value, Ctx) -> Result<Pin<Box<dyn Running<T>>>, ValidationError> + Send + Sync>;

/// An output that stands for a `T`.
pub(super) trait Erase<T> {
    fn into_erased(self) -> Result<T>;
}

/// A handler's future. rustc compiles an impl along with the module of its type, so the edit of one
/// handler leaves the others' code alone. An `async` block here would be compiled anew for them all.
pub(super) trait Running<T>: Send {
    fn poll_erased(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T>>;
}

impl<T, O, E, Fut> Running<T> for Fut
where
    O: Erase<T>,
    E: Into<Error>,
    Fut: Future<Output = Result<O, E>> + Send,
{
    fn poll_erased(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T>> {
        match self.poll(cx) {
            Poll::Ready(Ok(output)) => Poll::Ready(output.into_erased()),
            Poll::Ready(Err(error)) => Poll::Ready(Err(error.into())),
            Poll::Pending => Poll::Pending,
        }
    }
}

impl<T> Future for dyn Running<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T>> {
        self.poll_erased(cx)
    }
}

#[inline(always)]
pub(super) fn erase<I, T, Fut>(
    handler: impl Fn(I, Ctx) -> Fut + Send + Sync + 'static,
) -> Handler<T>
where
    I: DeserializeOwned,
    Fut: Running<T> + 'static,
{
    Box::new(move |input, cx| match I::deserialize(Decoder(input)) {
        Ok(input) => Ok(Box::pin(handler(input, cx))),
        Err(error) => Err(error),
    })
}
