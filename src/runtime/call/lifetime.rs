//! The end of a call, and work that goes on after it.

use std::sync::atomic::Ordering;

use tokio::task::JoinHandle;
use tracing::Instrument;

use super::Ctx;
use crate::budget::Account;

impl Ctx {
    /// Starts work that may outlast the call. A shutdown waits for it, up to `--shutdown-timeout`.
    /// Work that never ends by itself should watch [`Ctx::cancelled`].
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        let counted = self.0.shared.spawned.take(Account::Sole, 1);
        let work = async move {
            let _counted = counted;
            work.await
        };
        tokio::spawn(work.in_current_span())
    }

    /// Resolves when the call is given up: cancelled, timed out, or ended to ask a question. After a
    /// call that returned, it resolves when the server starts to shut down.
    ///
    /// A handler that is given up is dropped. This is for the tasks and threads that it started.
    pub async fn cancelled(&self) {
        self.0.ended.cancelled().await;
        if !self.0.abandoned.load(Ordering::Acquire) {
            self.shutting_down().await;
        }
    }

    /// Whether [`Ctx::cancelled`] has resolved.
    pub fn is_cancelled(&self) -> bool {
        self.0.abandoned.load(Ordering::Acquire)
            || (self.0.ended.is_cancelled() && self.0.shared.closing.is_cancelled())
    }

    /// Resolves when the server starts to shut down, even while the call still runs.
    pub async fn shutting_down(&self) {
        self.0.shared.closing.cancelled().await;
    }

    /// Marks the call as over.
    pub(crate) fn end(&self) {
        self.0.ended.cancel();
    }

    /// Runs `work`, and gives the call up if the future is dropped before it is done.
    pub(crate) async fn abandon_if_dropped<T>(&self, work: impl Future<Output = T>) -> T {
        struct Abandon<'a>(&'a Ctx);
        impl Drop for Abandon<'_> {
            fn drop(&mut self) {
                self.0.0.abandoned.store(true, Ordering::Release);
                self.0.end();
            }
        }
        let abandon = Abandon(self);
        let result = work.await;
        std::mem::forget(abandon);
        result
    }
}
