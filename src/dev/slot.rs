//! An optional future, for the branches of a `select!` loop.

use futures::future::BoxFuture;

/// A place for one step under way. Emptying it stops the step.
pub struct Slot<T>(Option<BoxFuture<'static, T>>);

impl<T> Slot<T> {
    pub fn empty() -> Self {
        Self(None)
    }

    pub fn of(step: impl Future<Output = T> + Send + 'static) -> Self {
        Self(Some(Box::pin(step)))
    }

    pub fn is_busy(&self) -> bool {
        self.0.is_some()
    }

    /// Never resolves while the slot is empty. The step goes on where it was if this is dropped.
    pub async fn done(&mut self) -> T {
        let Some(step) = &mut self.0 else {
            return std::future::pending().await;
        };
        let result = step.await;
        self.0 = None;
        result
    }
}
