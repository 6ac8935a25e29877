//! An optional future, for the branches of a `select!` loop.

use futures::future::BoxFuture;

/// Holds one step under way. Emptying it stops the step.
pub struct Slot<T>(Option<BoxFuture<'static, T>>);

impl<T> Slot<T> {
    pub fn empty() -> Self {
        Self(None)
    }

    pub fn of(step: impl Future<Output = T> + Send + 'static) -> Self {
        Self(Some(Box::pin(step)))
    }

    /// Never resolves while the slot is empty. Cancel safe: the step keeps its progress.
    pub async fn done(&mut self) -> T {
        let Some(step) = &mut self.0 else {
            return std::future::pending().await;
        };
        let result = step.await;
        self.0 = None;
        result
    }
}
